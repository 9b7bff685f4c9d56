"""Whether most of a table's rows trained a model, judged by the model's sketch of its rows."""

import math

import numpy as np

from treegen.arrays import Ints
from treegen.data.sketch import fingerprint, hashes_for, is_sampled, share_unseen, variance_unseen
from treegen.data.table import Table
from treegen.hashing import Hashes
from treegen.model.model import Model, Sketch
from treegen.review.score.scores import true_classes

_ERRORS = 1.645  # standard errors; a share of just one half gets each sure answer once in 20 times
_FEWEST_ROWS = 10  # the errors of fewer different rows are far from a normal distribution


def trained_on(model: Model, table: Table) -> bool | None:
    """Whether over half of the rows trained the model. None means perhaps."""
    sketch = model.training.sketch
    if sketch is None or (found := hashes_for(model, table)) is None:
        return None
    hashes, rows = found
    if fingerprint(hashes) == sketch.fingerprint:
        return True
    return _is_mostly_seen(sketch, hashes, _chance(model, sketch, table, rows))


def _chance(model: Model, sketch: Sketch, table: Table, rows: Ints) -> float:
    """The share of these rows that would equal a training row even if all of them were new.

    A new row does so about as often as a training row of its class equals another.
    """
    repeats = np.array([*sketch.repeats, max(sketch.repeats)])  # the last is for any other class
    if model.schema.label.name not in table.columns:
        return float(repeats[-1])
    truths = true_classes(model, table)[0][rows]
    return float(repeats[truths.clip(-1, len(sketch.repeats))].mean())


def _is_mostly_seen(sketch: Sketch, hashes: Hashes, chance: float) -> bool | None:
    """Compares the share of rows that equal no training row with what half new rows would give."""
    chance_variance = chance * (1 - chance) * (1 / len(hashes) + 1 / sketch.rows)
    telling = _without_common(hashes, chance + 3 * math.sqrt(chance_variance))
    sample = telling[is_sampled(telling, sketch.one_in)]
    if not sketch.bits or len(np.unique(sample)) < _FEWEST_ROWS:
        return None
    part = len(telling) / len(hashes)
    unseen = part * share_unseen(sketch, sample)

    def margin(share: float) -> float:
        variance = part**2 * variance_unseen(sketch, sample, min(share / part, 1))
        return _ERRORS * math.sqrt(variance + chance_variance / 2)

    half = (1 - chance) / 2
    if half > margin(half) and abs(unseen - half) > margin(half):
        return unseen < half
    # Where rows repeat too often to show that they trained, they may still show that they did not.
    return False if unseen > 0.5 + margin(0.5) else None


def _without_common(hashes: Hashes, most: float) -> Hashes:
    """Leaves out inputs that are in any table, such as an idle machine's, up to this share of rows.

    The one bit of such an input would be noisier than those of all other rows together.
    """
    inputs, times = np.unique_counts(hashes)
    is_common = times**2 > len(hashes)
    if times[is_common].sum() > most * len(hashes):  # the training rows did not repeat so often
        return hashes
    return hashes[~np.isin(hashes, inputs[is_common])]
