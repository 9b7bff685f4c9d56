"""A peer's way from a CSV file to a header, as a process: pipeline.py PEER FILE LABEL [DEPTH]."""

import sys
from pathlib import Path

import pandas as pd


def scikit_learn(frame: pd.DataFrame, label: str, depth: int | None, picture: bool) -> str:
    import emlearn
    from sklearn.tree import DecisionTreeClassifier, plot_tree

    labels = frame.pop(label)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].astype("category").cat.codes
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=depth).fit(frame, labels)
    if picture:
        from matplotlib import pyplot

        pyplot.figure(figsize=(16, 9))
        levels = 5 if tree.tree_.node_count > 150 else None  # as many as treegen draws
        plot_tree(tree, max_depth=levels, feature_names=list(frame), filled=True)
        pyplot.savefig("tree.png")
    return str(emlearn.convert(tree, method="inline", dtype="float").save(name="tree"))


def yggdrasil(frame: pd.DataFrame, label: str, depth: int) -> str:
    import ydf

    frame.columns = ["label" if name == label else f"f{at}" for at, name in enumerate(frame)]
    learner = ydf.CartLearner(label="label", max_depth=depth + 1)  # it counts the leaf as a level
    return str(learner.train(frame, verbose=0).to_standalone_cc(algorithm="IF_ELSE"))


if __name__ == "__main__":
    peer, file, label, *limit = sys.argv[1:]
    frame, depth = pd.read_csv(file, engine="pyarrow"), int(limit[0]) if limit else None
    if peer == "ydf":
        header = yggdrasil(frame, label, depth or 16)
    else:
        header = scikit_learn(frame, label, depth, picture=peer == "sklearn-picture")
    Path("tree.h").write_text(header, encoding="utf-8")
