"""Recognises a log that has no clock by its readings, which change little from row to row."""

from collections.abc import Sequence

import numpy as np

from treegen.arrays import Ints
from treegen.data.cells import GOLDEN, sample_indices
from treegen.data.columns.profile import FEW

# Thresholds for the mean step between neighbours, divided by that between any two rows. They match
# autocorrelations of about 0.8, which one reading must show, and 0.5, which half of them must.
_CLEARLY, _SOMEWHAT = 0.45, 0.7
_NEARBY = 8  # in a sorted table, rows this far apart differ hardly more than neighbours do
_SAMPLE = 4_000  # this many rows give a ratio of mean steps to within a few percent


def changes_little(columns: Sequence[tuple[Ints, bool]], labels: Ints, groups: Ints | None) -> bool:
    """Whether a reading is nearer to the next of its class than to others of its class.

    Each column comes as its rows' ranks, 0 for missing, and whether it holds numbers. Sorting
    makes neighbours alike too, so what the order of a sorted column explains does not count.
    """
    some = sample_indices(len(labels) - 1, _SAMPLE)
    if groups is None and 2 * (labels[some] == labels[some + 1]).sum() <= len(some):
        return False  # the class changes from row to row
    if groups is None:
        blocks = (r for r, is_number in columns if _is_sorted_by(r, is_number, some))
        groups = max(blocks, key=np.max, default=np.zeros(1, int))
    rows = _compared(groups.astype(np.int64) * (int(labels.max()) + 1) + labels)
    is_sorted, ratios = False, []
    for ranks in (ranks for ranks, is_number in columns if is_number):
        found = ranks[rows].astype(np.int64)
        steps, nearby, anywhere = (found[1:] - found[0])[:, found.all(axis=0)]
        # A sorted column may start anew now and then.
        is_sorted |= int(ranks.max()) > FEW and _trend(steps) > 0.7
        if _trend(steps) > 0.7 or not _is_reading(steps, int(ranks.max())):
            ratios.append([1.0, 1.0])
        else:
            to_nearby, to_any = (
                abs(steps).sum() / max(abs(n).sum(), 1) for n in (nearby, anywhere)
            )
            ratios.append([to_nearby if _trend(nearby) < 0.3 else 1.0, to_any])
    ratio = np.array([to_nearby if is_sorted else to_any for to_nearby, to_any in ratios])
    ratio[ratio > 1 - 4 / max(rows.shape[1], 1) ** 0.5] = 1  # within five standard errors of chance
    is_clear = not is_sorted and (ratio < _CLEARLY).any()
    return bool(is_clear or 2 * (ratio < _SOMEWHAT).sum() >= max(len(ratio), 1))


def _is_sorted_by(ranks: Ints, is_number: bool, some: Ints) -> bool:
    """Whether the rows are sorted by this column of codes."""
    values = int(ranks.max())
    if (is_number and values > FEW) or (ranks[some] != ranks[some + 1]).sum() >= values:
        return False
    return 0 < int(np.count_nonzero(np.diff(ranks))) < values


def _compared(series: Ints) -> Ints:
    """Row indices in an array of shape (4, samples).

    Each sampled row comes with three others of its series: the next, a nearby one, and any one.
    """
    order = np.argsort(series.astype(np.min_scalar_type(series.max())), kind="stable")
    ascending = series[order]
    at = sample_indices(len(order) - 1, _SAMPLE)
    at = at[ascending[at] == ascending[at + 1]]
    first, last = ascending.searchsorted(ascending[at]), ascending.searchsorted(ascending[at] + 1)
    anywhere = first + (np.arange(len(at)) ** 2 * GOLDEN % 1 * (last - first)).astype(int)
    places = np.stack([at, at + 1, np.minimum(at + _NEARBY, last - 1), anywhere])
    return np.asarray(order.take(places))


def _trend(steps: Ints) -> float:
    """1 if all steps other than 0 go in one direction, and 0 if half go each way."""
    return float(abs(np.sign(steps).sum()) / max(int(np.count_nonzero(steps)), 1))


def _is_reading(steps: Ints, values: int) -> bool:
    """A few distinct numbers may be codes. They are a coarse reading if they move one at a time."""
    moves = abs(steps[steps != 0])
    if values > FEW:
        return len(moves) > 0
    return bool(values >= 4 and len(moves) >= FEW and (moves > 1).mean() <= 0.1)
