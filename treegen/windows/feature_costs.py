"""What it costs a tree to read a column: the share of the rows whose mistakes it must save."""

import math
from typing import NamedTuple


class FeatureCost(NamedTuple):
    """It is paid once, for reading any of these columns."""

    columns: frozenset[int]
    price: float
    ram: int = 0  # bytes of a window's state
    flash: float = 0


class Prices(NamedTuple):
    parts: list[FeatureCost]  # of a window's code, such as a sum that several features share
    surcharges: list[FeatureCost]  # for a costly sensor, or for depending on a sensor's offset
    test: float  # of each test in the tree
    most_ram: float = math.inf  # that the parts may take together
    most_flash: float = math.inf
