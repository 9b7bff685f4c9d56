"""Many nodes' rows laid end to end, so that one NumPy call serves them all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints


class NodeRows(NamedTuple):
    """Rows to split, grouped by class."""

    rows: Ints
    counts: Ints
    weights: Floats | None = None  # of one row of each class

    def thinned(self, most: int) -> NodeRows:
        """At most `most` evenly spaced rows of each class, weighted to stand for the rest."""
        if self.counts.max() <= most:
            return self
        classes = np.split(self.rows, self.counts.cumsum()[:-1])
        parts = [rows[:: len(rows) // most + 1] for rows in classes]
        counts = np.array([len(part) for part in parts])
        weights = self.counts / np.maximum(counts, 1)
        if self.weights is not None:
            weights *= self.weights
        return NodeRows(np.concatenate(parts), counts, weights)


class Batch:
    """Each job numbers its own classes from the commonest, so absent ones cost nothing."""

    def __init__(self, jobs: Sequence[NodeRows]) -> None:
        counts = np.array([job.counts for job in jobs])
        self.size = len(jobs)
        self.rows = np.concatenate([job.rows for job in jobs]).astype(np.intp)
        self.lengths = counts.sum(1)
        self.starts = self.lengths.cumsum() - self.lengths
        self.most = int(self.lengths.max())
        self.classes = int(np.count_nonzero(counts, axis=1).max())
        commonest = np.argsort(-counts, axis=1, kind="stable")
        each_job = np.arange(self.size)[:, None]
        # For each row, its class and job as one number.
        self.slots = np.repeat(
            (commonest.argsort(1) * self.size + each_job).ravel(), counts.ravel()
        )
        kept = commonest[:, : self.classes]
        self.totals: Ints = counts[each_job, kept].T
        self.weights: Floats | None = None
        if any(job.weights is not None for job in jobs):
            ones = np.ones(counts.shape[1])
            weights = np.array([ones if job.weights is None else job.weights for job in jobs])
            self.weights = weights[each_job, kept].T

    def histogram(self, bins: Ints, width: int) -> Ints:
        """Counts by class, job, feature and bin, from each feature's bin for each row."""
        features = len(bins)
        cells = bins + self.slots * (features * width)
        cells += np.arange(0, features * width, width)[:, None]
        counts = np.bincount(cells.ravel(), minlength=self.classes * self.size * features * width)
        return counts.reshape(self.classes, self.size, features, width)
