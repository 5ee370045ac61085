"""The usual way from a CSV file to Python without rulegen: pandas, scikit-learn and m2cgen.

python benchmarks/peer_script.py TABLE [MAX_DEPTH [MIN_ROWS]]
"""

import sys

import m2cgen
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

frame = pd.read_csv(sys.argv[1], keep_default_na=False, na_values=[""])
limits = dict(zip(("max_depth", "min_samples_leaf"), map(int, sys.argv[2:]), strict=False))
tree = DecisionTreeClassifier(criterion="entropy", **limits)
tree.fit(pd.get_dummies(frame.iloc[:, :-1]), frame.iloc[:, -1])
print(m2cgen.export_to_python(tree))
