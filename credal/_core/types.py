"""Names for the kinds of array that the annotations use."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

# The linear primitive of one credal set: for gambles (G, K), members (G, K) that minimise them.
Minimize: TypeAlias = Callable[[Floats], Floats]
