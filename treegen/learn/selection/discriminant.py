"""Chooses features together, by how well they part the closest classes.

A greedy tree judges each feature on the few rows of one node, and so chooses by luck. Here each is
judged on all rows, by what it adds to the Mahalanobis distances between the classes' means.
"""

import numpy as np

from treegen.arrays import Bools, Floats
from treegen.learn.matrix import Matrix
from treegen.learn.selection.code_parts import CodeParts

_SHRINKAGE = 0.2  # of the correlations between features, which few recordings overstate
_FLOOR = 0.01  # of a feature's whole variance, added to that within the classes
_NEAR = 8  # the squared distance at which a pair of classes counts half as much as at 0
_MOST_PAIRS = 100  # the closest are scored, so that time does not grow with the classes squared


def by_discriminant(
    sample: Matrix, parts: CodeParts, allowed: Bools, kept: Bools, most: int
) -> Bools:
    """Adds to the kept features those that gain most for their price, while they fit."""
    is_number = np.array([feature.column.is_number for feature in sample.features])
    chosen = kept | (allowed & ~is_number)
    discriminant = _Discriminant(sample)
    for feature in np.flatnonzero(chosen & is_number).tolist():
        discriminant.add(feature)
    while chosen.sum() < most:
        candidates = np.flatnonzero(allowed & ~chosen & parts.fitting(chosen))
        # A feature also needs tests, whatever its own price, so that counts only by its root.
        worth = (discriminant.gains() / np.sqrt(parts.further_prices(chosen).clip(1e-9)))[
            candidates
        ]
        if not worth.any():
            break
        best = int(candidates[(worth / worth.max()).round(6).argmax()])
        chosen[best] = True
        discriminant.add(best)
    return chosen


class _Discriminant:
    """Holds what is left of each feature once the added ones have explained what they can.

    Adding a feature is one step of a Cholesky decomposition of the covariance within the classes.
    """

    def __init__(self, sample: Matrix) -> None:
        values = _standardised(sample)
        counts = sample.counts(sample.rows)
        starts, counts = sample.class_starts[:-1][counts > 0], counts[counts > 0]
        means = np.add.reduceat(values, starts, axis=1) / counts
        within = values - means.repeat(counts, axis=1)
        deviations = np.sqrt((within * within).mean(1, keepdims=True) + _FLOOR)
        self._within = within / deviations
        self._means = (means / deviations).T  # by class and feature
        self._variances = np.ones(len(values))
        self._factors: list[Floats] = []
        self._firsts, self._seconds = np.triu_indices(len(counts), 1)
        self._distances = np.zeros(len(self._firsts))  # squared, by pair of classes

    def gains(self) -> Floats:
        pairs = self._distances.argsort(kind="stable")[:_MOST_PAIRS]
        before = self._distances[pairs, None] + _NEAR
        apart = self._means[self._firsts[pairs]] - self._means[self._seconds[pairs]]
        return np.asarray((1 / before - 1 / (before + apart * apart / self._variances)).sum(0))

    def add(self, feature: int) -> None:
        deviation = np.sqrt(self._variances[feature])
        means = self._means[:, feature] / deviation
        self._distances += (means[self._firsts] - means[self._seconds]) ** 2
        shared = self._within @ self._within[feature] * (1 - _SHRINKAGE) / self._within.shape[1]
        for earlier in self._factors:
            shared -= earlier * earlier[feature]
        factor = shared / deviation
        self._factors.append(factor)
        self._means = self._means - np.outer(means, factor)
        self._variances = np.maximum(self._variances - factor * factor, _SHRINKAGE)


def _standardised(sample: Matrix) -> Floats:
    """By feature and row, each with a variance of 1, or 0 if it is constant."""
    features = zip(sample.features, sample.levels, strict=True)
    values = np.array([feature.keys.take(levels) for feature, levels in features], float)
    values -= values.mean(1, keepdims=True)
    return np.asarray(values / np.maximum(values.std(1, keepdims=True), 1e-9))
