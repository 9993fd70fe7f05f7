"""Upper and lower entropy, against cvxpy, a duality bound and brute force."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import credal as cr
from credal import measures
from tests.support import draws, oracles
from tests.support.effort import examples
from tests.support.shared_data import reference

pytestmark = pytest.mark.both_modes

every_kind = pytest.mark.parametrize("kind", draws.KINDS)


def near(value):
    return pytest.approx(value, abs=1e-9, rel=0)


@every_kind
@pytest.mark.parametrize("rough", [False, True])
@given(data=st.data())
def test_upper_entropy_is_attained_and_cannot_be_exceeded(kind, rough, data):
    case = data.draw(draws.cases(kind, rough=rough))
    Q = case.build()
    value, p = measures.upper_entropy(Q), measures.max_entropy_distribution(Q)
    assert p.min() >= 0
    assert oracles.distance_to_hull(case.points, p) < 1e-11
    assert value == near(oracles.entropy(p))
    assert value == near(oracles.entropy_ceiling(case.points, p))


@every_kind
@examples(12)
@given(data=st.data())
def test_upper_entropy_matches_cvxpy(kind, data):
    case = data.draw(draws.cases(kind))
    expected = oracles.upper_entropy(case.points)
    assert measures.upper_entropy(case.build()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("n_points", "size"), [(10, 10), (200, 3), (3, 200), (60, 40)])
@pytest.mark.parametrize("concentration", [0.02, 1, 1000])
@pytest.mark.compiled_only
def test_upper_entropy_of_larger_hulls(n_points, size, concentration):
    points = np.random.default_rng(size).dirichlet(np.full(size, concentration), (10, n_points))
    Q = cr.ConvexHull(points)
    values, best = measures.upper_entropy(Q), measures.max_entropy_distribution(Q)
    for hull, value, p in zip(points, values, best, strict=True):
        assert oracles.distance_to_hull(hull, p) < 1e-11
        assert value == near(oracles.entropy(p))
        assert value == near(oracles.entropy_ceiling(hull, p))


@every_kind
@pytest.mark.parametrize("rough", [False, True])
@given(data=st.data())
def test_lower_entropy_is_the_least_over_the_vertices(kind, rough, data):
    case = data.draw(draws.cases(kind, rough=rough))
    Q, expected = case.build(), oracles.lower_entropy(case.points)
    low, high, witness = measures.lower_entropy_bracket(Q)
    assert [measures.lower_entropy(Q), low, high, oracles.entropy(witness)] == near([expected] * 4)
    assert 0 <= low <= high
    assert oracles.distance_to_hull(case.points, witness) < 1e-11


def knapsack(size, seed):
    """Bounds whose chords of -p log p all have one slope, so that the search is a subset sum."""
    ratio = np.random.default_rng(seed).uniform(1.5, 6, size)
    lower = ratio ** (-ratio / (ratio - 1))
    scale = 2 / (lower * (1 + ratio)).sum()
    return scale * lower, scale * lower * ratio


@pytest.mark.parametrize("seed", range(4))
def test_a_bracket_holds_the_minimum_at_any_budget(seed):
    lower, upper = knapsack(9, seed)
    Q, vertices = cr.ProbabilityIntervals(lower, upper), oracles.interval_vertices(lower, upper)
    expected = oracles.lower_entropy(vertices)
    assert measures.lower_entropy(Q) == near(expected)
    for max_nodes in (1, 2, 5, 30):
        low, high, witness = measures.lower_entropy_bracket(Q, max_nodes=max_nodes)
        assert low - 1e-12 <= expected <= high + 1e-12
        assert high == near(oracles.entropy(witness))
        assert oracles.distance_to_hull(vertices, witness) < 1e-11


def test_a_search_cut_short_leaves_the_bracket_open():
    Q = cr.ProbabilityIntervals(*knapsack(9, 0))
    low, high, _ = measures.lower_entropy_bracket(Q, max_nodes=1)
    assert low < high - 1e-9


@pytest.mark.parametrize("max_nodes", [0, -1, 2.5, "many"])
def test_bad_budgets(max_nodes):
    with pytest.raises(cr.CredalError, match="max_nodes"):
        measures.lower_entropy_bracket(cr.ConvexHull([[1, 0]]), max_nodes=max_nodes)


def test_a_thousand_equal_intervals():
    Q = cr.ProbabilityIntervals(np.zeros(1000), np.full(1000, 0.003))
    assert measures.upper_entropy(Q) == near(math.log2(1000))
    assert measures.lower_entropy(Q) == near(oracles.entropy([0.003] * 333 + [0.001]))


def test_greedy_filling_is_not_the_least_entropy():
    assert measures.lower_entropy(cr.ProbabilityIntervals([0] * 4, [0.25, 0.25, 0.5, 0.5])) == near(
        1
    )


def test_the_greatest_entropy_can_lie_between_points_with_a_zero():
    assert measures.upper_entropy(cr.ConvexHull([[0.9, 0.1, 0], [0.4, 0.6, 0]])) == near(1)


def test_a_ball_has_less_entropy_than_its_box():
    value = measures.upper_entropy(cr.TotalVariationBall([0.5, 0.5, 0, 0], 0.25))
    assert value == near(oracles.entropy([0.375, 0.375, 0.125, 0.125]))
    assert round(value, 6) == 1.811278


@pytest.mark.reference
def test_reference_cases():
    cases = [case for case in reference("cases") if case["kind"] == "interval_entropy"]
    assert cases
    answers = {
        "argmax": measures.max_entropy_distribution,
        "lower_bits": measures.lower_entropy,
        "upper_bits": measures.upper_entropy,
    }
    for case in cases:
        bounds = {key: [Fraction(str(x)) for x in row] for key, row in case["input"].items()}
        Q = cr.ProbabilityIntervals(bounds["lower"], bounds["upper"])
        for key, expected in case["expected"].items():
            assert_allclose(answers[key](Q), expected, atol=case["tol"], rtol=0, err_msg=case["id"])
