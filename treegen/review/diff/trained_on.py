"""Whether most of a table's rows trained a model."""

import math

import numpy as np

from treegen.arrays import Ints
from treegen.data.encode import keys_read
from treegen.data.sketch import fingerprint, hashes_for, unseen
from treegen.data.table import Table
from treegen.hashing import Hashes
from treegen.model.decide import ends
from treegen.model.keys import MISSING
from treegen.model.model import Model, Sketch
from treegen.model.tree import Leaf, walk
from treegen.review.score.scores import true_classes

# An answer needs an estimate this many standard errors from one half. That is few, since a wrong
# answer does little harm where about half of the rows trained.
_FROM_HALF = 1
_FROM_OPPOSITE = 3  # it also needs this many from all of the rows being the other way


def trained_on(model: Model, table: Table) -> bool | None:
    """Whether over half of the rows trained the model. None means perhaps."""
    sketch = model.training.sketch
    if sketch is None or (found := hashes_for(model, table)) is None:
        return _by_leaves(model, table)
    hashes, rows = found
    if fingerprint(hashes) == sketch.fingerprint:
        return True
    return _by_sketch(sketch, hashes, _chance(model, sketch, table, rows))


def _chance(model: Model, sketch: Sketch, table: Table, rows: Ints) -> float:
    """The share of these rows that would equal a training row even if all of them were new.

    A new row does so about as often as a training row of its class equals another.
    """
    repeats = np.array([*sketch.repeats, max(sketch.repeats)])  # the last is for any other class
    if model.schema.label.name not in table.columns:
        return float(repeats[-1])
    truths = true_classes(model, table)[0][rows]
    return float(repeats[truths.clip(-1, len(sketch.repeats))].mean())


def _by_sketch(sketch: Sketch, hashes: Hashes, chance: float) -> bool | None:
    """Compares the share of rows that equal no training row with what half new rows would give."""
    chance_error = math.sqrt(chance * (1 - chance) * (1 / len(hashes) + 1 / sketch.rows))
    telling = _without_common(hashes, chance + _FROM_OPPOSITE * chance_error)
    if not len(telling):
        return None
    share, error = (len(telling) / len(hashes) * each for each in unseen(sketch, telling))
    error = math.hypot(error, chance_error / 2)
    all_new = 1 - chance
    if share > max(all_new / 2 + _FROM_HALF * error, _FROM_OPPOSITE * error):
        return False
    if share < min(all_new / 2 - _FROM_HALF * error, all_new - _FROM_OPPOSITE * error):
        return True
    return None


def _without_common(hashes: Hashes, most: float) -> Hashes:
    """Leaves out inputs that are in any table, such as an idle machine's, up to this share of rows.

    The one bit of such an input would be noisier than those of all other rows together.
    """
    inputs, times = np.unique_counts(hashes)
    is_common = times**2 > len(hashes)
    if times[is_common].sum() > most * len(hashes):  # the training rows did not repeat so often
        return hashes
    return hashes[~np.isin(hashes, inputs[is_common])]


def _by_leaves(model: Model, table: Table) -> bool | None:
    """Without a sketch, the rows of each class at each leaf still tell the whole training table."""
    if model.window or model.schema.label.name not in table.columns:
        return None if model.rows else False
    truths, classes = true_classes(model, table)[0], len(model.schema.classes)
    absent = 0  # at least so many of the training rows are not among these
    found = dict(ends(model, model.trees[0], table.rows, keys_read(table, model)))
    for leaf, _ in walk(model.trees[0]):
        if isinstance(leaf, Leaf):
            some = truths[found[leaf]] if leaf in found else truths[:0]
            counts = np.bincount(some[(some >= 0) & (some < classes)], minlength=classes)
            absent += int(np.maximum(leaf.counts - counts, 0).sum())
    labelled = np.count_nonzero(truths != MISSING)
    if not absent and 0 < labelled == model.rows:
        return True
    return None if 2 * (model.rows - absent) > labelled else False
