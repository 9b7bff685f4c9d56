"""scikit-learn and emlearn's way from a CSV file to a header, as a process.

pipeline.py FILE LABEL DEPTH     limits the depth.
pipeline.py FILE LABEL           sets no limit, and draws the tree.
"""

import sys
from pathlib import Path

import emlearn
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, plot_tree
lazy from matplotlib import pyplot


def build(file: str, label: str, depth: int | None) -> None:
    frame = pd.read_csv(file, engine="pyarrow")
    labels = frame.pop(label)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].astype("category").cat.codes
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=depth).fit(frame, labels)
    if depth is None:
        pyplot.figure(figsize=(16, 9))
        levels = 5 if tree.tree_.node_count > 150 else None  # as many as treegen draws
        plot_tree(tree, max_depth=levels, feature_names=list(frame), filled=True)
        pyplot.savefig("tree.png")
    header = emlearn.convert(tree, method="inline", dtype="float").save(name="tree")
    Path("tree.h").write_text(header)


if __name__ == "__main__":
    file, label, *limit = sys.argv[1:]
    build(file, label, int(limit[0]) if limit else None)
