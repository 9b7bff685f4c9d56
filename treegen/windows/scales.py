"""Chooses the fixed-point scale of each column of a log, and finds the axes of vectors."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from treegen.data.dataset import Dataset
from treegen.model.axes import axes_by_name
from treegen.model.keys import HIGHEST, LOWEST, PRESENT, float_value
from treegen.model.options import Options
from treegen.model.ranges import with_ranges
from treegen.model.rules.stated import Rule, stated_rules
from treegen.model.schema import INTEGER_TYPES, Column, Schema, integer_type
from treegen.model.windows.conditions import computed_regions
from treegen.model.windows.window import (
    EXPONENTS,
    FIXED_BITS,
    Scale,
    Window,
    is_vector,
    level_bits,
    most_extra_bits,
)

type Extent = tuple[float, float]  # the lowest and highest sample that a scale must hold

# A scale has room for samples this many times as large as in training. Larger ones are clipped.
_HEADROOM = 4
# One sample in so many, at either end, may be a glitch, which must not make the scale coarse.
_GLITCH_RARITY = 1_000
# Such samples are still held if they lie within so many half-widths of the range of the others.
_GLITCH_DISTANCE = 8
# The bits of precision given up to reach a rule's threshold. The training samples keep eight.
_MOST_COARSENING = 4
# A rebuild keeps an old scale that is at most so many bits coarser than a new one would be. The
# accuracy is measured with a new scale, so it would not hold for a much coarser one.
_MOST_KEPT_COARSER = 2
# A column that lies this many times its width away from zero, as air pressure does, gets an origin.
_FAR_FROM_ZERO = 16


def scaled_window(data: Dataset, length: int, options: Options, old: Window | None) -> Window:
    """A window whose scales hold the samples, and the numbers that the stated rules name."""
    samples = data.schema.columns
    extents = {at: _extent(data, at) for at in sorted(data.coded) if samples[at].is_number}
    window = _window_for_extents(length, samples, extents, old)
    if not options.rule:
        return window
    rules = stated_rules(options.rule, Schema(data.schema.label, window.columns))
    for at, (low, high) in _extents_for_rules(window, rules, dict(extents)):
        extents[at] = min(low, extents[at][0]), max(high, extents[at][1])
    # A window with a sample out of range gets no answer, so `--range auto` would disable a rule.
    named_ranges = tuple(each for each in options.range if each.ends is not None)
    declared = with_ranges(data.schema, replace(options, range=named_ranges), None).columns
    read = window.samples_read(window.columns[at].name for rule in rules for at in rule.region)
    columns = tuple(
        _with_wide_type(declared[at], extents[at]) if at in read and at in extents else column
        for at, column in enumerate(samples)
    )
    window = replace(window, samples=columns)
    return _widened(window, extents, _sensitive_to_clipping(window, data.schema, rules))


def _with_wide_type(column: Column, extent: Extent) -> Column:
    """Widens the field of a whole number to hold the extent, unless --type fixed its type."""
    if column.kind != "int" or column.promised:
        return column
    least, most = INTEGER_TYPES[column.type]
    if least <= extent[0] and extent[1] <= most:
        return column
    return replace(column, type=integer_type(math.ceil(max(map(abs, extent)))))


def _sensitive_to_clipping(window: Window, samples: Schema, rules: Iterable[Rule]) -> set[int]:
    """The columns in which a clipped sample triggers a rule that its true value may not meet."""
    schema = Schema(samples.label, window.columns)
    clipped = (case for rule in rules for case in computed_regions(rule.text, schema, window)[1:])
    names = {window.columns[at].name for region in clipped for at in region}
    return set(window.samples_read(names & window.features.keys()))


def _widened(window: Window, extents: dict[int, Extent], sensitive: set[int]) -> Window:
    """Widens the scales to reach the rules' thresholds, and to clip as seldom as possible.

    They get more bits first, since a coarser scale would hide detail from the learned rules.
    """
    scales, length = dict(window.scales), window.length
    for axes in _groups(window.vectors, scales):
        scale, kind = scales[axes[0]], window.samples[axes[0]].kind
        ends = [end for at in axes for end in extents[at]]
        if sensitive.isdisjoint(axes) and _holds(scale, kind, ends, level_bits(length)):
            continue
        for halvings in range(_MOST_COARSENING + 1):
            exponent = min(scale.exponent + halvings, EXPONENTS[kind][-1])
            origin = scale.origin >> (exponent - scale.exponent)
            wide = Scale(exponent, origin, most_extra_bits(length, kind, exponent))
            if _holds(wide, kind, ends, level_bits(length) + wide.extra_bits):
                break
        scales |= dict.fromkeys(axes, wide)
    return replace(window, scales=scales)


def _holds(scale: Scale, kind: str, numbers: Iterable[float], bits: int) -> bool:
    """Whether none of the numbers would be clipped, with levels of so many bits."""
    levels: list[float] = [number / scale.unit for number in numbers]
    fits = kind == "int" or max(map(abs, levels)) < 2 ** FIXED_BITS[kind]
    return fits and all(abs(level - scale.origin) < 2**bits for level in levels)


def _groups(vectors: Sequence[tuple[int, ...]], numbers: Iterable[int]) -> list[tuple[int, ...]]:
    """The groups of columns that share a scale: each vector, and each other column alone."""
    alone = [(at,) for at in numbers if not any(at in vector for vector in vectors)]
    return [*vectors, *alone]


def _extent(data: Dataset, at: int) -> Extent:
    """The range of a column's samples, without rare ones that lie far from the others."""
    keys, levels = data.coded[at]
    below = np.bincount(levels, minlength=len(keys))[1:].cumsum()
    if not len(below) or not below[-1]:
        return 0, 0
    rare, last = int(below[-1]) // _GLITCH_RARITY, int(below[-1]) - 1
    ends = keys[1:][below.searchsorted([0, rare, last - rare, last], side="right")].tolist()
    is_float = data.schema.columns[at].kind == "float"
    least, low, high, most = map(float_value if is_float else float, ends)
    beyond = _GLITCH_DISTANCE * (high - low) / 2 or math.inf
    return max(least, low - beyond), min(most, high + beyond)


