"""Checks that return None where an axiom holds, and raise `AxiomViolation` where it fails.

They take any object with the methods that each names, and do not need Hypothesis.
"""

from credal.testing._capacities import check_capacity, check_k_monotonicity, check_maxitivity
from credal.testing._decisions import check_decision_inclusions
from credal.testing._measures import (
    check_additivity,
    check_continuity,
    check_monotonicity,
    check_probability_consistency,
    check_range,
    check_subadditivity,
)
from credal.testing._previsions import check_coherence, check_conjugacy
from credal.testing._violation import AxiomViolation

__all__ = [
    "AxiomViolation",
    "check_additivity",
    "check_capacity",
    "check_coherence",
    "check_conjugacy",
    "check_continuity",
    "check_decision_inclusions",
    "check_k_monotonicity",
    "check_maxitivity",
    "check_monotonicity",
    "check_probability_consistency",
    "check_range",
    "check_subadditivity",
]
