"""The results that several packages return."""

from typing import Any, NamedTuple, TypeAlias

from credal._core.types import Floats

# A float for a single set and an array for a batch. A union would make every caller narrow it.
Value: TypeAlias = Any


class Uncertainty(NamedTuple):
    """Uncertainty, split into noise and ignorance.

    Attributes
    ----------
    total : float or ndarray
        The sum of the two parts.
    aleatoric : float or ndarray
        Noise: the part that more data would not remove.
    epistemic : float or ndarray
        Ignorance: the part that it would.

    Examples
    --------
    >>> import credal as cr
    >>> cr.measures.decompose(cr.ProbabilityIntervals.vacuous(["heads", "tails"]))
    Uncertainty(total=1.0, aleatoric=0.0, epistemic=1.0)
    """

    total: Value
    aleatoric: Value
    epistemic: Value


class Bracket(NamedTuple):
    """Certified bounds on a minimum.

    Attributes
    ----------
    low, high : float or ndarray
        The minimum lies between these. They are equal where it is known.
    witness : ndarray
        A member of the set at which the value is `high`.

    Examples
    --------
    >>> import credal as cr
    >>> cr.measures.lower_entropy_bracket(cr.ConvexHull([[0.5, 0.5], [1, 0]]))
    Bracket(low=0.0, high=0.0, witness=array([1., 0.]))
    """

    low: Value
    high: Value
    witness: Floats