def _extents_for_rules(
    window: Window, rules: Iterable[Rule], extents: dict[int, Extent]
) -> Iterator[tuple[int, Extent]]:
    """Yields the extents that columns must hold, so that features can reach the thresholds."""
    for rule in rules:
        for at, keys in rule.region.items():
            feature = window.features.get(window.columns[at].name)
            if feature is None or not feature.in_units:
                continue
            cuts = [
                key for span in (keys & PRESENT).spans for key in span if LOWEST < key < HIGHEST
            ]
            for sample in window.samples_read([feature.name]):
                centre = sum(extents[sample]) / 2
                for number in (float(cut * feature.quantity.unit) for cut in cuts):
                    wide = centre - abs(number), centre + abs(number)
                    yield sample, (number, number) if feature.has_offset else wide


def _window_for_extents(
    length: int, samples: tuple[Column, ...], extents: dict[int, Extent], old: Window | None
) -> Window:
    """Scales that hold the extents. An old one stays if it can, so that thresholds stay too."""
    bits, kept = level_bits(length), _old_scales(samples, old)
    vectors = _vectors(samples, set(extents), old)
    scales: dict[int, Scale] = {}
    for axes in _groups(vectors, extents):
        low, high = min(extents[at][0] for at in axes), max(extents[at][1] for at in axes)
        kind = samples[axes[0]].kind
        scale = _scale(kind, low, high, bits, may_shift=len(axes) == 1)
        before = kept.get(axes[0]) if len(axes) == 1 or is_vector(axes, kept) else None
        is_fine = before is not None and before.exponent <= scale.exponent + _MOST_KEPT_COARSER
        if before is not None and is_fine and _holds(before, kind, (low, high), bits):
            scale = before
        scales |= dict.fromkeys(axes, scale)
    # The features follow the order of the scales, which must not be that of the file's columns.
    order = [*(old.scales if old else ()), *_by_name(samples, scales)]
    return Window(length, samples, {at: scales[at] for at in order if at in scales}, vectors)


def _by_name(samples: tuple[Column, ...], columns: Iterable[int]) -> list[int]:
    """Digits sort as numbers, so that the sensors s2 and s10 of an array stay in their order."""

    def key(at: int) -> tuple[str, str]:
        name = samples[at].name
        return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name

    return sorted(columns, key=key)


def _old_scales(samples: tuple[Column, ...], old: Window | None) -> dict[int, Scale]:
    """The old scales by column. A rebuild keeps the order of the columns, so indexes match."""
    if old is None:
        return {}
    return {
        at: Scale(scale.exponent, scale.origin)
        for at, scale in old.scales.items()
        if old.samples[at].kind == samples[at].kind
    }


def _scale(kind: str, low: float, high: float, bits: int, *, may_shift: bool) -> Scale:
    """The finest scale for samples from low to high. `may_shift` allows an origin."""

    def exponent(reach: float, bits: int) -> int:
        allowed = EXPONENTS[kind]
        return min(max(math.frexp(_HEADROOM * reach)[1] - bits, allowed[0]), allowed[-1])

    reach = max(-low, high)
    plain = exponent(reach, bits)
    finer = max(exponent((high - low) / 2, bits), exponent(reach, FIXED_BITS[kind]))
    if may_shift and 0 < _FAR_FROM_ZERO * (high - low) < reach and finer < plain:
        origin = round((low + high) / 2 / 2.0**finer)
        if abs(origin) < 2 ** FIXED_BITS[kind] and (kind == "float" or reach < 2**61):
            return Scale(finer, origin)
    return Scale(plain)


def _vectors(
    samples: tuple[Column, ...], numbers: set[int], old: Window | None
) -> tuple[tuple[int, ...], ...]:
    """The old window's vectors, and columns of one kind whose names differ only by x, y and z."""
    places = {samples[at].name: at for at in _by_name(samples, numbers)}
    found = [list(vector) for vector in old.vectors] if old else []
    found += ([places[name] for name in axes] for axes in axes_by_name(places))
    vectors, free = [], set(numbers)
    for vector in found:
        if (
            len(vector) > 1
            and free >= set(vector)
            and len({samples[at].kind for at in vector}) == 1
        ):
            vectors.append(tuple(vector))
            free -= set(vector)
    return tuple(vectors)
