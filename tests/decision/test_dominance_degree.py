"""Dominance degrees, against exact ratios at the vertices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import credal as cr
from credal import decision
from tests.support import draws, oracles
from tests.support.effort import examples

pytestmark = pytest.mark.both_modes

every_kind = pytest.mark.parametrize("kind", draws.KINDS)


@every_kind
@examples(60)
@given(data=st.data())
def test_degrees_are_the_least_ratios(kind, data):
    case = data.draw(draws.cases(kind))
    expected = oracles.dominance_degree(case.points)
    assert_allclose(decision.dominance_degree(case.build()), expected, 1e-9, 1e-12, strict=True)


@every_kind
@given(data=st.data())
def test_batches(kind, data):
    cases = data.draw(draws.batches(kind))
    expected = np.array([oracles.dominance_degree(case.points) for case in cases])
    batch = draws.stack(cases)
    assert_allclose(decision.dominance_degree(batch), expected, 1e-9, 1e-12, strict=True)
    assert decision.dominance_degree(batch[:0]).shape == expected[:0].shape


@every_kind
def test_a_degree_above_one_is_dominance(kind):
    batch = draws.random_batch(kind, 200, 5)
    assert_array_equal((decision.dominance_degree(batch) <= 1).all(axis=1), decision.maximal(batch))


def test_division_by_zero():
    degrees = decision.dominance_degree(cr.ProbabilityIntervals.precise([1, 0, 0]))
    assert_array_equal(degrees, [[1, np.inf, np.inf], [0, 1, 1], [0, 1, 1]])


def test_a_member_that_rules_out_both_outcomes_is_a_tie():
    assert decision.dominance_degree(cr.ConvexHull([[0.8, 0.2, 0], [0, 0, 1]]))[0, 1] == 1


@pytest.mark.parametrize(
    "make",
    [
        cr.ProbabilityIntervals.precise,
        lambda p: cr.ConvexHull([p]),
        lambda p: cr.TotalVariationBall(p, 0),
    ],
)
def test_tiny_probabilities_keep_their_ratio(make):
    assert decision.dominance_degree(make([4e-30, 1e-30, 1]))[0, 1] == pytest.approx(4)
