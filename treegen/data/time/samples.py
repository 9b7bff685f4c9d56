"""The samples of a log as the firmware of an existing model would meet them."""

from collections.abc import Sequence

from treegen.arrays import Ints
from treegen.data.encode import row_keys
from treegen.data.table import Table
from treegen.data.time.rates import is_same_rate, rate_words
from treegen.data.time.recordings import recordings_for
from treegen.data.time.resampling import Resampled, resampled
from treegen.errors import InputError
from treegen.model.model import Model
from treegen.model.schema import Column


def samples_for(
    model: Model, table: Table, columns: Sequence[Column], labels: Ints | None = None
) -> Resampled:
    """The columns' keys in order of time, and at the rate of --rate if that was given.

    `labels` has the class of each of the table's rows.
    """
    stated, learned = table.stated_rate, model.window and model.window.rate
    if stated and learned and not is_same_rate(stated, learned):
        raise InputError(
            f"--rate is {rate_words(stated)}, but the model learned from {rate_words(learned)}. "
            f"Use --rate {learned:g}."
        )
    log = recordings_for(model, table)
    keys = [row_keys(table, column, model.options)[log.rows] for column in columns]
    if (rate := stated or model.options.rate) is None:
        return Resampled(log, keys, [])
    cells = list(zip(columns, keys, strict=True))
    return resampled(log, rate, cells, None if labels is None else labels[log.rows])
