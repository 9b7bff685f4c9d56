"""The criterion for a test that no other test will follow."""

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.split.entropy import InformationGain

_BITS_PER_MISTAKE = 8  # so that mistakes decide, and the gain only parts near ties


class MistakesSaved(InformationGain):
    """Information gain favours a test that later ones can build on. This asks what it saves now."""

    def _impurity(self, counts: Ints, nodes: Ints) -> Floats:
        weighted = counts if self._weights is None else counts * self._weights[:, nodes]
        mistakes = weighted.sum(0) - weighted.max(0)
        return np.asarray(super()._impurity(counts, nodes) + _BITS_PER_MISTAKE * mistakes)
