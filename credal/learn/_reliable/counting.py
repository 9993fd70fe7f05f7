"""Reliable classification from the class counts around a query."""

import numpy as np

from credal import _solvers
from credal._core.arrays import frozen
from credal._core.errors import SolverError
from credal._core.threads import map_blocks
from credal._core.types import Floats
from credal.learn._reliable.base import PairwiseClassifier


class CountingClassifier(PairwiseClassifier):
    """A reliable classifier whose `_queries` are (N, K) counts: binomial within each pair."""

    def _pair_logs(self, queries: Floats) -> Floats:
        n_rows, n_classes = queries.shape
        first, second = np.triu_indices(n_classes, 1)
        pairs = _count_logs(queries[:, first], queries[:, second])
        logs = np.zeros((n_rows, n_classes, n_classes))
        logs[:, first, second], logs[:, second, first] = pairs[..., 0], pairs[..., 1]
        return logs

    def _class_logs(self, queries: Floats) -> Floats:
        # Plausibility falls as the rival's count grows, so only the greatest rival matters.
        top = np.partition(queries, -2, axis=1)
        second, first = top[:, -2:-1], top[:, -1:]
        return _count_logs(queries, np.where(queries == first, second, first))[..., 0]


def _count_logs(own: Floats, other: Floats) -> Floats:
    """Return the log plausibilities of both sides, along a new last axis."""
    pairs = np.stack([own.ravel(), other.ravel()], axis=1)

    def block(rows: slice) -> Floats:
        return _solvers.counts.log_plausibilities(frozen(pairs[rows]))

    logs = map_blocks(block, len(pairs), cost=200)
    if (failed := np.isnan(logs).any(axis=1)).any():
        raise SolverError(f"the plausibility of the counts {pairs[failed][0]} did not converge")
    return logs.reshape(*own.shape, 2)
