"""Prices each feature by the flash, RAM and time of its steps, and each column by --column-cost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

import numpy as np

from treegen.data.dataset import Dataset
from treegen.errors import not_found
from treegen.model.options import Options
from treegen.model.prices import Prices, Toll
from treegen.model.steps import FOLDS, Step, in_order
from treegen.model.window import Window

# A kilobyte of flash, 160 bytes of RAM and 120 instructions a sample leave the smallest chips room
# for their own work. Each of those is worth one mistake in a hundred windows.
_PER_FLASH, _PER_RAM, _PER_INSTRUCTION = 0.01 / 1024, 0.01 / 160, 0.02 / 120
_AMPLE_FLASH = 1024  # under a smaller --max-flash, each byte is dearer by as much
# Features that move with a sensor's offset fail when it is mounted anew, which no held-out window
# shows. So they must do clearly better than the others.
_OFFSET = 0.015
_FRAIL_OFFSET = 0.08  # on top, if such a change is as large as the differences between windows
_FRAIL = 0.15  # of the largest sample; a feature that varies less is such a one
_PER_FEATURE = 0.001  # one more name for a reviewer to learn, and one more way to overfit
_ONE_SAMPLE = 0.015  # for resting on a single sample, which one glitch can move
_PER_TEST = 0.003  # windows of one recording are so alike that a smaller saving is seldom real
_LUCK = 0.4  # times the cube root of the rows: about what a useless test saves
_SEVERAL_TREES = 0.3  # times the prices, since --trees asks for accuracy before size
# Thumb instructions, as gcc -Os has them. A step that is not listed takes two.
_INSTRUCTIONS = {
    "number": 0, "position": 0, "sample": 6, "fixed": 20, "abs": 3, "min": 4, "max": 4, "<": 4,
    "sum": 5, "least": 6, "greatest": 6, "root": 5, "ratio": 5,
}  # fmt: skip
_GUARD = 3  # instructions, for a fold over a part of the window
_HELPERS = {"root": (90, 500), "ratio": (110, 250)}  # their bytes, and instructions for each call


def prices_of(data: Dataset, options: Options) -> Prices | None:
    """None where every column is free."""
    surcharges = list(_column_costs(data, options))
    test = _LUCK * len(data.labels) ** (-2 / 3)
    if (window := data.window) is None:
        return Prices([], surcharges, test) if surcharges else None
    features = {
        at: window.features[name]
        for at in data.coded
        if (name := data.schema.columns[at].name) in window.features
    }
    users: dict[Step | str, set[int]] = defaultdict(set)
    for at, feature in features.items():
        for step in in_order([feature.reading.step]):
            for part in (step, step.op) if step.op in _HELPERS else (step,):
                users[part].add(at)
    per_flash = _PER_FLASH * max(_AMPLE_FLASH / (options.max_flash or _AMPLE_FLASH), 1)
    prices: dict[frozenset[int], float] = defaultdict(float)
    for part, columns in users.items():
        flash, ram, time = _costs(part, window)
        prices[frozenset(columns)] += flash * per_flash + ram * _PER_RAM + time * _PER_INSTRUCTION
    for part, columns in users.items():
        if isinstance(part, Step) and part.op in ("least", "greatest", "last"):
            prices[frozenset(columns)] += _ONE_SAMPLE
    for at in data.coded:
        prices[frozenset([at])] += _PER_FEATURE
    offset = frozenset(at for at, feature in features.items() if feature.has_offset)
    frail = frozenset(at for at in offset if _is_frail(data, window, at))
    surcharges += [Toll(offset, _OFFSET), Toll(frail, _FRAIL_OFFSET)]
    thrift = 1 if options.trees == 1 else _SEVERAL_TREES
    parts = [Toll(columns, price * thrift) for columns, price in prices.items()]
    return Prices(parts, surcharges, max(test, _PER_TEST) * thrift)


def _is_frail(data: Dataset, window: Window, at: int) -> bool:
    """Whether the feature varies little beside the size of a signal that swings or has axes.

    Such a sensor is mounted anew, and a degree of tilt is 2% of gravity. A barometer is not.
    """
    column, (keys, levels) = data.schema.columns[at], data.coded[at]
    read = set(window.samples_read([column.name]))
    axes = [axis for vector in window.vectors if read & set(vector) for axis in vector]
    ends = [
        float(c.cell(key) or 0)
        for c in map(window.samples.__getitem__, axes or read)
        for key in c.seen
    ]
    if not (axes or min(ends) < 0 < max(ends)) or not window.features[column.name].in_units:
        return False
    low, high = keys[np.quantile(levels, [0.05, 0.95], method="nearest")].tolist()
    return bool((high - low) * column.step < _FRAIL * max(map(abs, ends)))


def _costs(part: Step | str, window: Window) -> tuple[int, int, float]:
    """Bytes of flash and of RAM, and instructions for each sample."""
    if isinstance(part, str):
        return _HELPERS[part][0], 0, 0
    code = _INSTRUCTIONS.get(part.op, 2) * (2 if part.bits > 32 else 1)
    if part.op in FOLDS and part.ticks != part.args[0].ticks:
        code += _GUARD
    ram = max(part.bits // 8, 4) if part.op in (*FOLDS, "previous") else 0
    time = code * max(len(part.positions), 1) + _HELPERS.get(part.op, (0, 0))[1]
    return 2 * code, ram, time / window.length


def _column_costs(data: Dataset, options: Options) -> Iterator[Toll]:
    """With a window, a cost may name a column of the log, or a feature."""
    readers = {column.name: {at} for at, column in enumerate(data.schema.columns)}
    if (window := data.window) is not None and options.column_cost:
        readers |= {column.name: set() for column in window.samples}
        for at in data.coded:
            for sample in window.samples_read([data.schema.columns[at].name]):
                readers[window.samples[sample].name].add(at)
    globbed = [column.name for column in (window.samples if window else data.schema.columns)]
    costs = {}
    for pattern, cost in options.column_costs():
        names = [pattern] if pattern in readers else [n for n in globbed if fnmatchcase(n, pattern)]
        if not names and not any(fnmatchcase(name, pattern) for name in data.left_out):
            raise not_found("--column-cost: no column", pattern, globbed)
        costs |= dict.fromkeys(names, cost)
    return (Toll(frozenset(readers[name]), cost / 100) for name, cost in sorted(costs.items()))
