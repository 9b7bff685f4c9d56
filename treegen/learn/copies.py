"""Gets more from each window: perturbed copies of it, with noise on their features.

A split sees only the order of values, so many features part a few recordings perfectly. Those that
still part their copies have a margin, and hold on new recordings.

Copies are made from a training's own windows, after the folds are cut. They are only ever learned
from, so no count of rows and no stated figure includes them.
"""

from dataclasses import replace

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.data.dataset import Coded, Dataset
from treegen.hashing import hashed
from treegen.learn.matrix import Matrix
from treegen.learn.neighbours import usual_differences
from treegen.windows.cutting import cut
from treegen.windows.perturbing import perturbed
from treegen.windows.training import coded_keys

# Both are multiples of the usual difference between a window and its like in other recordings. So
# a feature that is steady from one recording to the next keeps its fine detail.
_NOISE = 0.5  # its standard deviation; from 0.4 to 0.7 the accuracy is about the same
_MOST_CHANGE = 3  # by perturbing the samples
# Where features are chosen for one tree, one copy in so many gets so many times the noise. So of
# the features that part all the others, the one with the widest margin is chosen.
_ONE_IN, _OUTLYING = 8, 15
_MOST_CELLS = 10_000_000  # of all copies' samples; past it, perturbing would take most of the time


def copies_of(data: Dataset, matrix: Matrix, rows: Ints, *, has_outliers: bool = False) -> Matrix:
    """A copy for each of these rows of the matrix. A row that comes again gives another copy."""
    rows = rows[matrix.order[rows].argsort(kind="stable")]  # in order of time, as a log's are
    places = matrix.order[rows]
    turns = np.arange(len(rows)) - places.searchsorted(places)
    coded = {
        feature.at: Coded(feature.keys, matrix.levels_of(number, rows))
        for number, feature in enumerate(matrix.features)
    }
    if numbers := [feature.at for feature in matrix.features if feature.column.is_number]:
        keys = _changed_keys(data, matrix.only(numbers), rows, turns, has_outliers)
        for at, own in zip(numbers, keys, strict=True):
            coded[at] = coded_keys(own, data.schema.columns[at])
    # The copies keep their original's take and group, and so its fold in any further validation.
    by_copy = {
        name: values[places]
        for name in ("labels", "groups", "takes", "files")
        if (values := getattr(data, name)) is not None
    }
    overlap = (data.overlap + 1) * (int(turns.max()) + 1) - 1
    return Matrix(replace(data, coded=coded, overlap=overlap, **by_copy), by_name=False)


def _changed_keys(
    data: Dataset, matrix: Matrix, rows: Ints, turns: Ints, has_outliers: bool
) -> Ints:
    """By feature and copy."""
    assert data.window is not None
    columns = [feature.at for feature in matrix.features]
    originals, origins = np.unique_inverse(rows)
    keys = np.array([matrix.keys(at, originals) for at in columns])
    differences = usual_differences(matrix, originals, keys)
    # A count may be the same in a few takes by chance, and still differ by one in the next.
    features = (data.window.features[feature.column.name] for feature in matrix.features)
    differences += np.array([not feature.in_units for feature in features])[:, None]
    keys, differences = keys[:, origins], differences[:, origins]

    changes = _NOISE * differences * _draws(matrix, rows, turns)
    if has_outliers:
        changes[:, (matrix.hashes[rows] + turns.astype(np.uint64)) % _ONE_IN == 0] *= _OUTLYING
    # Perturbing gained nothing on steady states, whose windows already start anywhere.
    if data.cut_from and len(rows) * data.window.length * len(data.window.scales) <= _MOST_CELLS:
        most = _MOST_CHANGE * differences
        changes += _perturbations(data, columns, keys, matrix.order[rows], turns).clip(-most, most)
    possible = np.array([data.window.columns[at].seen for at in columns])
    return np.asarray((keys + changes.round().astype(np.int64)).clip(*possible.T[..., None]))


def _perturbations(
    data: Dataset, columns: list[int], keys: Ints, places: Ints, turns: Ints
) -> Ints:
    """How each feature changes. It stays if the copy has moved onto a missing sample."""
    window, source = data.window, data.cut_from
    assert window is not None
    assert source is not None
    samples = perturbed(window, source, places, turns)
    copies = cut(window, columns, samples, np.arange(len(places)) * window.length)
    changed = keys.copy()
    changed[:, copies.is_whole] = [copies.keys[at] for at in columns]
    return changed - keys


def _draws(matrix: Matrix, rows: Ints, turns: Ints) -> Floats:
    """By feature and copy, with a standard deviation of 1.

    They follow from each window's own features, so that a new recording alters no other's noise.
    """
    seeds = hashed([matrix.hashes[rows].view(np.int64), turns])
    odd = hashed([np.array([feature.at + 1 for feature in matrix.features])]) | np.uint64(1)
    # Each product's upper bits are uniform, and the difference of two such is triangular.
    first, second = (
        (odd[:, None] * each) >> np.uint64(40) for each in (seeds, ~seeds >> np.uint64(7))
    )
    return np.asarray((first.astype(float) - second) * (np.sqrt(6) / 2**24))
