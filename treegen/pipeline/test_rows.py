"""--test: scores a model on other rows, and says so if it was trained on them."""

import numpy as np

from treegen.data.dataset import Dataset
from treegen.data.encode import row_keys
from treegen.data.table import Table
from treegen.data.time.copies import Series, sharing_a_stretch
from treegen.data.time.samples import samples_for
from treegen.hashing import hashed
from treegen.messages import Message, attention, note
from treegen.model.model import Model
from treegen.model.options import READING
from treegen.pipeline.config.inputs import Rows
from treegen.review.score.scores import Scores, score, true_classes

_ERRORS = 3  # standard errors above chance; an honest split goes past it about once in 700 times


def tested(model: Model, rows: Rows, data: Dataset) -> tuple[Scores, list[Message]]:
    """The model's scores on the rows of --test. `data` is what it was trained on."""
    reading = {name: value for name, value in model.options.given().items() if name in READING}
    table = rows.for_model(model, reading, labelled=True)
    scores, messages = score(model, table), list(map(note, table.notes))
    if seen := _rows_trained_on(data, table, model):
        messages.append(
            attention(
                f"{seen:,} of the {table.rows:,} --test rows were trained on, so the test flatters "
                "the model. Test on other rows"
            )
        )
    return scores, messages


def _rows_trained_on(data: Dataset, table: Table, model: Model) -> int:
    """How many of the table's rows the model learned from, or 0 if chance explains the likeness."""
    shared = [at for at in data.coded if data.schema.columns[at].name in table.columns]
    if not shared:
        return 0
    if data.recordings is not None and (rows := _in_shared_stretches(data, table, model, shared)):
        return rows
    return _repeated(data, table, model, shared, whole_only=model.window is not None)


def _in_shared_stretches(data: Dataset, table: Table, model: Model, columns: list[int]) -> int:
    """The rows of those of the table's recordings that share samples with a training recording."""
    assert data.recordings is not None
    log, keys, _ = samples_for(model, table, [data.schema.columns[at] for at in columns])
    recordings, series = log.numbers, []
    for at, own in zip(columns, keys, strict=True):
        column = data.schema.columns[at]
        new = Series.of(column, *np.unique_inverse(own))
        series.append(Series.of(column, *data.coded[at]).followed_by(new))
    first = int(data.recordings[-1]) + 1
    earlier, later = sharing_a_stretch(series, np.append(data.recordings, recordings + first))
    return round(table.rows * np.isin(recordings + first, later[earlier < first]).mean())


def _repeated(
    data: Dataset, table: Table, model: Model, columns: list[int], whole_only: bool
) -> int:
    """A new row is among the old ones about as often as an old one of its class is among the rest.

    Single samples of a signal repeat in any take, so for windows only a copy of it all counts.
    """
    old = hashed([data.coded[at].keys.take(data.coded[at].levels) for at in columns])
    new = hashed([row_keys(table, data.schema.columns[at], model.options) for at in columns])
    if len(old) == len(new) and np.array_equal(np.sort(old), np.sort(new)):
        return table.rows
    if whole_only:
        return 0
    inputs, input_of, times = np.unique(old, return_inverse=True, return_counts=True)
    classes = len(data.schema.classes)
    repeats = np.bincount(data.labels, times[input_of] > 1, classes)
    by_class = repeats / np.maximum(np.bincount(data.labels, minlength=classes), 1)
    truths = true_classes(model, table)[0]
    is_known = (truths >= 0) & (truths < classes)
    chance = np.where(is_known, by_class[truths * is_known], by_class.max()).mean()
    spread = np.sqrt(chance * (1 - chance) * table.rows * (1 + table.rows / len(old)))
    shared = int(np.isin(new, inputs).sum())
    return shared if shared > chance * table.rows + _ERRORS * spread else 0
