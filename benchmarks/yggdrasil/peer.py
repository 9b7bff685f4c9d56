"""YDF's side of the benchmarks. Both commands write tree.h into the current folder.

peer.py build FILE LABEL DEPTH   goes from a CSV file to a header, to be timed.
peer.py answer                   learns from train.parquet, and prints its answers for test.parquet.
"""

import sys
from pathlib import Path

import pandas as pd
import ydf


def build(file: str, label: str, depth: str) -> None:
    frame = pd.read_csv(file, engine="pyarrow")
    frame.columns = ["label" if name == label else f"f{at}" for at, name in enumerate(frame)]
    learner = ydf.CartLearner(label="label", max_depth=int(depth) + 1)  # a leaf counts as a level
    Path("tree.h").write_text(
        learner.train(frame, verbose=0).to_standalone_cc(algorithm="IF_ELSE"), encoding="utf-8"
    )


def answer() -> None:
    model = ydf.CartLearner(label="label").train(pd.read_parquet("train.parquet"), verbose=0)
    Path("tree.h").write_text(model.to_standalone_cc("m", "IF_ELSE"), encoding="utf-8")
    print(*model.predict_class(pd.read_parquet("test.parquet")))


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    {"build": build, "answer": answer}[command](*arguments)
