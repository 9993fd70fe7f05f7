"""Test a measure of uncertainty against the six axioms, and print the counterexamples.

Run it as ``python examples/refute_a_measure.py``. It needs the extra ``testing``.
"""

from collections.abc import Callable

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

import credal as cr
from credal.testing import axioms, strategies

Measure = Callable[[cr.CredalSet], float]

sets = strategies.credal_sets(n_outcomes=st.integers(2, 3))
AXIOMS = {
    "range": (axioms.check_range, st.tuples(sets)),
    "continuity": (axioms.check_continuity, st.tuples(sets)),
    "monotonicity": (axioms.check_monotonicity, strategies.nested_credal_sets()),
    "probability consistency": (
        axioms.check_probability_consistency,
        st.tuples(strategies.distributions()),
    ),
    "subadditivity": (axioms.check_subadditivity, st.tuples(strategies.joint_credal_sets())),
    "additivity": (axioms.check_additivity, st.tuples(sets, sets)),
}


def midpoint_entropy(Q: cr.CredalSet) -> float:
    """Return the entropy of the normalised midpoints of the bounds: a tempting total measure."""
    lower, upper = Q.bounds()
    return entropy(lower + upper, base=2)


def refute(measure: Measure, axiom: str) -> axioms.AxiomViolation | None:
    """Return the simplest violation that a seeded search finds, if any."""
    check, cases = AXIOMS[axiom]

    @settings(
        max_examples=100,
        derandomize=True,
        deadline=None,  # the first example compiles the solvers
        suppress_health_check=[HealthCheck.too_slow],
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
    )
    @given(cases)
    def search(case: tuple) -> None:
        check(measure, *case)

    try:
        search()
    except axioms.AxiomViolation as violation:
        return violation
    return None


def main() -> None:
    for axiom in AXIOMS:
        print(refute(midpoint_entropy, axiom) or f"{axiom}: no counterexample found", end="\n\n")


if __name__ == "__main__":
    main()
