"""Prices the features of a training set, and selects those that are worth their price."""

from collections.abc import Collection

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.learn.matrix import Matrix
from treegen.learn.selection.features import is_by_boosting, worth_reading
from treegen.model.model import Model
from treegen.model.options import Options, is_avr
from treegen.windows.costs import flash_of
from treegen.windows.feature_costs import Prices
from treegen.windows.prices import prices_of

# The share of --max-flash that features may take. One tree has about two tests for each feature,
# and several trees have dozens.
_SHARE_WITH_ONE_TREE, _SHARE_WITH_SEVERAL = 0.75, 0.45
# Factors on the price of flash. At the last, 50 bytes must save a third of all rows.
_FLASH_FACTORS = [2 ** (n / 2) for n in range(20)]


class FeatureSelector:
    def __init__(
        self, data: Dataset, matrix: Matrix, blank: Model, too_large: frozenset[int]
    ) -> None:
        """`too_large` holds features that must not be selected."""
        self._data, self._matrix, self._options = data, matrix, blank.options
        self._stated = {at for rule in blank.stated for at in rule.columns}
        # One tree and the forests ask about the same rows, and selecting is most of their time.
        self._selected: dict[tuple[bytes, frozenset[int]], Matrix] = {}
        if data.window is None or self._options.max_flash is None:
            self._prices = prices_of(data, self._options)
        elif is_by_boosting(self._options):
            self._prices = self._prices_with_flash_limit(self._options.max_flash, too_large)
        else:
            self._prices = self._prices_within_flash(too_large)

    def selected(self, rows: Ints, kept: Collection[int]) -> Matrix:
        if not (self._prices.parts or self._prices.surcharges):
            return self._matrix
        read = frozenset({*kept, *self._stated})
        if is_by_boosting(
            self._options
        ):  # too slow to repeat for the folds that only choose a size
            rows = self._matrix.rows
        if (key := (rows.tobytes(), read)) not in self._selected:
            self._selected[key] = worth_reading(
                self._matrix, self._options, rows, self._prices, read
            )
        return self._selected[key]

    def _prices_with_flash_limit(self, budget: int, too_large: frozenset[int]) -> Prices:
        on_avr = is_avr(self._options.mcu or "")
        prices = prices_of(self._data, self._options, on_avr=on_avr, too_large=too_large)
        fixed = estimated_flash(self._data, (), self._options)
        return prices._replace(most_flash=_SHARE_WITH_SEVERAL * (budget - fixed))

    def _prices_within_flash(self, too_large: frozenset[int]) -> Prices:
        """Raises the price of flash until the selected features leave room for the tests."""
        matrix, options = self._matrix, self._options
        share = _SHARE_WITH_ONE_TREE if options.trees == 1 else _SHARE_WITH_SEVERAL
        on_avr = is_avr(options.mcu or "")
        tried: list[Prices] = []
        for factor in _FLASH_FACTORS:
            prices = prices_of(self._data, options, factor, on_avr, too_large)
            chosen = worth_reading(matrix, options, matrix.rows, prices, self._stated)
            if tried and chosen.levels.min() == chosen.levels.max():  # nothing pays at this price
                break
            tried.append(prices)
            flash = estimated_flash(self._data, chosen.feature_of, options)
            if flash <= share * (options.max_flash or 0):
                break
        return tried[-1]


def estimated_flash(data: Dataset, columns: Collection[int], options: Options) -> float:
    """The bytes of the code that computes these features of a window."""
    assert data.window is not None
    features = (data.window.features.get(data.schema.columns[at].name) for at in columns)
    steps = (feature.quantity.step for feature in features if feature)
    open_windows = data.window.open_at_once(options.stride_for(data.window.length))
    return flash_of(steps, is_avr(options.mcu or ""), open_windows)
