"""The criterion for a split at the depth limit, which no other split will follow."""

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.split.entropy import InformationGain

_BITS_PER_MISTAKE = 8  # so that mistakes decide, and the gain only parts near ties


class MistakesSaved(InformationGain):
    """Counts the mistakes that a split saves. Information gain favours one to build on."""

    def _impurity(self, counts: Ints, nodes: Ints) -> Floats:
        weighted = counts if self._weights is None else counts * self._weights[:, nodes]
        mistakes = weighted.sum(0) - weighted.max(0)
        return np.asarray(super()._impurity(counts, nodes) + _BITS_PER_MISTAKE * mistakes)
