"""Hypothesis strategies for small credal sets, given in exact fractions.

They lean to what breaks solvers: zeros, ties, duplicates, flat sets and one or two outcomes.
With ``rough=True`` they also mix sizes from 1e-15 to 1, which suits continuous answers only.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

import numpy as np
from hypothesis import strategies as st

import credal as cr
from tests.support import oracles
from tests.support.oracles import floats

CLASSES = {
    "intervals": cr.ProbabilityIntervals,
    "hull": cr.ConvexHull,
    "ball": cr.TotalVariationBall,
}
KINDS = list(CLASSES)

sizes = st.sampled_from([3, 4, 2, 5, 3, 4, 1, 5, 2, 6])


@dataclass
class Case:
    """The arguments of one set, which the library and the oracles each read for themselves."""

    kind: str
    arguments: tuple

    def build(self, **options):
        return CLASSES[self.kind](*map(floats, self.arguments), **options)

    @cached_property
    def points(self):
        """Points that span the set. For intervals and balls they are its vertices."""
        if self.kind == "hull":
            return self.arguments[0]
        vertices = oracles.ball_vertices if self.kind == "ball" else oracles.interval_vertices
        return vertices(*self.arguments)

    @property
    def size(self):
        return len(self.points[0])


def stack(cases):
    """The batch of the cases, which are of one kind and shape."""
    columns = zip(*(case.arguments for case in cases), strict=True)
    return CLASSES[cases[0].kind](*map(floats, columns))


# Hypothesis validates each new strategy, which takes longer than a draw. Hence the caches.
@cache
def _several(elements, count):
    return st.lists(elements, min_size=count, max_size=count)


@cache
def _shares(rough):
    plain = st.sampled_from([Fraction(x) for x in ("1/10", "0", "1/4", "1/3", "1/2", "1", "1/20")])
    plain |= st.integers(0, 40).map(lambda n: Fraction(n, 100))
    tiny = st.integers(3, 15).map(lambda digits: Fraction(1, 10**digits))
    return plain | tiny if rough else plain


@cache
def _weights(rough):
    plain = st.sampled_from([1, 0, 2, 0, 1, 3]) | st.integers(0, 20)
    return plain | st.integers(0, 15).map(lambda digits: 10**digits) if rough else plain


@st.composite
def distributions(draw, size, rough=False):
    counts = draw(_several(_weights(rough), size))
    if not any(counts):
        counts[draw(st.integers(0, size - 1))] = 1
    return tuple(Fraction(count, sum(counts)) for count in counts)


@st.composite
def _intervals(draw, size, rough):
    member = draw(distributions(size, rough))
    below, above = draw(_several(_several(_shares(rough), size), 2))
    if draw(st.integers(0, 3)) == 3:
        below = above = [below[0]] * size
    lower = [max(p - step, Fraction(0)) for p, step in zip(member, below, strict=True)]
    upper = [min(p + step, Fraction(1)) for p, step in zip(member, above, strict=True)]
    return lower, upper


@st.composite
def _points(draw, size, count, rough):
    live = draw(st.integers(1, size)) if draw(st.integers(0, 3)) == 3 else size
    points = []
    for _ in range(count):
        if points and draw(st.integers(0, 2)) == 2:  # a duplicate, or a point on a chord
            ends = zip(
                *(points[draw(st.integers(0, len(points) - 1))] for _ in range(2)), strict=True
            )
            points.append(tuple((x + y) / 2 for x, y in ends))
        else:
            points.append((Fraction(0),) * (size - live) + draw(distributions(live, rough)))
    return points


@st.composite
def cases(draw, kind, *, size=None, n_points=None, rough=False):
    size = size or draw(sizes)
    if kind == "intervals":
        return Case(kind, draw(_intervals(size, rough)))
    if kind == "hull":
        return Case(kind, (draw(_points(size, n_points or draw(st.integers(1, 8)), rough)),))
    return Case(kind, (draw(distributions(size, rough)), draw(_shares(rough))))


@st.composite
def batches(draw, kind):
    """A list of cases that `stack` accepts."""
    one = cases(kind, size=min(draw(sizes), 4), n_points=draw(st.integers(1, 5)))
    return draw(st.lists(one, min_size=1, max_size=4))


def gambles(size):
    """Small whole numbers, so that ties are common."""
    return _several(st.integers(-3, 3), size)


def acts(size):
    return st.lists(gambles(size), min_size=1, max_size=5)


def random_batch(kind, n_sets, size):
    """A seeded batch in general position, for tests of shapes and sizes."""
    rng = np.random.default_rng(0)
    if kind == "hull":
        return cr.ConvexHull(rng.dirichlet(np.ones(size), (n_sets, 4)))
    p = rng.dirichlet(np.ones(size), n_sets)
    if kind == "ball":
        return cr.TotalVariationBall(p, rng.uniform(0, 0.2, n_sets))
    return cr.ProbabilityIntervals(
        p * rng.random(p.shape), p + (1 - p) * rng.random(p.shape) / size
    )
