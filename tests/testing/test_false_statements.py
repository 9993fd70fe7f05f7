"""Counterexamples to what holds for belief functions, but not for every credal set.

That the Hartley measure can exceed the upper entropy is in tests/measures/test_decompose.py.
"""

import math
from functools import partial
from types import SimpleNamespace

import pytest

import credal as cr
from credal.testing import axioms

PAIRS = [(0, 0), (0, 1), (1, 0), (1, 1)]
DIAGONALS = cr.ConvexHull([[0.5, 0, 0, 0.5], [0, 0.5, 0.5, 0]], outcomes=PAIRS)
hartley = partial(cr.measures.generalized_hartley, base=math.e)


def test_a_mobius_mass_can_be_negative():
    Q = cr.ProbabilityIntervals([0, 0, 0], [0.5, 0.5, 0.5])
    assert Q.mobius()[{0, 1, 2}] == pytest.approx(-0.5)
    axioms.check_k_monotonicity(Q, 2)
    with pytest.raises(axioms.AxiomViolation, match=r"^3-monotonicity"):
        axioms.check_k_monotonicity(Q, None)


def test_hartley_is_not_subadditive():
    with pytest.raises(axioms.AxiomViolation, match=r"sides are 0\.57536\d* and 0\n"):
        axioms.check_subadditivity(hartley, DIAGONALS)


def test_hartley_is_not_additive():
    uniform, vacuous = cr.ConvexHull([[0.5, 0.5]]), cr.ProbabilityIntervals.vacuous(range(2))
    with pytest.raises(axioms.AxiomViolation, match=r"sides are 0\.57536\d* and 0\.693147"):
        axioms.check_additivity(hartley, uniform, vacuous)


def test_the_choquet_integral_is_not_the_lower_expectation():
    f, masses = [2, 1, 1, 0], DIAGONALS.mobius()
    assert (masses.choquet(f), DIAGONALS.lower_expectation(f)) == pytest.approx((0.5, 1))
    with pytest.raises(axioms.AxiomViolation, match=r"^2-monotonicity"):
        axioms.check_k_monotonicity(DIAGONALS)
    integral = SimpleNamespace(lower_expectation=masses.choquet)
    with pytest.raises(axioms.AxiomViolation, match=r"^superadditivity"):
        axioms.check_coherence(integral, [1, 1, 0, 0], [1, 0, 1, 0])
