"""Chooses the features of a forest whose RAM is limited, by boosting on all of them first.

One quick tree would fill the RAM with features that suit its own first tests. Boosting also finds
those that correct the mistakes which the others leave.
"""

import numpy as np

from treegen.arrays import Bools
from treegen.learn.boosting.ensemble import STANDARD, Ensemble
from treegen.learn.matrix import Matrix
from treegen.learn.selection.code_parts import CodeParts
from treegen.model.options import Options
from treegen.model.tree import Split, walk

_TESTS = 150  # about as many as a forest in 4 KB has
_PRESET = STANDARD._replace(leaves=4)  # small trees, so that there are many of them
_HALVED_AFTER = 3  # trees; the later ones correct less, and more of that is noise
_MOST_FEATURES = 40  # a forest of that size has few tests for any further one
_RAM_OF_ANY = 32  # bytes; added to each feature's RAM, since one that needs none still takes flash


def by_boosting(
    sample: Matrix, options: Options, parts: CodeParts, allowed: Bools, kept: Bools
) -> Bools:
    """Adds to the kept features those that are used most for their RAM, while they fit."""
    chosen, uses = kept.copy(), np.zeros(len(kept))
    if not allowed.any():
        return chosen
    offered = sample.only([sample.features[number].at for number in np.flatnonzero(allowed)])
    ensemble = Ensemble(offered, options, offered.rows, _PRESET)
    ensemble.grow(_TESTS)
    for number, root in enumerate(ensemble.roots()):
        for node, depth in walk(root):
            if isinstance(node, Split):  # a test near a root parts more of the rows
                uses[sample.feature_of[node.column]] += 1 / (_HALVED_AFTER + number) / (1 + depth)
    while chosen.sum() < _MOST_FEATURES:
        is_candidate = parts.fitting(chosen) & ~chosen
        worth = is_candidate * uses / (parts.further_rams(chosen) + _RAM_OF_ANY)
        if not worth.any():
            break
        chosen[worth.argmax()] = True
    return chosen
