"""Reliable classification from the class counts around a query."""

import numpy as np

from credal._core.arrays import least_of_the_others
from credal._core.types import Floats
from credal.learn._reliable.base import PairwiseClassifier
from credal.likelihood._plausibility import count_logs


class CountingClassifier(PairwiseClassifier):
    """A reliable classifier whose `_queries` are (N, K) counts: binomial within each pair."""

    def _pair_logs(self, queries: Floats) -> Floats:
        n_rows, n_classes = queries.shape
        first, second = np.triu_indices(n_classes, 1)
        pairs = count_logs(np.stack([queries[:, first], queries[:, second]], axis=-1))
        logs = np.zeros((n_rows, n_classes, n_classes))
        logs[:, first, second], logs[:, second, first] = pairs[..., 0], pairs[..., 1]
        return logs

    def _class_logs(self, queries: Floats) -> Floats:
        # Plausibility falls as the rival's count grows, so only the greatest rival matters.
        return count_logs(np.stack([queries, -least_of_the_others(-queries)], axis=-1))[..., 0]
