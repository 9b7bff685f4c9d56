"""Makes training windows a little faster or slower, and stronger or weaker, as the next event is.

The overlapping windows of one event are near copies, so a few dozen events would otherwise be
learned by heart. On made-up streams this gains a forest about two points of F1. Changes half as
large again, or a change of offset too, gained less.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.hashing import hashed
from treegen.model.float_keys import float_keys, float_values
from treegen.model.keys import MISSING
from treegen.model.route import contains
from treegen.model.schema import Column

_SHARE = 0.75  # of the windows; the others stay as they were recorded
# The most by which the pace changes, and the swing of all columns, and again that of each.
_PACE, _SWING = 0.17, 0.18
_MOST_CELLS = 30_000_000  # of the windows laid end to end; past it they are left as they are


def perturbed(
    columns: Sequence[Column],
    samples: Mapping[int, Ints],
    recordings: Ints,
    starts: Ints,
    length: int,
) -> tuple[dict[int, Ints], Ints]:
    """Samples that hold the changed windows, and where each of them starts."""
    if len(starts) * length * len(samples) > _MOST_CELLS:
        return dict(samples), starts
    by_name = sorted(samples, key=lambda at: columns[at].name)
    firsts, ends = (recordings.searchsorted(recordings[starts], s) for s in ("left", "right"))
    # A window's own place and samples decide its change, so a new recording alters no other's.
    seeds = hashed([starts - firsts, *(samples[at][starts] for at in by_name)]).view(np.int64)
    draws = (hashed([seeds, np.array(turn)]) / 2.0**64 for turn in itertools.count())
    is_changed = next(draws) < _SHARE

    def factors(most: float) -> Floats:
        return np.asarray(1 + is_changed * most * (2 * next(draws) - 1))[:, None]

    middle = (length - 1) / 2
    times = starts[:, None] + middle + (np.arange(length) - middle) * factors(_PACE)
    rows = times.round().astype(int).clip(firsts[:, None], ends[:, None] - 1)
    common, changed = factors(_SWING), {}
    for at in by_name:
        keys = samples[at][rows]
        if columns[at].is_number:
            keys = _scaled(columns[at], keys, common * factors(_SWING))
        changed[at] = keys.ravel()
    return changed, np.arange(len(starts)) * length


def _scaled(column: Column, keys: Ints, factors: Floats) -> Ints:
    """Scales each window about its mean, within the range that the column was seen to have."""
    is_whole = (keys != MISSING) & contains(column.in_range, keys.ravel()).reshape(keys.shape)
    chosen = np.flatnonzero(is_whole.all(1) & (factors[:, 0] != 1))
    low, high = column.seen
    if column.bounds:
        low, high = max(low, column.bounds[0]), min(high, column.bounds[1])
    if column.kind == "float":
        values = float_values(keys[chosen])
        values += (values - values.mean(1, keepdims=True)) * (factors[chosen] - 1)
        keys[chosen] = float_keys(values.clip(*float_values(np.array([low, high]))))
    else:  # only the change is a float, since a float cannot hold every 64-bit number
        changes = (keys[chosen] - keys[chosen].mean(1, keepdims=True)) * (factors[chosen] - 1)
        keys[chosen] = (keys[chosen] + changes.round().astype(np.int64)).clip(low, high)
    return keys
