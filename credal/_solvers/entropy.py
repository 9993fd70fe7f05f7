"""Shannon entropy, in nats."""

import math

import numpy as np

from credal._core.types import Floats
from credal._solvers.jit import inlined, kernel


@inlined
def entropy_term(p: float) -> float:
    """Return -p log p, which is 0 at 0."""
    return -p * math.log(p) if 0.0 < p < 1.0 else 0.0


@inlined
def entropy(p: Floats) -> float:
    """Return the entropy of one distribution."""
    total = 0.0
    for k in range(len(p)):
        total += entropy_term(p[k])
    return total


@kernel
def entropies(distributions: Floats) -> Floats:
    """Return the entropy of each row."""
    result = np.empty(len(distributions))
    for row in range(len(distributions)):
        result[row] = entropy(distributions[row])
    return result
