"""How far a computed feature can be from the true feature of the samples that were pushed.

They differ for two reasons. Each sample is rounded to a level, which moves a feature by a bounded
amount. A sample beyond the scale is clipped, which can move a feature by any amount.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from treegen.model.keys import Keys, at_least, below
from treegen.model.windows.signal import Feature, Signal

# Rounding moves a level no further than it moves a sample, and a difference twice as far.
_LEVELS = ("mean", "least", "greatest", "last", "spread", "excess")
_DIFFERENCES = (
    *("range", "peak", "dip", "step", "rise", "fall", "trend", "bend", "quarter", "bump", "notch"),
    *("curvature", "eighth", "sixteenth"),
)
_COUNTS = ("turns", "peak-time", "dip-time", "rotation")
_SINGLE_SAMPLES = ("least", "greatest", "last")
# Clipping brings samples closer together, so it never makes one of these larger.
_DISTANCES = ("range", "spread", "peak", "dip", "step")


class Clipping(NamedTuple):
    """Where the feature named `witness` has one of `keys`, a sample may have been clipped."""

    witness: str
    keys: Keys
    may_be_greater: bool  # whether the true feature may be greater than the computed one
    may_be_less: bool


def rounding_error(feature: Feature) -> int | None:
    """The most that rounding can move the feature, in its keys, or None if there is no bound.

    A ratio has no bound, since its divisor may be as small as the rounding. Neither has a count,
    since different samples may be rounded to the same level.
    """
    of_samples = sum(source.rounding * source.unit for source in feature.sources)
    if feature.kind in _COUNTS:
        return None if of_samples else 0
    if feature.kind not in (*_LEVELS, *_DIFFERENCES):
        return None
    error = 2 * of_samples if feature.kind in _DIFFERENCES else of_samples
    of_square_root = 1 if feature.kind == "spread" else 0
    return math.ceil(error / feature.quantity.unit) + of_square_root


def is_never_negative(feature: Feature) -> bool:
    return feature.kind in ("step", "curvature") or _is_a_distance(feature)


def _is_a_distance(feature: Feature) -> bool:
    """Means of several samples can be moved apart by clipping just one of them.

    The peak of a part of the window may even lie below the mean of the whole.
    """
    return feature.kind in _DISTANCES and feature.size == 1 and not feature.is_of_a_part


def clippings(feature: Feature) -> Iterator[Clipping]:
    """The ways in which the feature's samples can be clipped: one for each end of a scale."""
    for source in feature.sources:
        for end in _ends(source):
            witness = feature.name if feature.kind in _SINGLE_SAMPLES else end.witness
            yield Clipping(witness, end.keys, *_directions(feature, end.is_top))
        # An axis of a narrower type can be clipped while the sum of magnitudes is not.
        for end in (end for axis in source.axes for end in _ends(axis)):
            if abs(end.level) < source.level.high:
                yield Clipping(end.witness, end.keys, True, True)


class _End(NamedTuple):
    witness: str
    keys: Keys
    level: int
    is_top: bool


def _ends(signal: Signal) -> Iterator[_End]:
    lowest, highest = signal.level.low, signal.level.high
    if signal.limits[1] >= highest + 1:
        yield _End(f"greatest of {signal.name}", at_least(highest + signal.origin), highest, True)
    if signal.limits[0] < lowest:
        yield _End(f"least of {signal.name}", below(lowest + signal.origin + 1), lowest, False)


def _directions(feature: Feature, is_top: bool) -> tuple[bool, bool]:
    """Whether the true feature may be greater than the computed one, and whether less."""
    if feature.kind in ("mean", *_SINGLE_SAMPLES):
        return is_top, not is_top
    return True, not _is_a_distance(feature)
