"""Runs the features' steps in NumPy, on many windows at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treegen.arrays import Ints
from treegen.model.windows.steps import FOLDS, RATIO_MOST, RATIO_ONE, Step, in_order

_CHUNK = 65_536  # samples at a time, so that a series stays in the cache until its last use


def computed(
    steps: Sequence[Step], keys: Mapping[int, Ints], starts: Ints, length: int
) -> list[Ints]:
    """Each step's value in the windows that begin at `starts`. `keys` holds the samples."""
    needed = in_order(steps)
    folds = [step for step in needed if step.op in FOLDS]
    values: dict[Step, Any] = {step: np.empty(len(starts), np.int64) for step in folds}
    run, size = _Streaming(folds), max(_CHUNK // length, 1)
    for at in range(0, len(starts), size):
        some = slice(at, at + size)
        # Indexed by position and window. NumPy is fastest when the longer axis is contiguous.
        rows = np.add(np.arange(length)[:, None], starts[some], order="C" if size > length else "F")
        for step, value in run.folded(keys, rows):
            values[step][some] = value
    for step in needed:
        if step.op == "number":
            values[step] = step.low
        elif step.ticks is None:
            values[step] = _OPS[step.op](*(values[arg] for arg in step.args))
    return [values[step] for step in steps]


class _Streaming:
    """Runs the steps up to the folds on a chunk of windows.

    The plan is made once for all chunks.
    """

    def __init__(self, folds: Sequence[Step]) -> None:
        self._steps = in_order(folds)
        places = {step: at for at, step in enumerate(self._steps)}
        self._args = [[(places[arg], _ticks(s, arg)) for arg in s.args] for s in self._steps]
        last_use = {place: at for at, args in enumerate(self._args) for place, _ in args}
        self._freed_after = [
            [p for p, _ in args if last_use[p] == at] for at, args in enumerate(self._args)
        ]

    def folded(self, keys: Mapping[int, Ints], rows: Ints) -> list[tuple[Step, Ints]]:
        values: list[Any] = []
        for step, places, freed in zip(self._steps, self._args, self._freed_after, strict=True):
            args = [values[place][ticks] for place, ticks in places]
            kind = np.dtype(f"int{max(each.bits for each in (step, *step.args))}")
            if step.op == "number":
                value = np.array(step.low, kind)
            elif step.op == "position":
                value = np.arange(len(rows), dtype=kind)[:, None]
            elif step.op in ("sample", "fixed"):
                value = keys[step.column][rows]
                value = _fixed(value, *map(int, args)) if args else value.clip(step.low, step.high)
            elif step.op in ("previous", "last"):
                value = args[0] if step.op == "previous" else args[0][-1]
            elif step.op in FOLDS:
                value = _OPS[step.op].reduce(args[0], axis=0, dtype=kind)
            elif step.op in ("<", "!="):
                value = _OPS[step.op](*args)
            else:
                value = _OPS[step.op](*args, dtype=kind)
            values.append(
                value if step.op in FOLDS else value.astype(f"int{step.bits}", copy=False)
            )
            for place in freed:
                values[place] = None
        return [(s, value) for s, value in zip(self._steps, values, strict=True) if s.op in FOLDS]


def _ticks(step: Step, arg: Step) -> Any:
    """The rows of the argument's array that the step takes."""
    if not arg.is_series:
        return ...
    if step.op == "previous":
        return slice(-1)
    own, given = step.positions, arg.positions
    return slice(given.index(own[0]), given.index(own[-1]) + 1, own.step // given.step)


def _fixed(keys: Ints, exponent: int, bits: int) -> Ints:
    sizes = np.abs(keys).astype(np.int32).view(np.float32)  # a float's key is its bits
    scaled = np.minimum(np.multiply(sizes, 2.0**-exponent, dtype=float), 2**bits - 1)
    return np.asarray(scaled.astype(np.int32) * np.sign(keys))


def _root(squares: Ints) -> Ints:
    roots = np.sqrt(squares).astype(np.int64)  # a double may be off by one
    roots -= roots * roots > squares
    return np.asarray(roots + ((roots + 1) ** 2 <= squares))


def _ratio(tops: Ints, bottoms: Ints) -> Ints:
    sizes, divisors = np.abs(tops), np.maximum(bottoms, 1)
    if sizes.max(initial=0) >= 2**63 // RATIO_ONE:
        sizes, divisors = sizes.astype(object), divisors.astype(object)
    parts = np.minimum(sizes * RATIO_ONE // divisors, RATIO_MOST).astype(np.int64)
    return np.where(bottoms > 0, parts * np.sign(tops), 0)


_OPS: dict[str, Any] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, ">>": np.right_shift, "&": np.bitwise_and,
    "<": np.less, "!=": np.not_equal, "abs": np.abs, "min": np.minimum, "max": np.maximum,
    "sum": np.add, "least": np.minimum, "greatest": np.maximum, "root": _root, "ratio": _ratio,
}  # fmt: skip
