"""The rejection curve against every order of the rows, and the interval report."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import credal as cr
from credal.metrics import accuracy_rejection_curve, interval_report

labels = st.sampled_from(["a", "b", "c"])
rows = st.tuples(labels, labels, st.sampled_from([0, 0.5, 1, -np.inf]))


@given(st.lists(rows, min_size=1, max_size=5))
def test_the_curve_is_the_mean_over_the_orders_of_tied_rows(table):
    curve, n = accuracy_rejection_curve(*zip(*table, strict=True)), len(table)
    curves = []
    for order in itertools.permutations(table):
        right = [y == guess for y, guess, _ in sorted(order, key=lambda row: -row[2])]
        curves.append([np.mean(right[k:]) for k in range(n)])
    assert_allclose(curve.accuracy, np.mean(curves, axis=0), rtol=0, atol=1e-12)
    assert curve.area == pytest.approx(np.mean(curves))
    assert_array_equal(curve.rejection, np.arange(n) / n)
    backwards = accuracy_rejection_curve(*zip(*table[::-1], strict=True))
    assert_array_equal(backwards.accuracy, curve.accuracy)


def test_an_infinite_interval_covers():
    report = interval_report([[1], [9]], [[-np.inf, np.inf], [0, 1]])
    assert (report.coverage, report.mean_width) == (0.5, np.inf)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: accuracy_rejection_curve([0], [0, 1], [0]), "1, 2 and 1"),
        (lambda: accuracy_rejection_curve([0], [0], [np.nan]), r"uncertainty\[0\]"),
        (lambda: accuracy_rejection_curve([0], [0], cr.Uncertainty(1, 1, 0)), "one field"),
        (lambda: accuracy_rejection_curve(["0"], [0], [0]), "types differ"),
        (lambda: interval_report([0, 0], [[0, 1], [1, 0]]), r"intervals\[1\]"),
        (lambda: interval_report([0], [[np.nan, 1]]), r"intervals\[0\]"),
        (lambda: interval_report([0], [0, 1]), "shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cr.CredalError, match=message):
        call()
