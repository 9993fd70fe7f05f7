"""A measure of the wrong kind gets an error that says what to pass."""

import pytest

import credal as cr
from credal._core.errors import InputError
from credal.testing import axioms

Q = cr.ProbabilityIntervals.vacuous(range(2))


def test_a_decomposition_is_told_to_pick_a_field():
    with pytest.raises(InputError, match=r"Uncertainty\. Pick one field"):
        axioms.check_range(cr.measures.decompose, Q)
    axioms.check_range(lambda Q: cr.measures.decompose(Q).total, Q)


def test_a_number_is_no_measure():
    with pytest.raises(InputError, match="but has type int"):
        axioms.check_range(3, Q)
