"""What a split criterion must provide. The class is the first axis of all counts."""

from typing import Protocol

from treegen.arrays import Floats, Ints
from treegen.learn.split.batch import Batch


class Criterion(Protocol):
    """Scores the two-way splits of one batch of nodes."""

    batch: Batch

    def gains(self, left: Ints, nodes: Ints) -> Floats:
        """In bits, or minus infinity for a split that is not allowed.

        `left` counts the rows that each split sends left, and `nodes` says whose split it is.
        """

    def sort_keys(self, counts: Ints) -> Floats:
        """From a histogram of categories, a few ways to sort the values before one cut."""
