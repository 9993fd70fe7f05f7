"""Fisher information against closed forms, and the coverage of its region."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit

import credal as cr
from credal.likelihood import ConfidenceRegion, fisher_information


@pytest.mark.parametrize(("heads", "tails"), [(1, 1), (1, 10**6), (10**5, 3), (0.1, 5), (4e5, 6e5)])
def test_a_coin_near_the_edge_of_its_domain(heads, tails):
    p = heads / (heads + tails)
    found = fisher_information(lambda x: heads * math.log(x) + tails * math.log1p(-x), p)
    assert_allclose(found, [[(heads + tails) / (p * (1 - p))]], rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_normal_sample_in_any_unit(unit):
    x = np.random.default_rng(0).normal(size=200) * unit
    x -= x.mean()
    found = fisher_information(
        lambda t: -len(x) * np.log(t[1]) - ((x - t[0]) ** 2).sum() / (2 * t[1] ** 2), [0, x.std()]
    )
    assert_allclose(found * x.var() / len(x), [[1, 0], [0, 2]], rtol=0, atol=1e-6)


def test_logistic_regression_and_a_repeated_column():
    X = np.random.default_rng(0).normal(size=(50, 3)) * [1, 100, 0.01]
    theta = np.array([0.5, 0.01, -20])
    p = expit(X @ theta)
    found = fisher_information(lambda t: log_expit(X @ t).sum(), theta)
    assert_allclose(found, X.T * p * (1 - p) @ X, rtol=1e-6)
    twice = fisher_information(lambda t: log_expit(X[:, [0, 0, 1]] @ t).sum(), [0.2, 0.3, 0.01])
    with pytest.raises(cr.CredalError, match=r"singular.*parameters \[0, 1\].*add a penalty"):
        ConfidenceRegion([0.2, 0.3, 0.01], twice)


def test_a_parameter_that_does_nothing():
    with pytest.raises(cr.CredalError, match=r"singular.*parameters \[1\]"):
        ConfidenceRegion([0, 1], fisher_information(lambda t: -(t[0] ** 2), [0, 1]))


def test_a_kink_is_an_error():
    with pytest.raises(cr.SolverError, match="smooth"):
        fisher_information(lambda x: -abs(x), 0.0)


def test_coverage_and_covariance():
    covariance = np.array([[4e6, 1], [1, 1e-6]])
    region = ConfidenceRegion([1, 2], np.linalg.inv(covariance), confidence_level=0.9)
    noise = np.random.default_rng(0).normal(size=(100_000, 2)) @ np.linalg.cholesky(covariance).T
    assert region.contains(np.array([1, 2]) + noise).mean() == pytest.approx(0.9, abs=0.003)
    assert_allclose(region.covariance, covariance, rtol=1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ConfidenceRegion([0, 0], [[1, 0], [0, -1]]), "no maximum"),
        (lambda: ConfidenceRegion([0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: ConfidenceRegion([0, 0], 1), "shape"),
        (lambda: ConfidenceRegion(0, 1, confidence_level=95), "confidence_level"),
        (lambda: ConfidenceRegion(0, 1).contains([1, 2]), r"\(\.\.\., 1\)"),
        (lambda: fisher_information(lambda t: t, [1, 2]), "one finite number"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cr.CredalError, match=message):
        call()


def test_parameters_are_matched_by_label():
    information = pd.DataFrame([[100, 0], [0, 1]], index=["b", "a"], columns=["b", "a"])
    region = ConfidenceRegion(pd.Series({"a": 0, "b": 10}), information)
    assert region.contains(pd.Series({"b": 10, "a": 2}))
    assert not region.contains(pd.Series({"b": 12, "a": 0}))
