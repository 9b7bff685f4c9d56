"""--rate: resamples each recording whose clock shows another rate, or an uneven one.

A number is interpolated with a windowed sinc, which also removes what the new rate cannot hold, so
nothing is aliased. A category and the class are those of the nearest row.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treegen import limits
from treegen.arrays import Floats, Ints
from treegen.data.numbers import Numbers
from treegen.data.time.copies import values_of
from treegen.data.time.rates import Rates, on_resampling
from treegen.data.time.recordings import Recordings, spans_of
from treegen.errors import caused_by
from treegen.messages import Message
from treegen.model.keys import MISSING
from treegen.model.schema import Column

# The sinc reaches over so many samples to each side, at the lower of the two rates. What lies more
# than a tenth above half that rate is then removed.
_REACH = 16
_STEPS = 1024  # in the sinc's table, for each sample
_SAME_RATE = 0.01  # a recording this near the rate keeps its own samples
_LOST = 0.75  # a step that is longer than usual by this much of a period has lost a sample
_BLOCK = 1 << 18  # weights that are computed at a time


class Resampled(NamedTuple):
    log: Recordings  # its rows are the nearest of the table's to each sample
    keys: list[Ints]  # for each column, those of each sample
    messages: list[Message]


@caused_by("--rate")
def resampled(
    log: Recordings,
    rate: float,
    columns: Sequence[tuple[Column, Ints]],
    labels: Ints | None,
) -> Resampled:
    """The columns' keys and the labels have an entry for each of `log.rows`."""
    seconds = log.seconds()
    bounds = np.flatnonzero(np.diff(log.numbers, prepend=-1, append=-1)).tolist()
    parts = [slice(*ends) for ends in pairwise(bounds)]
    times = [_sample_times(seconds[part], rate) for part in parts]
    rates = [(len(own) - 1) / own[-1] for own in times if own is not None]
    messages = [*log.rates.on_coarse_clocks(rate), *on_resampling(rates, rate)]
    log = log._replace(rates=Rates(dict.fromkeys(log.rates.periods, 1 / rate)))
    if not rates:
        return Resampled(log, [keys for _, keys in columns], messages)
    limits.require(
        math.floor(rate / min(rates)),
        limits.UPSAMPLING,
        f"The samples that --rate {rate:g} would make of each one at {min(rates):.3g} Hz",
        "Are the rate and the clock's unit right?",
    )
    samples = math.ceil(len(log.rows) * rate / min(rates))
    limits.require(samples * len(columns), limits.CELLS, "The cells after resampling")
    nearest, found = [], []
    for part, own in zip(parts, times, strict=True):
        cells = [(column, keys[part]) for column, keys in columns]
        rows: Ints = np.arange(part.stop - part.start)
        keys = [keys for _, keys in cells]
        if own is not None:
            rows, keys = _recording(own, rate, cells, None if labels is None else labels[part])
        nearest.append(rows + part.start)
        found.append(keys)
    at = np.concatenate(nearest)
    log = log._replace(rows=log.rows[at], numbers=log.numbers[at])
    return Resampled(log, list(map(np.concatenate, zip(*found, strict=True))), messages)


def _sample_times(seconds: Floats, rate: float) -> Floats | None:
    """Each sample's time from the first. None if the recording has the rate, or no usable clock."""
    timed = np.flatnonzero(~np.isnan(seconds))
    timed = timed[np.diff(seconds[timed], prepend=-np.inf) > 0]  # the first sample of each time
    if len(timed) < 2:
        return None
    own, places = seconds[timed] - seconds[timed[0]], np.arange(len(seconds))
    period = own[-1] / (timed[-1] - timed[0])
    # A clock that keeps within half a sample of an even pace only rounds, or stamps late.
    has_lost_one = (np.diff(own) > (np.diff(timed) + _LOST) * period).any()
    if np.ptp(own - timed * period) <= period and not has_lost_one:
        return None if abs(period * rate - 1) <= _SAME_RATE else places * period
    return np.asarray(places * period + np.interp(places, timed, own - (timed - timed[0]) * period))


