"""Many nodes' rows laid end to end, so that one NumPy call serves them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints


class NodeRows(NamedTuple):
    """Rows to split, grouped by class."""

    rows: Ints
    counts: Ints
    weights: Floats | None = None  # the weight of one row of each class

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
    """`places` renumbers each node's classes, to below `classes` for those that have rows."""

    def __init__(self, nodes: Sequence[NodeRows], places: Ints, classes: int) -> None:
        counts = np.array([node.counts for node in nodes])
        self.size, self.classes = len(nodes), classes
        self.rows = np.concatenate([node.rows for node in nodes]).astype(np.intp)
        self.lengths = counts.sum(1)
        self.starts = self.lengths.cumsum() - self.lengths
        self.each_node = np.arange(self.size)[:, None, None]  # along a histogram's axis of nodes
        # For each row, its class and node as one number: an index into an array of both.
        slots = places * self.size + np.arange(self.size)[:, None]
        self.slots = np.repeat(slots.ravel(), counts.ravel())

    def histogram(self, bins: Ints, width: int) -> Ints:
        """Counts by class, node, feature and bin, from each feature's bin for each row."""
        features = len(bins)
        cells = bins + self.slots * (features * width)
        cells += np.arange(0, features * width, width)[:, None]
        counts = np.bincount(cells.ravel(), minlength=self.classes * self.size * features * width)
        return counts.reshape(self.classes, self.size, features, width)
