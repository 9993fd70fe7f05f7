import numpy as np
import pytest
from numpy.testing import assert_array_equal

import credal as cr
from credal import decision, measures


def test_two_classes_give_minus_the_greater_degree():
    Q = cr.ProbabilityIntervals([0.6, 0.2], [0.8, 0.4])
    score = measures.dominance_uncertainty(decision.dominance_degree(Q))
    assert isinstance(score, float)
    assert score == pytest.approx(-1.5)


@pytest.mark.parametrize("shape", [(0,), (6,), (2, 3)])
@pytest.mark.parametrize("size", [2, 5])
def test_the_score_is_the_best_class_against_its_strongest_rival(shape, size):
    degrees = np.random.default_rng(0).choice([0, 0.5, 1, 2, 7, np.inf], (*shape, size, size))
    before = degrees.copy()
    expected = [
        -max(min(matrix[i, j] for j in range(size) if j != i) for i in range(size))
        for matrix in degrees.reshape(-1, size, size)
    ]
    assert_array_equal(
        measures.dominance_uncertainty(degrees), np.reshape(expected, shape), strict=True
    )
    assert_array_equal(degrees, before)


def test_an_outcome_without_rivals_is_as_certain_as_can_be():
    assert measures.dominance_uncertainty([[1]]) == -np.inf


@pytest.mark.parametrize(
    ("degrees", "cause"),
    [
        ([1, 2], r"\(2,\)"),
        (np.ones((2, 3)), r"\(2, 3\)"),
        ([[1, np.nan], [1, 1]], r"degrees\[0, 1\].*nan"),
        ([[1, 1], [-2, 1]], r"degrees\[1, 0\].*-2"),
    ],
)
def test_bad_degrees(degrees, cause):
    with pytest.raises(cr.CredalError, match=cause):
        measures.dominance_uncertainty(degrees)
