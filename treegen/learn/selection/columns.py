"""Where windows, and columns that cost something to read, join a build."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.learn.matrix import Matrix
from treegen.learn.task import ColumnChooser
from treegen.model.model import Model
from treegen.model.options import Options, is_avr
from treegen.windows.feature_costs import Prices
from treegen.windows.lengths import lengths
lazy from treegen.learn.selection.features import worth_reading
lazy from treegen.windows.costs import flash_of
lazy from treegen.windows.cutting import require_rate
lazy from treegen.windows.gaps import columns_to_spare
lazy from treegen.windows.prices import prices_of
lazy from treegen.windows.training import require_a_window_of_each_class

# Of --max-flash. One tree has about two tests for each feature, and several trees have dozens.
_FOR_FEATURES, _BESIDE_TREES = 0.75, 0.45
_CHEAPER_TRIES = 3  # each is a whole training, and few features are cheaper than the third
_SCARCITIES = [2 ** (n / 2) for n in range(20)]  # at the last, 50 bytes must save a third of all


class Windowing(NamedTuple):
    """One way to cut a log into windows."""

    length: int
    without: frozenset[int]  # columns that are not offered, since their gaps would cost windows


def windowings(data: Dataset, options: Options, old: Model | None) -> list[Windowing]:
    """Those to try, the quickest to answer first."""
    return [
        Windowing(length, without)
        for length in lengths_to_try(data, options, old)
        for without in columns_to_spare(data, length)
    ]


def require_windows(data: Dataset, options: Options, old: Model | None) -> None:
    """Every class must have a whole window. A fold, which has only some rows, may lack one."""
    if options.rate is not None:
        require_rate(data.periods, options.rate)
    for length in lengths_to_try(data, options, old):
        require_a_window_of_each_class(data, length, columns_to_spare(data, length)[0])


def lengths_to_try(data: Dataset, options: Options, old: Model | None) -> list[int]:
    if options.window is None:
        return []
    if isinstance(options.window, int):
        return [options.window]
    if old and old.window and old.options.window == options.window:
        return [old.window.length]  # firmware has been timed to it
    return lengths(data)


def column_chooser(
    data: Dataset, matrix: Matrix, blank: Model, too_dear: frozenset[int] = frozenset()
) -> ColumnChooser:
    options = blank.options
    if (prices := prices_of(data, options)) is None:
        return lambda rows, kept: matrix
    stated = {at for rule in blank.stated for at in rule.columns}
    if data.window and options.max_flash is not None:
        prices = _within_flash(data, matrix, options, stated, too_dear)
    chosen: dict[tuple[bytes, frozenset[int]], Matrix] = {}

    def choose(rows: Ints, kept: Collection[int]) -> Matrix:
        """One tree and the forests ask for the same rows, and the choice is most of their time."""
        read = frozenset({*kept, *stated})
        if (key := (rows.tobytes(), read)) not in chosen:
            chosen[key] = worth_reading(matrix, options, rows, prices, read)
        return chosen[key]

    return choose


def cheaper_choosers(
    failed: ColumnChooser, data: Dataset, matrix: Matrix, blank: Model
) -> Iterator[ColumnChooser]:
    """Each may only read features that take less flash than the dearest that the last one read."""
    if data.window is None:
        return
    features, on_avr = data.window.features, is_avr(blank.options.mcu or "")
    flash = {
        at: flash_of([features[column.name].reading.step], on_avr)
        for at, column, _ in matrix.features
        if column.name in features
    }
    for _ in range(_CHEAPER_TRIES):
        dearest = max(flash.get(each.at, 0) for each in failed(matrix.rows, ()).features)
        too_dear = frozenset(at for at in flash if flash[at] >= dearest)
        yield (failed := column_chooser(data, matrix, blank, too_dear))


def _within_flash(
    data: Dataset, matrix: Matrix, options: Options, stated: set[int], too_dear: frozenset[int]
) -> Prices:
    """Raises the price of flash until the features that pay leave room for the tests."""
    assert data.window is not None
    features, on_avr = data.window.features, is_avr(options.mcu or "")
    room = (options.max_flash or 0) * (_FOR_FEATURES if options.trees == 1 else _BESIDE_TREES)
    offers: list[Prices] = []
    for scarcity in _SCARCITIES:
        prices = prices_of(data, options, scarcity, on_avr, too_dear)
        assert prices is not None
        chosen = worth_reading(matrix, options, matrix.rows, prices, stated)
        if offers and chosen.levels.min() == chosen.levels.max():  # nothing pays at this price
            break
        offers.append(prices)
        names = (feature.column.name for feature in chosen.features)
        if flash_of((features[n].reading.step for n in names if n in features), on_avr) <= room:
            break
    return offers[-1]
