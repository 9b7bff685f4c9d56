"""Names for the kinds of NumPy array that treegen passes around."""

from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.float64]
type Bools = NDArray[np.bool_]
