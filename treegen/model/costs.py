"""What each mistake costs under --cost and --balanced."""

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.model.option_values import class_pair
from treegen.model.options import Options
from treegen.model.schema import Column

# The trigger can withhold a false alarm that lasts one window, but nothing restores a window that
# was missed. Without this weight, a hard and rare event may get a tree that never answers it.
_MISSED_EVENT = 2


def cost_matrix(label: Column, options: Options, counts: Ints) -> Floats:
    """The costs by true class, then by answer. `counts` are the rows of each class."""
    costs = 1 - np.eye(len(counts))
    for given in options.cost:
        costs[class_pair(label, given.mistake, "--cost")] = given.cost
    if options.balanced:
        costs /= np.maximum(counts, 1)[:, None]
    return costs


def costs_for_events(label: Column, options: Options, counts: Ints, background: int) -> Floats:
    """The costs by which the trees of a model of events learn from its windows."""
    costs = cost_matrix(label, options, counts)
    misses, false_alarms = costs[:, background], costs[background]
    # However dear a miss is, the events must not outweigh the background. The trees would then give
    # an event nearly always, the trigger's pause would never end, and nothing would be caught.
    windows = max(counts[background], _MISSED_EVENT * (counts.sum() - counts[background]))
    if missing_all := counts @ misses:
        misses = misses * min(_MISSED_EVENT, windows * false_alarms.max() / missing_all)
    # To take one event for another is both a miss and a false alarm.
    factors = cost_matrix(label, options, np.ones(len(counts), int))
    factors[background] = factors[:, background] = 1
    return np.asarray(factors * (misses[:, None] + false_alarms))
