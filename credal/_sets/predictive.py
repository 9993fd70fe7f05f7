"""What a credal set of weights on hypotheses predicts."""

from typing import Any

from credal._core.arrays import frozen
from credal._core.outcomes import Outcomes
from credal._core.types import Floats
from credal._sets.base import CredalSet


class PredictiveSet(CredalSet):
    """The mixtures of M distributions (n, M, K) whose weights are a member of one set."""

    _rows = ("_components",)

    def __init__(self, weights: CredalSet, components: Floats, space: Outcomes) -> None:
        super().__init__(space, components.shape[:-2])
        self._weights = weights
        self._components = frozen(components.reshape(self._n, *components.shape[-2:]))

    def _fields(self) -> dict[str, Any]:
        return {"posterior": f"{type(self._weights).__name__}(...)"}

    def _cost(self) -> int:
        return self._weights._cost() + self._weights._k * self._k

    def _minimizers(self, gambles: Floats) -> Floats:
        pulled = gambles @ self._components.mT
        weights = self._weights._minimize(pulled.reshape(-1, self._weights._k))
        return weights.reshape(pulled.shape) @ self._components

    def _generators(self, limit: int) -> Floats:
        return self._weights._generators(limit) @ self._components[0]
