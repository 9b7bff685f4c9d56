"""What a window's code costs on a chip, estimated from its steps so that no compiler is needed."""

from collections.abc import Iterable
from typing import NamedTuple

from treegen.model.model import Model
from treegen.model.tree import splits
from treegen.model.windows.steps import FOLDS, Step, in_order

type CodePart = Step | str  # a step, or the name of a helper function that steps share

# Thumb instructions for each step under gcc -Os. A step that is not listed takes two.
_INSTRUCTIONS = {
    "number": 0, "position": 0, "sample": 6, "fixed": 20, "abs": 3, "min": 4, "max": 4, "<": 4,
    "sum": 5, "least": 6, "greatest": 6, "root": 5, "ratio": 5,
}  # fmt: skip
_GUARD = 3  # instructions, for a fold over a part of the window
_HELPERS = {"root": (90, 500), "ratio": (110, 250)}  # bytes of flash, and instructions per call
_PUSH = 30  # instructions that any window takes, to count its samples and to answer
_RING = 55  # further instructions, to loop over windows that overlap
_EACH_OPEN_WINDOW = 14  # instructions, for each turn of that loop
_TEST = 7  # instructions, for each test that a window passes
_AVR = 2.7  # an AVR's flash over a Cortex-M's: a 32-bit step takes it four instructions
_AVR_WIDE = 2  # a further factor for 64-bit steps, which do not fit an AVR's registers


class Cost(NamedTuple):
    flash: float
    ram: int
    time: float  # instructions for as many samples as a window has


def parts_of(features: Iterable[Step]) -> list[CodePart]:
    steps = in_order(features)
    return [*steps, *sorted({step.op for step in steps} & _HELPERS.keys())]


def cost_of(part: CodePart, on_avr: bool, open_windows: int) -> Cost:
    """Windows that overlap run the same code, but each takes its own RAM and time."""
    if isinstance(part, str):
        return Cost(_HELPERS[part][0] * (_AVR * _AVR_WIDE if on_avr else 1), 0, 0)
    is_wide = part.bits > 32
    code = _INSTRUCTIONS.get(part.op, 2) * (2 if is_wide else 1)
    if part.op in FOLDS and part.ticks != part.args[0].ticks:
        code += _GUARD
    flash = 2 * code * (_AVR * (_AVR_WIDE if is_wide else 1) if on_avr else 1)
    ram = (8 if is_wide else 4) if part.op in (*FOLDS, "previous") else 0
    time = code * max(len(part.positions), 1) + _HELPERS.get(part.op, (0, 0))[1]
    copies = 1 if part.is_shared else open_windows
    return Cost(flash, ram * copies, time * copies)


def flash_of(features: Iterable[Step], on_avr: bool, open_windows: int) -> float:
    push = 2 * (_PUSH + _RING * (open_windows > 1)) * (_AVR if on_avr else 1)
    return push + sum(cost_of(part, on_avr, open_windows).flash for part in parts_of(features))


def instructions_a_sample(model: Model) -> int:
    """The mean time of `push` on a Cortex-M0+, with the rules' time shared among the samples."""
    window = model.window
    assert window is not None
    features = (window.features[n].quantity.step for n in model.names_read if n in window.features)
    overlap = window.length / model.stride
    parts = [part for part in parts_of(features) if isinstance(part, Step)]
    time = sum(cost_of(part, False, 1).time * (1 if part.is_shared else overlap) for part in parts)
    has_loop = overlap > 1 and not all(part.is_shared for part in parts)
    tests = sum(  # that a window passes, on average
        sum(split.counts) / max(sum(root.counts), 1)
        for root in model.trees
        for split in splits(root)
    )
    each_sample = _PUSH + (_EACH_OPEN_WINDOW * overlap if has_loop else 0)
    return round(each_sample + time / window.length + _TEST * tests / model.stride)