def _recording(
    times: Floats, rate: float, columns: list[tuple[Column, Ints]], labels: Ints | None
) -> tuple[Ints, list[Ints]]:
    """For each new sample the nearest old one, and the columns' keys."""
    count = len(times)
    duration = times[-1] * count / (count - 1)
    wanted = np.arange(max(math.ceil(duration * rate - 1e-3), 1)) / rate

    def places_at(seconds: Floats) -> Floats:
        return np.asarray(np.interp(seconds, times, np.arange(count)))

    places = places_at(wanted)
    nearest = np.rint(places).astype(np.int64)
    # The old rate may wander, so the filter follows the ratio of the rates around each sample.
    early, late = (wanted - _REACH / rate).clip(0), (wanted + _REACH / rate).clip(max=times[-1])
    ratios = ((late - early) * rate / (places_at(late) - places_at(early))).clip(max=1)
    numbers = {at: _values(*each) for at, each in enumerate(columns) if each[0].is_number}
    filtered = _interpolated(numbers, places, ratios)
    keys = [own[nearest] for _, own in columns]
    for at, values in filtered.items():
        is_present = keys[at] != MISSING
        if columns[at][0].kind == "float":
            keys[at] = Numbers(values, is_present, ~is_present).keys("float")
        else:
            keys[at] = Numbers(np.rint(values), is_present, ~is_present).keys("int")
    if labels is not None:  # an event that is shorter than the new period keeps one sample
        spans = spans_of(np.zeros(count, np.int64), labels)
        lost = spans.searchsorted(np.setdiff1d(spans, spans[nearest]))
        nearest[np.rint(times[lost] * rate).astype(np.int64).clip(max=len(wanted) - 1)] = lost
    return nearest, keys


def _values(column: Column, keys: Ints) -> Floats:
    """A missing value is filled in, so that it spoils no sample but its own."""
    values = values_of(column, keys)
    if len(present := np.flatnonzero(keys != MISSING)) in (0, len(keys)):
        return np.where(keys == MISSING, 0, values)
    return np.asarray(np.interp(np.arange(len(keys)), present, values[present]))


def _interpolated(columns: dict[int, Floats], places: Floats, ratios: Floats) -> dict[int, Floats]:
    """The columns between their samples. `ratios` is the share of their bandwidth that is kept."""
    if not columns:
        return {}
    stacked = np.array(list(columns.values()))
    reach = min(math.ceil(_REACH / ratios.min()), stacked.shape[1])
    padded = np.pad(stacked, ((0, 0), (reach, reach)), "reflect")
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=1)
    found = np.empty((len(stacked), len(places)))
    step = max(_BLOCK // (2 * reach), 1)
    for start in range(0, len(places), step):
        some = slice(start, start + step)
        centres = np.rint(places[some]).astype(np.int64)
        distances = np.arange(-reach, reach + 1) + (centres - places[some])[:, None]
        steps = abs(distances) * (ratios[some, None] * _STEPS) + 0.5
        weights = _sinc_table().take(steps.astype(np.int64), mode="clip")
        found[:, some] = np.vecdot(around[:, centres], weights) / weights.sum(axis=1)
    # The sinc rings at a step, which must not carry a reading past its type or the sensor's range.
    found = found.clip(stacked.min(axis=1, keepdims=True), stacked.max(axis=1, keepdims=True))
    return dict(zip(columns, found, strict=True))


@cache
def _sinc_table() -> Floats:
    """From the centre outwards. Kaiser's window with this beta keeps the side lobes under 0.3%."""
    steps = _REACH * _STEPS
    return np.asarray(np.sinc(np.arange(steps + 1) / _STEPS) * np.kaiser(2 * steps + 1, 5)[steps:])
