"""Generated Python beside m2cgen's, for the same scikit-learn model, from a dict to a label.

python -m benchmarks.generated FOLDER
"""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import m2cgen
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import rulegen
from benchmarks.common import show

TABLES = ("magic", "credit-card-default", "segment")
ROWS = 2000
ROUNDS = 15

Predict = Callable[[Mapping[str, Any]], Any]


def defined(code: str, name: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(code, namespace)
    return namespace[name]


def with_m2cgen(estimator: Any) -> Predict:
    """Its code takes a list and gives shares, so this is the least glue that it needs."""
    score = defined(m2cgen.export_to_python(estimator), "score")
    names, labels = estimator.feature_names_in_.tolist(), estimator.classes_.tolist()

    def predict(row: Mapping[str, Any]) -> Any:
        shares = score([row[name] for name in names])
        return labels[shares.index(max(shares))]

    return predict


def microseconds(predictors: Sequence[Predict], rows: Sequence[Mapping[str, Any]]) -> list[float]:
    """Each one's best time for a row. They take turns, so that a busy spell hits them alike."""
    best = [float("inf")] * len(predictors)
    for _ in range(ROUNDS):
        for index, predict in enumerate(predictors):
            start = time.process_time()
            for row in rows:
                predict(row)
            best[index] = min(best[index], (time.process_time() - start) * 1e6 / len(rows))
    return best


def main(folder: Path) -> None:
    show("", "rulegen µs", "m2cgen µs", "ratio", "same label")
    for table in TABLES:
        frame = pd.read_csv(folder / "tables" / f"{table}.csv")
        inputs, target = frame.iloc[:, :-1].select_dtypes("number"), frame.iloc[:, -1]
        rows = inputs.head(ROWS).to_dict("records")
        estimators = {
            "depth-8 tree": DecisionTreeClassifier(max_depth=8, random_state=0),
            "50 depth-8 trees": RandomForestClassifier(50, max_depth=8, random_state=0),
        }
        for name, estimator in estimators.items():
            model = rulegen.from_sklearn(estimator.fit(inputs, target))
            ours, theirs = (
                defined(rulegen.compile(model, "python"), "predict"),
                with_m2cgen(estimator),
            )
            agreed = sum(ours(row) == theirs(row) for row in rows) / len(rows)
            mine, peer = microseconds([ours, theirs], rows)
            show(f"{table}, {name}", mine, peer, peer / mine, f"{agreed:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
