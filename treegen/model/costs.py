"""What each mistake costs under --cost and --balanced."""

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.model.option_values import class_pair
from treegen.model.options import Options
from treegen.model.schema import Column


def cost_matrix(label: Column, options: Options, counts: Ints) -> Floats:
    """The costs by true class, then by answer. `counts` are the rows of each class."""
    costs = 1 - np.eye(len(counts))
    for given in options.cost:
        costs[class_pair(label, given.mistake, "--cost")] = given.cost
    if options.balanced:
        costs /= np.maximum(counts, 1)[:, None]
    return costs
