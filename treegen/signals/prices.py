"""Prices each feature by the flash, RAM and time of its steps, and each column by --column-cost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

from treegen.data.dataset import Dataset
from treegen.errors import not_found
from treegen.model.options import Options
from treegen.model.prices import Prices, Toll
from treegen.model.steps import FOLDS, Step, in_order
from treegen.model.window import Window

# A kilobyte of flash, 160 bytes of RAM and 120 instructions a sample leave the smallest chips room
# for their own work. Each of those is worth one mistake in a hundred windows.
_PER_FLASH, _PER_RAM, _PER_INSTRUCTION = 0.01 / 1024, 0.01 / 160, 0.01 / 120
_AMPLE_FLASH = 1024  # under a smaller --max-flash, each byte is dearer by as much
# Features that move with a sensor's offset fail when it is mounted anew, which no held-out window
# shows. So they must do clearly better than the others.
_OFFSET = 0.02
# Thumb instructions, as gcc -Os has them. A step that is not listed takes two.
_INSTRUCTIONS = {
    "number": 0, "position": 0, "sample": 6, "fixed": 24, "abs": 3, "min": 4, "max": 4, "<": 4,
    "sum": 5, "least": 6, "greatest": 6, "root": 5, "ratio": 5,
}  # fmt: skip
_GUARD = 3  # instructions, for a fold over a part of the window
_HELPERS = {"root": (90, 500), "ratio": (110, 250)}  # their bytes, and instructions for each call


def prices_of(data: Dataset, options: Options) -> Prices | None:
    """None where every column is free."""
    surcharges = list(_column_costs(data, options))
    if (window := data.window) is None:
        return Prices([], surcharges) if surcharges else None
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
    offset = frozenset(at for at, feature in features.items() if feature.has_offset)
    return Prices([Toll(*each) for each in prices.items()], [*surcharges, Toll(offset, _OFFSET)])


def _costs(part: Step | str, window: Window) -> tuple[int, int, float]:
    """Bytes of flash and of RAM, and instructions for each sample."""
    if isinstance(part, str):
        return _HELPERS[part][0], 0, 0
    code = _INSTRUCTIONS.get(part.op, 2) * (2 if part.bits > 32 else 1)
    if part.op in FOLDS and part.ticks != part.args[0].ticks:
        code += _GUARD
    ram = part.bits // 8 if part.op in (*FOLDS, "previous") else 0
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
