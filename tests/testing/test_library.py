"""The library's own representations, rules and measures pass the kit."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from credal import ProbabilityIntervals, measures
from credal.testing import axioms, strategies
from tests.support.effort import examples

FAMILIES = [
    strategies.probability_intervals,
    strategies.convex_hulls,
    strategies.total_variation_balls,
    strategies.possibilities,
    strategies.belief_functions,
    strategies.lower_previsions,
    strategies.credal_sets,
]
each_family = pytest.mark.parametrize("family", FAMILIES)
small = st.integers(1, 3)


def entropy_gap(Q):
    return measures.decompose(Q).epistemic


@each_family
@examples(12)
@given(data=st.data(), scale=st.sampled_from([1, 1e-9, 1e9]))
def test_every_set_is_coherent_and_orders_the_rules(family, data, scale):
    Q = data.draw(family(st.integers(1, 5)))
    gambles = strategies.gambles(len(Q.outcomes)).map(lambda f: f * scale)
    acts = data.draw(st.lists(gambles, min_size=2, max_size=5))
    axioms.check_coherence(Q, *acts[:2])
    axioms.check_conjugacy(Q, acts[0])
    axioms.check_capacity(Q)
    axioms.check_decision_inclusions(Q, acts)
    axioms.check_decision_inclusions(Q)


@given(strategies.probability_intervals() | strategies.total_variation_balls())
def test_intervals_and_balls_are_2_monotone(Q):
    axioms.check_k_monotonicity(Q, 2)


@given(strategies.belief_functions() | strategies.possibilities())
def test_beliefs_and_possibilities_are_completely_monotone(Q):
    axioms.check_k_monotonicity(Q, None)


@given(strategies.possibilities())
def test_possibilities_are_maxitive(Q):
    axioms.check_maxitivity(Q)
    axioms.check_maxitivity(Q.to_belief_function())


@example(ProbabilityIntervals([0] * 3, [0.5] * 3), 2)  # holds
@example(ProbabilityIntervals([0] * 3, [0.5] * 3), 3)  # fails
@given(strategies.credal_sets(), st.integers(2, 4))
def test_the_masses_and_the_kit_agree_on_k_monotonicity(Q, k):
    masses = Q.mobius()
    if masses.is_k_monotone(k):
        axioms.check_k_monotonicity(masses, k)
    else:
        with pytest.raises(axioms.AxiomViolation):
            axioms.check_k_monotonicity(masses, k)


@pytest.mark.parametrize(
    "measure",
    [measures.upper_entropy, measures.lower_entropy, measures.generalized_hartley, entropy_gap],
)
@examples(12)
@given(Q=strategies.credal_sets(st.integers(1, 4)))
def test_range_and_continuity(measure, Q):
    axioms.check_range(measure, Q)
    axioms.check_continuity(measure, Q)


@given(strategies.nested_credal_sets())
def test_monotonicity(pair):
    for measure in (measures.upper_entropy, measures.generalized_hartley, entropy_gap):
        axioms.check_monotonicity(measure, *pair)


@given(strategies.distributions())
def test_probability_consistency(p):
    axioms.check_probability_consistency(measures.upper_entropy, p)
    axioms.check_probability_consistency(measures.lower_entropy, p, kind="aleatoric")
    axioms.check_probability_consistency(measures.generalized_hartley, p, kind="epistemic")
    axioms.check_probability_consistency(entropy_gap, p, kind="epistemic")


@given(strategies.joint_credal_sets())
def test_upper_entropy_is_subadditive(joint):
    axioms.check_subadditivity(measures.upper_entropy, joint)


@given(strategies.credal_sets(small), strategies.credal_sets(small))
def test_both_entropies_are_additive(Q, R):
    axioms.check_additivity(measures.upper_entropy, Q, R)
    axioms.check_additivity(measures.lower_entropy, Q, R)
