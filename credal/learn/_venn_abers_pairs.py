"""The isotonic regression at one added point, for every place and label that it could have.

References
----------
Vovk et al. (2015), Large-scale probabilistic predictors.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import isotonic_regression

from credal._core.arrays import frozen
from credal._core.types import Floats, Ints, Mask
from credal._solvers.jit import inlined, kernel


def tables(
    scores: Floats, positive: Mask, slack_of: Callable[[Floats], Floats]
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return m knots, the m + 1 values that each end of a pair can take, and the knots' reaches.

    The knots are the scores that differ by more than rounding. One ties with all in its reach.

    A query's pair is the isotonic regression at its score, after adding it to the rows as a
    negative and as a positive. An added positive always pools with the next score at or above it,
    and a negative with the next at or below, so one value serves a whole gap. Sorting makes the
    cost O(n log n), and the rest is linear.
    """
    distinct, places = np.unique(scores, return_inverse=True)
    is_knot, reaches = _ties(distinct, slack_of(distinct))
    knots, places = distinct[is_knot], (is_knot.cumsum() - 1)[places]
    counts, hits = np.bincount(places), np.bincount(places[positive], minlength=len(knots))
    mirrored = _with_positive(counts[::-1], (counts - hits)[::-1])
    return knots, 1 - mirrored[::-1], _with_positive(counts, hits), reaches[is_knot]


def pairs(
    scores: Floats, knots: Floats, low: Floats, high: Floats, reaches: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Return both ends of each score's pair from `tables`, by one binary search.

    The tables in older pickles have no reaches.
    """
    below = np.searchsorted(knots + reaches, scores)
    tied = (below < len(knots)) & ((knots - reaches).take(below, mode="clip") <= scores)
    return low[below + tied], high[below]


def _ties(distinct: Floats, slack: Floats) -> tuple[Mask, Floats]:
    """Return which of the sorted scores are knots, and their reaches.

    A run of scores, each within rounding of the next, is one knot if all are within rounding of the
    first. A longer run is of dense scores, which stay apart, and tie only with their equals.
    """
    starts = np.append(True, distinct[1:] - slack[1:] > distinct[:-1] + slack[:-1])
    runs, firsts = starts.cumsum() - 1, np.flatnonzero(starts)
    lasts = np.append(firsts[1:], len(distinct)) - 1
    is_tie = (distinct[lasts] <= distinct[firsts] + slack[firsts])[runs]
    return starts | ~is_tie, slack * is_tie


def _with_positive(counts: Ints, hits: Ints) -> Floats:
    """Return the regression at each score when a positive joins it, and then 1 for beyond all."""
    corners = isotonic_regression(hits / counts, weights=counts).blocks
    x, y = np.append(0, counts.cumsum()), np.append(0, hits.cumsum())
    return _bridge_slopes(frozen(x), frozen(y), frozen(corners))


@kernel
def _bridge_slopes(x: Ints, y: Ints, corners: Ints) -> Floats:
    """Sweep an added positive along the cumulative sums, whose convex minorant has these corners.

    Adding it at score i moves points 0..i by (-1, -1) against the others. The regression there is
    the slope of the minorant's edge that bridges the two groups. That slope never falls as i grows,
    so its left end either stays or becomes the point just moved, and its right end only advances
    along the corners: O(m) in all. Slopes are compared exactly, in integers.
    """
    slopes = np.ones(len(x))
    left_x, left_y, k = -1, -1, 1
    for i in range(len(x) - 1):
        right = corners[k]
        if right == i or _no_steeper(left_x, left_y, x[i] - 1, y[i] - 1, x[right], y[right]):
            left_x, left_y = x[i] - 1, y[i] - 1
            while k + 1 < len(corners):
                right, after = corners[k], corners[k + 1]
                if not _no_steeper(left_x, left_y, x[after], y[after], x[right], y[right]):
                    break
                k += 1
        right = corners[k]
        slopes[i] = (y[right] - left_y) / (x[right] - left_x)
    return slopes


@inlined
def _no_steeper(x: int, y: int, first_x: int, first_y: int, second_x: int, second_y: int) -> bool:
    """Return whether, seen from (x, y), the first point is on or under the line to the second."""
    return (first_y - y) * (second_x - x) <= (second_y - y) * (first_x - x)
