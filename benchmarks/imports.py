"""Whether imported scikit-learn models answer as they do: python -m benchmarks.imports FOLDER"""

import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import rulegen
from benchmarks.accuracy import one_hot, tables_for
from benchmarks.common import show


def differing(estimator, inputs, classes):
    """Fitted on four fifths of the rows, and compared on all but those where two classes tie."""
    seen = np.arange(len(classes)) % 5 > 0
    estimator.fit(inputs[seen], classes[seen])
    model = rulegen.loads(rulegen.dumps(rulegen.from_sklearn(estimator)))
    differs = rulegen.predict(model, inputs) != estimator.predict(inputs)
    if model.ensemble:
        shares = np.sort(estimator.predict_proba(inputs))
        differs &= shares[:, -1] - shares[:, -2] > 1e-6
    return int(differs.sum())


if __name__ == "__main__":
    show("Rows that differ", "rows", "tree", "forest")
    totals = np.zeros(3, int)
    for name, table in tables_for("imports", Path(sys.argv[1]), []):
        data = one_hot(table), table.outcomes.data
        estimators = (
            DecisionTreeClassifier(random_state=0),
            RandomForestClassifier(5, min_samples_leaf=3, random_state=0),
        )
        found = [table.rows, *(differing(estimator, *data) for estimator in estimators)]
        show(name, *found)
        totals += found
    show("all", *totals)
    sys.exit(bool(totals[1:].any()))
