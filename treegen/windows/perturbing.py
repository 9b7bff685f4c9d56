"""Copies windows a little faster or slower, earlier or later, and stronger or weaker.

The next take of a gesture differs from the recorded ones in these ways, and a model that has seen
only those would learn them by heart.
"""

import itertools

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.data.dataset import WindowSource
from treegen.hashing import hashed
from treegen.model.float_keys import float_keys, float_values
from treegen.model.keys import MISSING
from treegen.model.route import contains
from treegen.model.schema import Column
from treegen.model.windows.window import Window

# The most by which a copy's pace changes, its place as a share of the window, and the swing of all
# its columns and again of each.
_PACE, _SHIFT, _SWING = 0.08, 0.05, 0.15


def perturbed(window: Window, source: WindowSource, chosen: Ints, turns: Ints) -> dict[int, Ints]:
    """The samples of a copy of each chosen window, end to end. Each turn gives another copy."""
    length, starts, parts = window.length, source.starts[chosen], source.parts
    by_name = sorted(source.samples, key=lambda at: window.samples[at].name)
    firsts, ends = (parts.searchsorted(parts[starts], side) for side in ("left", "right"))
    # A window's own place and samples decide its change, so a new recording alters no other's.
    own = [source.samples[at][starts + length // 2] for at in by_name]
    seeds = hashed([starts - firsts, turns, *own]).view(np.int64)
    draws = (hashed([seeds, np.array(turn)]) / 2.0**64 for turn in itertools.count())
    strengths = next(draws)  # most copies change far less than the most

    def changes(most: float) -> Floats:
        return np.asarray(strengths * most * (2 * next(draws) - 1))[:, None]

    middle = (length - 1) / 2
    times = (np.arange(length) - middle) * (1 + changes(_PACE))
    times += starts[:, None] + middle + length * changes(_SHIFT)
    rows = times.round().astype(int).clip(firsts[:, None], ends[:, None] - 1)
    common, changed = 1 + changes(_SWING), {}
    for at in by_name:
        keys = source.samples[at][rows]
        if window.samples[at].is_number:
            keys = _scaled(window.samples[at], keys, common * (1 + changes(_SWING)))
        changed[at] = keys.ravel()
    return changed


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
