"""Splits of a table that every side can read, and generated tables to time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from treegen.data.dataset import Coded, build_dataset
from treegen.data.matching import read_for_training
from treegen.model.options import Options
from treegen.model.schema import Column, narrowest_type

EXAMPLES = Path(__file__).parents[1] / "examples"
MUSHROOMS = EXAMPLES / "mushrooms.csv"


class Split(NamedTuple):
    train: pd.DataFrame
    test: pd.DataFrame
    types: dict[str, str]  # the narrowest for each whole-number column; every side is told them


def splits(path: Path) -> Iterator[Split]:
    """70 to 30, at random: five times for a small table, where chance counts for more."""
    frame = _in_plain_names(path)
    whole = frame.select_dtypes("Int64").items()
    types = {n: narrowest_type(c.min(), c.max() + 1, signed=False) for n, c in whole}
    for seed in range(5 if len(frame) < 2000 else 1):
        shuffled, cut = frame.sample(frac=1, random_state=seed), round(0.7 * len(frame))
        yield Split(shuffled[:cut], shuffled[cut:], types)


def _in_plain_names(path: Path) -> pd.DataFrame:
    """The file as treegen reads it, under names that every peer takes: f0, v0, c0 and so on."""
    data = build_dataset(read_for_training([path], Options(), None), Options(), None)
    cells = {f"f{at}": _cells(data.schema.columns[at], coded) for at, coded in data.coded.items()}
    frame = pd.DataFrame(cells).assign(label=[f"c{label}" for label in data.labels])
    return frame.loc[:, frame.nunique(dropna=False) > 1]


def _cells(column: Column, coded: Coded) -> pd.Series[Any]:
    keys = coded.keys[1:].tolist()
    if column.is_number:
        values, dtype = list(map(column.cell, keys)), "Int64" if column.kind == "int" else "float64"
    else:
        names = ["no", "yes"] if column.kind == "bool" else [f"v{key}" for key in keys]
        values, dtype = list(names), "object"
    return pd.Series([None, *values], dtype=dtype).take(coded.levels).reset_index(drop=True)


def large(rows: int) -> pd.DataFrame:
    """15 decimals and 5 categories. The class is the nearest of 12 centres, with 3% noise."""
    dice = np.random.default_rng(0)
    centres, points = dice.normal(size=(12, 8)), dice.normal(size=(rows, 20))
    nearest = (points[:, ::2][:, 2:] @ centres.T - (centres**2).sum(1) / 2).argmax(1)
    labels = np.where(dice.random(rows) < 0.03, dice.integers(4, size=rows), nearest % 4)
    frame = pd.DataFrame(points.round(3)).add_prefix("f")
    for name in frame.columns[15:]:
        frame[name] = np.array(list("pqrstu"))[np.digitize(frame[name], [-1, -0.4, 0, 0.4, 1])]
    return frame.assign(label=np.array(["north", "east", "south", "west"])[labels])


def captures(files: int, rows: int) -> pd.DataFrame:
    """Takes of three whole-number sensors, each about a level that its class sets."""
    dice = np.random.default_rng(0)
    takes = np.arange(files).repeat(rows)
    levels = dice.normal(0, 300, (4, 3))[takes % 4] + dice.normal(0, 60, (files, 3))[takes]
    frame = pd.DataFrame(dice.normal(levels, 100).astype(int), columns=["ax", "ay", "az"])
    return frame.assign(take=takes, label=np.array(["idle", "lift", "run", "walk"])[takes % 4])
