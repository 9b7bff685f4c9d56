"""Adds up what features cost, where they share parts of a window's code."""

import numpy as np

from treegen.arrays import Bools, Floats
from treegen.learn.matrix import Matrix
from treegen.windows.feature_costs import Prices


class CodeParts:
    """A set of features is a mask over those of the matrix."""

    def __init__(self, matrix: Matrix, prices: Prices) -> None:
        # Each use of a part, as the part's number and the feature's.
        users = [[matrix.feature_of[at] for at in part.columns] for part in prices.parts]
        self._parts = np.repeat(np.arange(len(users)), np.array(list(map(len, users)), int))
        self._users = np.array([number for some in users for number in some], int)
        self._prices = np.array([part.price for part in prices.parts])
        self._rams = np.array([part.ram for part in prices.parts], float)
        self._flashes = np.array([part.flash for part in prices.parts])
        self._limits = [(self._rams, prices.most_ram), (self._flashes, prices.most_flash)]

    def price(self, owned: Bools) -> float:
        return self._paid(self._prices, owned)

    def further_prices(self, owned: Bools) -> Floats:
        """What each feature would add to the price of the owned ones."""
        return self._further(self._prices, owned)

    def further_rams(self, owned: Bools) -> Floats:
        return self._further(self._rams, owned)

    def fitting(self, owned: Bools) -> Bools:
        """The features for which the owned ones leave enough RAM and flash."""
        fits = np.ones(len(owned), bool)
        for amounts, most in self._limits:
            if np.isfinite(most):
                fits &= self._further(amounts, owned) <= max(most - self._paid(amounts, owned), 0)
        return fits

    def _paid(self, amounts: Floats, owned: Bools) -> float:
        return float(amounts.sum() - self._unpaid(amounts, owned).sum())

    def _further(self, amounts: Floats, owned: Bools) -> Floats:
        unpaid = self._unpaid(amounts, owned)
        return np.asarray(np.bincount(self._users, unpaid[self._parts], len(owned)), float)

    def _unpaid(self, amounts: Floats, owned: Bools) -> Floats:
        """The amount of each part, or 0 if an owned feature uses it."""
        unpaid: Floats = amounts.copy()
        unpaid[self._parts[owned[self._users]]] = 0
        return unpaid
