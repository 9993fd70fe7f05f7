"""Signed masses on events."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from credal._core.errors import InputError
from credal._core.outcomes import Outcomes
from credal._core.tolerances import EPS, ROUNDING
from credal._core.types import Floats
from credal._core.validation import as_number
from credal._sets.printing import describe, listing


class MobiusMasses:
    """Masses on events that sum to one. They may be negative, so this is not a credal set.

    ``masses[event]`` is the mass of an event, and 0 if it has none.

    Parameters
    ----------
    masses : mapping
        From each event to its mass.
    outcomes : sequence
        The labels of the outcomes.

    Examples
    --------
    >>> import credal as cr
    >>> masses = cr.MobiusMasses({"a": 0.25, ("a", "b"): 0.75}, outcomes=["a", "b"])
    >>> masses["a"], masses["b"], masses[{"a", "b"}]
    (0.25, 0.0, 0.75)
    """

    # Indexing is by event, so Python must not fall back on it to iterate.
    __iter__ = None

    def __init__(self, masses: Mapping[Any, float], *, outcomes: Any) -> None:
        if not isinstance(masses, Mapping):
            raise InputError(f"masses must map events to numbers, but is a {type(masses).__name__}")
        self._space = Outcomes(outcomes)
        given: dict[int, float] = {}
        for event, mass in masses.items():
            if (bits := self._bits(event)) in given:
                raise InputError(f"masses names the event {event!r} twice")
            given[bits] = as_number(mass, f"masses[{event!r}]")
        total = sum(given.values())
        if abs(total - 1) > ROUNDING:
            raise InputError(f"masses must sum to 1, but sum to {total:.10g}")
        self._masses = {bits: given[bits] / total for bits in sorted(given) if given[bits]}

    @classmethod
    def _from_capacity(cls, capacity: Floats, space: Outcomes) -> Self:
        """Invert a capacity that is indexed by bit mask."""
        masses = capacity.copy()
        for k in range(len(space)):
            halves = masses.reshape(-1, 2, 2**k)
            halves[:, 1] -= halves[:, 0]
        # The mass of A is a sum of 2^|A| rounded terms, and one smaller than their noise is zero.
        noise = 8 * EPS * 2 ** (np.bitwise_count(np.arange(len(masses))) / 2.0)
        focal = np.flatnonzero(np.abs(masses) > noise)
        result = cls.__new__(cls)
        result._space = space
        result._masses = dict(zip(focal.tolist(), masses[focal].tolist(), strict=True))
        return result

    @property
    def outcomes(self) -> tuple[Any, ...]:
        """The labels of the outcomes."""
        return self._space.labels

    def __getitem__(self, event: Any) -> float:
        return self._masses.get(self._bits(event), 0.0)

    def items(self) -> list[tuple[frozenset[Any], float]]:
        """Return each event whose mass is not zero, with that mass.

        Returns
        -------
        list of (frozenset, float)

        Examples
        --------
        >>> import credal as cr
        >>> cr.ProbabilityIntervals([0.25, 0], [1, 0.75]).mobius().items()
        [(frozenset({0}), 0.25), (frozenset({0, 1}), 0.75)]
        """
        return [(frozenset(self._event(bits)), mass) for bits, mass in self._masses.items()]

    def __repr__(self) -> str:
        pairs = (f"{self._event(bits)}: {mass:.4g}" for bits, mass in self._masses.items())
        return describe("MobiusMasses", (), self._space, {"masses": f"{{{listing(pairs)}}}"})

    def _bits(self, event: Any) -> int:
        return sum(1 << k for k in np.flatnonzero(self._space.mask(event)).tolist())

    def _event(self, bits: int) -> tuple[Any, ...]:
        return tuple(label for k, label in enumerate(self.outcomes) if bits >> k & 1)
