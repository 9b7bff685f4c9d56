"""Where windows, and columns that cost something to read, join a build."""

from collections.abc import Callable, Collection
from dataclasses import replace

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.learn.matrix import Matrix
from treegen.model.model import Model
from treegen.model.options import Options, is_avr
from treegen.model.prices import Prices
from treegen.model.stated import stated_rules
from treegen.signals.lengths import hint, lengths
lazy from treegen.learn.selection import worth_reading
lazy from treegen.signals.costs import flash_of
lazy from treegen.signals.prices import prices_of
lazy from treegen.signals.stage import windowed

# Of --max-flash. One tree has about two tests for each feature, and several trees have dozens.
_FOR_FEATURES, _BESIDE_TREES = 0.75, 0.45
_SCARCITIES = [2 ** (n / 2) for n in range(20)]  # at the last, 50 bytes must save a third of all


def datasets(data: Dataset, options: Options, old: Model | None) -> list[Dataset]:
    """What to learn from: the rows, or their windows at each length that is to be tried."""
    if options.window is None:
        return [replace(data, notes=[*data.notes, text]) if (text := hint(data)) else data]
    if isinstance(options.window, int):
        tried = [options.window]
    elif old and old.window and old.options.window == options.window:
        tried = [old.window.length]  # firmware has been timed to it
    else:
        tried = lengths(data)
    return [windowed(data, options, length, old) for length in tried]


def column_chooser(
    data: Dataset, matrix: Matrix, options: Options
) -> Callable[[Ints, Collection[int]], Matrix]:
    """From some rows, and the columns that kept rules read: the columns worth reading."""
    if (prices := prices_of(data, options)) is None:
        return lambda rows, kept: matrix
    stated = {
        at
        for rule in stated_rules(options.rule, data.schema, options.missing)
        for at in rule.region
    }
    if data.window and options.max_flash is not None:
        prices = _within_flash(data, matrix, options, stated)
    return lambda rows, kept: worth_reading(matrix, options, rows, prices, {*kept, *stated})


def _within_flash(data: Dataset, matrix: Matrix, options: Options, stated: set[int]) -> Prices:
    """Raises the price of flash until the features that pay leave room for the tests."""
    assert data.window is not None
    features, on_avr = data.window.features, is_avr(options.mcu or "")
    room = (options.max_flash or 0) * (_FOR_FEATURES if options.trees == 1 else _BESIDE_TREES)
    offers: list[Prices] = []
    for scarcity in _SCARCITIES:
        prices = prices_of(data, options, scarcity, on_avr)
        assert prices is not None
        chosen = worth_reading(matrix, options, matrix.rows, prices, stated)
        if offers and chosen.levels.min() == chosen.levels.max():  # nothing pays at this price
            break
        offers.append(prices)
        names = (feature.column.name for feature in chosen.features)
        if flash_of((features[n].reading.step for n in names if n in features), on_avr) <= room:
            break
    return offers[-1]
