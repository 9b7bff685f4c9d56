"""Prices the features of a training set, and selects those that are worth their price."""

from collections.abc import Collection
from functools import cached_property

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.learn.matrix import Matrix
from treegen.learn.selection.features import FeatureChoice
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
        self._too_large = too_large
        # The search for a price that fits --max-flash has selected on the same rows already.
        self._choices: dict[bytes, FeatureChoice] = {}

    def selected(self, rows: Ints, kept: Collection[int]) -> Matrix:
        return self._choice(rows).for_one_tree(self._prices, {*kept, *self._stated})

    def for_forest(self, rows: Ints, kept: Collection[int]) -> Matrix:
        options = self._options
        on_avr = options.max_flash is not None and is_avr(options.mcu or "")
        prices = prices_of(self._data, options, on_avr=on_avr, for_forest=True)
        if options.max_flash is not None:
            fixed = estimated_flash(self._data, (), options)
            prices = prices._replace(most_flash=_SHARE_WITH_SEVERAL * (options.max_flash - fixed))
        return self._choice(rows).for_forest(prices, {*kept, *self._stated})

    def _choice(self, rows: Ints) -> FeatureChoice:
        if (key := rows.tobytes()) not in self._choices:
            self._choices[key] = FeatureChoice(self._data, self._matrix, self._options, rows)
        return self._choices[key]

    @cached_property
    def _prices(self) -> Prices:
        """Under --max-flash, flash gets dearer until the features leave room for the tests."""
        data, options = self._data, self._options
        if data.window is None or options.max_flash is None:
            return prices_of(data, options)
        tried: list[Prices] = []
        for factor in _FLASH_FACTORS:
            prices = prices_of(data, options, factor, is_avr(options.mcu or ""), self._too_large)
            chosen = self._choice(self._matrix.rows).for_one_tree(prices, self._stated)
            if tried and chosen.levels.min() == chosen.levels.max():  # nothing pays at this price
                break
            tried.append(prices)
            flash = estimated_flash(data, chosen.feature_of, options)
            if flash <= _SHARE_WITH_ONE_TREE * options.max_flash:
                break
        return tried[-1]


def estimated_flash(data: Dataset, columns: Collection[int], options: Options) -> float:
    """The bytes of the code that computes these features of a window."""
    assert data.window is not None
    features = (data.window.features.get(data.schema.columns[at].name) for at in columns)
    steps = (feature.quantity.step for feature in features if feature)
    open_windows = data.window.open_at_once(options.stride_for(data.window.length))
    return flash_of(steps, is_avr(options.mcu or ""), open_windows)
