"""Slow brackets (low, high), in bits, on the measures of one set. Nothing here imports credal."""

import heapq
import itertools
import math

import numpy as np
from scipy.optimize import brentq, nnls
from scipy.special import entr

Bracket = tuple[float, float]


def bits(p: np.ndarray) -> float:
    return math.fsum(entr(p)) / math.log(2)


def interval_upper_entropy(lower: np.ndarray, upper: np.ndarray) -> Bracket:
    """Find the multiplier of the sum. Its member is the low end, and its dual value the high."""
    level = brentq(lambda t: math.fsum(np.clip(t, lower, upper)) - 1, 0, 1, xtol=1e-300)
    p = np.clip(level, lower, upper)
    return bits(p), bits(p) + abs(math.log2(math.e * level) * (math.fsum(p) - 1))


def hull_upper_entropy(points: np.ndarray, guess: np.ndarray) -> Bracket:
    """Bound from below by a mixture near the guess, and from above by Gibbs's inequality.

    Both hold whatever the guess is. A poor one only makes the bracket wide.
    """
    weights, _ = nnls(points.T, guess, maxiter=10_000)
    smoothed = [guess + mass / len(guess) for mass in (1e-12, 1e-13, 1e-14, 1e-16)]
    high = min((points @ -np.log2(q / q.sum())).max() for q in smoothed)
    return bits(weights @ points / weights.sum()), high


def interval_lower_entropy(lower: np.ndarray, upper: np.ndarray, gap: float = 1e-12) -> Bracket:
    """Split boxes, best first, with each term replaced by its secant over the box."""
    best, order, boxes = math.inf, itertools.count(), []

    def relax(low: np.ndarray, high: np.ndarray) -> None:
        nonlocal best
        width = high - low
        slopes = (entr(high) - entr(low)) / np.where(width > 0, width, 1) / math.log(2)
        cheapest, added = np.argsort(slopes), np.empty(len(low))
        before = np.cumsum(width[cheapest]) - width[cheapest]
        added[cheapest] = np.clip(1 - math.fsum(low) - before, 0, width[cheapest])
        p = low + added
        best = min(best, bits(p))
        k = np.argmax((entr(p) - entr(low)) / math.log(2) - slopes * added)
        heapq.heappush(boxes, (bits(low) + slopes @ added, next(order), k, p[k], low, high))

    relax(lower, upper)
    while boxes[0][0] < best - gap:
        _, _, k, cut, low, high = heapq.heappop(boxes)
        here = np.arange(len(low)) == k
        relax(low, np.where(here, cut, high))
        relax(np.where(here, cut, low), high)
    return boxes[0][0], best


def hull_hartley(points: np.ndarray) -> Bracket:
    """Invert the lower probability of every event, in extended precision."""
    size = points.shape[1]
    events = np.array(list(itertools.product([0, 1], repeat=size)), np.longdouble)
    masses = (events @ points.T).min(axis=1).reshape([2] * size)
    for axis in range(size):
        masses = np.diff(masses, axis=axis, prepend=0)
    value = float(masses.ravel()[1:] @ np.log2(events[1:].sum(axis=1)))
    return value, value
