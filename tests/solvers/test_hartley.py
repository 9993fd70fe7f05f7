import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from credal._solvers import hartley
from tests.support.effort import examples

pytestmark = pytest.mark.both_modes

# Probabilities are whole multiples of 1 / UNIT, so that the oracle's masses are exact integers.
UNIT = 3 * 10**9
seeds = st.integers(0, 2**32)


def frozen(values):
    values = np.array(values, float)
    values.flags.writeable = False
    return values


def events(k):
    return np.arange(2**k)[:, None] >> np.arange(k) & 1


def by_mobius_inversion(lowers):
    """The definition, from the lower probability of every event in units of 1 / UNIT."""
    k = len(lowers).bit_length() - 1
    masses = lowers.reshape((2,) * k)
    for axis in range(k):
        masses = np.diff(masses, axis=axis, prepend=0)
    sizes = events(k).sum(axis=1)
    return math.fsum(
        Fraction(int(masses.ravel()[sizes == size].sum()), UNIT) * Fraction(math.log(size))
        for size in range(1, k + 1)
    )


def distributions(rng, k, size):
    return rng.multinomial(UNIT, rng.dirichlet(np.full(k, rng.choice([0.05, 1])), size))


def hull(rng, m, k):
    """Points that agree on some outcomes, and may repeat."""
    n_precise = rng.integers(k) * rng.integers(2)
    points = np.repeat(distributions(rng, k, 1), m, axis=0)
    rest = points[0, n_precise:].sum()
    points[:, n_precise:] = rng.multinomial(rest, rng.dirichlet(np.full(k - n_precise, 0.4), m))
    return points[rng.integers(m, size=m)][:, rng.permutation(k)]


@pytest.mark.parametrize("k", [1, 2, 3, 10, 24, 32])
def test_size_weights_are_the_integrals(k):
    weights = hartley.size_weights(k)
    assert weights.shape == (k + 1,)
    assert weights[0] == weights[k] == 0
    for b in range(1, k):
        integral, _ = quad(
            lambda t, b=b: math.exp(-b * t) * (-math.expm1(-t)) ** (k - b) / t,
            0,
            math.inf,
            epsabs=0,
            epsrel=1e-13,
        )
        assert weights[b] == pytest.approx(integral, rel=1e-12, abs=0)


@pytest.mark.parametrize("k", [1, 2, 3, 5, 8, 9, 12])
@examples(12)
@given(seed=seeds, m=st.integers(1, 12))
def test_hulls_and_the_generic_route_match_the_definition(k, seed, m):
    rng = np.random.default_rng(seed)
    points = np.array([hull(rng, m, k) for _ in range(4)])
    lowers = (points @ events(k).T).min(axis=1)
    expected = pytest.approx([by_mobius_inversion(row) for row in lowers], abs=1e-11)
    assert hartley.of_hulls(frozen(points / UNIT)) == expected
    member = points.mean(axis=1) / UNIT
    assert hartley.of_lower_probabilities(frozen(lowers / UNIT), frozen(member)) == expected


@pytest.mark.parametrize("k", [1, 2, 3, 5, 8, 9, 12])
@examples(12)
@given(seed=seeds, m=st.integers(1, 6))
def test_intervals_match_the_definition(k, seed, m):
    rng = np.random.default_rng(seed)
    points = np.array([hull(rng, m, k) for _ in range(4)])
    lower, upper = points.min(axis=1), points.max(axis=1)
    lowers = np.maximum(lower @ events(k).T, UNIT - upper @ (1 - events(k)).T)
    expected = pytest.approx([by_mobius_inversion(row) for row in lowers], abs=1e-11)
    assert hartley.of_intervals(frozen(lower / UNIT), frozen(upper / UNIT)) == expected


@pytest.mark.parametrize("k", [1, 2, 3, 5, 8, 9, 12])
@examples(12)
@given(seed=seeds)
def test_balls_match_the_definition(k, seed):
    rng = np.random.default_rng(seed)
    center = distributions(rng, k, 4)
    radius = np.array([rng.integers(UNIT), 0, rng.integers(UNIT // 20), UNIT])
    lowers = (center @ events(k).T - radius[:, None]).clip(0)
    lowers[:, -1] = UNIT
    expected = pytest.approx([by_mobius_inversion(row) for row in lowers], abs=1e-11)
    assert hartley.of_balls(frozen(center / UNIT), frozen(radius / UNIT)) == expected


@pytest.mark.parametrize("m", [2000, 70000])
@pytest.mark.compiled_only
def test_hulls_of_so_many_points_that_the_blocks_shrink(m):
    points = distributions(np.random.default_rng(m), 7, m)
    expected = by_mobius_inversion(np.array([(points @ event).min() for event in events(7)]))
    assert hartley.of_hulls(frozen([points / UNIT])) == pytest.approx([expected], abs=1e-11)


def test_precise_marginals_do_not_make_it_zero():
    points = frozen([[[0.5, 0, 0, 0.5], [0, 0.5, 0.5, 0]]])
    assert hartley.of_hulls(points) == pytest.approx([0.5754], abs=5e-5)


@pytest.mark.compiled_only
def test_the_hull_whose_measure_exceeds_its_upper_entropy():
    points = np.eye(21)
    points[7:] = 0.9 * points[0] + 0.1 * points[7:]
    assert hartley.of_hulls(frozen([points])) == pytest.approx([2.055771], abs=5e-7)


@pytest.mark.compiled_only
def test_no_digits_are_lost_over_many_events():
    k, share = 26, 0.3
    p = np.random.default_rng(0).dirichlet(np.ones(k))
    lower, expected = (1 - share) * p, pytest.approx([share * math.log(k)], abs=1e-12)
    assert hartley.of_hulls(frozen([lower + share * np.eye(k)])) == expected
    assert hartley.of_intervals(frozen([lower]), frozen([lower + share])) == expected
    assert share * hartley.of_balls(frozen([p]), frozen([1])) == expected


def test_precise_sets_are_exactly_zero():
    p = frozen(np.random.default_rng(0).dirichlet(np.ones(30), 3))
    assert not hartley.of_hulls(frozen(np.stack([p, p], axis=1))).any()
    assert not hartley.of_intervals(p, p).any()
    assert not hartley.of_balls(p, frozen(np.zeros(3))).any()
