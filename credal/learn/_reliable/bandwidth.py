"""The default width of a Parzen window."""

import math

import numpy as np
from sklearn.neighbors import NearestNeighbors

from credal._core.arrays import chunks
from credal._core.errors import InputError
from credal._core.types import Floats


def auto_bandwidth(X: Floats, weights: Floats) -> float:
    """Return the median distance to the ceil(sqrt(n))-th neighbour, over sqrt(2).

    The positive weights count as repeated rows, and n is their sum. A row with too few neighbours
    takes its farthest. Where repeats make the median 0, each row takes the nearest that differs.
    """
    points, group = np.unique(X - np.median(X, axis=0), axis=0, return_inverse=True)
    if len(points) == 1:
        raise InputError(
            "bandwidth='auto' needs two rows that differ, but all are equal. Pass a number"
        )
    weights = np.bincount(group.ravel(), weights).astype(float)
    unit = np.abs(points).max()  # keeps squared distances from overflow and underflow
    points /= unit
    slack = 1 - 1e-12  # so that rounding in a sum of weights moves no rank
    rank = math.ceil(math.sqrt(weights.sum()) * slack)
    enough = int(np.searchsorted(np.cumsum(np.sort(weights)), rank + 1)) + 1
    search = NearestNeighbors(n_neighbors=min(max(enough, 2), len(points))).fit(points)
    reach, nearest = np.empty((2, len(points)))
    for rows in chunks(len(points), search.n_neighbors):
        distances, neighbors = search.kneighbors(points[rows])
        distances[:, 0] = 0  # the point itself, whose repeats are its first neighbours
        seen = np.cumsum(weights[neighbors], axis=1) - np.minimum(weights[rows, None], 1)
        position = (seen[:, :-1] < rank * slack).sum(axis=1)
        reach[rows], nearest[rows] = distances[np.arange(len(position)), position], distances[:, 1]
    distance = _median(reach, weights) or _median(nearest, weights)
    if distance == 0:
        raise InputError("bandwidth='auto' finds most rows equal to within rounding. Pass a number")
    return float(unit * distance / math.sqrt(2))


def _median(values: Floats, weights: Floats) -> float:
    """Return what `numpy.median` would if each value were repeated by its weight."""
    halves = [0.5 - 1e-12, 0.5 + 1e-12]
    return float(np.quantile(values, halves, weights=weights, method="inverted_cdf").mean())
