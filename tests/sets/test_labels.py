"""Outcomes, events and gambles: labels are never mistaken for positions."""

import numpy as np
import pandas as pd
import pytest

import credal as cr


def labelled(outcomes):
    return cr.ProbabilityIntervals.precise([0.5, 0.3, 0.2], outcomes=outcomes)


MATCH = ("win", "draw", "loss")


def test_outcomes_default_to_positions():
    assert tuple(labelled(None).outcomes) == (0, 1, 2)


@pytest.mark.parametrize("container", [list, np.array, pd.Index, pd.Series])
def test_outcomes_come_from_any_sequence(container):
    Q = labelled(container(MATCH))
    assert tuple(Q.outcomes) == MATCH
    assert "np.str_" not in repr(Q)


@pytest.mark.parametrize("keyed", [dict, pd.Series])
def test_keyed_input_is_read_by_label(keyed):
    lower, upper = keyed({"sun": 0.5, "rain": 0}), keyed({"rain": 0.5, "sun": 0.75})
    Q = cr.ProbabilityIntervals(lower, upper)
    assert Q.outcomes == ("sun", "rain")
    assert (Q.lower_probability("rain"), Q.upper_probability("rain")) == (0.25, 0.5)
    assert Q.contains(keyed({"rain": 0.3, "sun": 0.7}))
    ball = cr.TotalVariationBall(keyed({"sun": 0.75, "rain": 0.25}), 0, outcomes=["rain", "sun"])
    assert ball.bounds()[0].tolist() == [0.25, 0.75]


@pytest.mark.parametrize("table", [list, pd.DataFrame])
def test_rows_of_a_table_are_read_by_label(table):
    Q = cr.ConvexHull(table([{"sun": 0.75, "rain": 0.25}, {"rain": 0, "sun": 1}]))
    assert Q.lower_probability("sun") == 0.75


@pytest.mark.parametrize(
    ("outcomes", "event", "probability"),
    [
        (MATCH, "draw", 0.3),
        (MATCH, {"win", "loss"}, 0.7),
        (MATCH, ("win", "loss"), 0.7),
        (MATCH, np.array(["win", "loss"]), 0.7),
        (MATCH, [], 0),
        (MATCH, MATCH, 1),
        ((2, 0, 1), 0, 0.3),
        ((2, 0, 1), np.int64(2), 0.5),
        ((2, 0, 1), range(2), 0.5),
        (("a", "b", "ab"), "ab", 0.2),
        ((0, 1, (0, 1)), (0, 1), 0.2),
        ((0, 1, (0, 1)), [0, 1], 0.8),
        (("a", None, 2.5), None, 0.3),
    ],
)
def test_events(outcomes, event, probability):
    assert labelled(outcomes).lower_probability(event) == pytest.approx(probability)


def test_booleans_are_events_when_they_are_the_outcomes():
    Q = cr.ProbabilityIntervals.precise([0.2, 0.8], outcomes=[False, True])
    assert Q.lower_probability(True) == Q.lower_probability([np.True_]) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("outcomes", "event", "cause"),
    [
        (MATCH, "tie", "'tie'"),
        (MATCH, {"win", "tie"}, "'tie'"),
        (MATCH, 0, r"\b0\b"),
        (("a", "b", "c"), "ab", "'ab'"),
        (None, -1, "-1"),
        (None, True, "(?i)bool"),
        (None, [True, False, True], "(?i)bool"),
        (None, np.array([True, False, True]), "(?i)bool"),
        (None, [[0, 1]], r"\[0, 1\]"),
    ],
)
def test_bad_events(outcomes, event, cause):
    with pytest.raises(cr.CredalError, match=cause):
        labelled(outcomes).upper_probability(event)


@pytest.mark.parametrize(
    ("outcomes", "cause"),
    [
        (["a", "b", "a"], "'a'"),
        (["a", "b"], r"\b2\b"),
        (["a", "b", ["c"]], "hashable"),
        (["a", "b", frozenset("c")], "frozenset"),
        (["a", "b", float("nan")], "(?i)nan"),
        ("abc", "outcomes"),
        ({"a", "b", "c"}, "order"),
    ],
)
def test_bad_outcomes(outcomes, cause):
    with pytest.raises(cr.CredalError, match=cause):
        labelled(outcomes)


@pytest.mark.parametrize(
    ("outcomes", "gamble"),
    [
        (MATCH, [3, 1, 0]),
        (MATCH, {"loss": 0, "win": 3, "draw": 1}),
        (MATCH, pd.Series({"loss": 0, "win": 3, "draw": 1})),
        ((2, 0, 1), pd.Series([1, 0, 3])),
    ],
)
def test_gambles(outcomes, gamble):
    value = labelled(outcomes).lower_expectation(gamble)
    assert isinstance(value, float)
    assert value == pytest.approx(1.8)


@pytest.mark.parametrize(
    ("gamble", "cause"),
    [
        ([1, 2], r"gamble.*\b3\b"),
        ([1], "gamble"),
        (1.0, "gamble"),
        ([1, np.nan, 2], r"gamble\[1\].*nan"),
        ([1, 2, np.inf], r"gamble\[2\].*inf"),
        ({"win": 3, "draw": 1}, "'loss'"),
        ({"win": 3, "draw": 1, "loss": 0, "tie": 1}, "'tie'"),
        (pd.Series([3, 1, 0]), "outcome"),
        (pd.Series([3, 1, 0, 2], index=[*MATCH, "win"]), "'win'"),
    ],
)
def test_bad_gambles(gamble, cause):
    with pytest.raises(cr.CredalError, match=cause):
        labelled(MATCH).lower_expectation(gamble)


@pytest.mark.parametrize(("p", "cause"), [([0.5, 0.5], r"\b3\b"), ([0.5, np.nan, 0.5], "nan")])
def test_bad_candidate_members(p, cause):
    with pytest.raises(cr.CredalError, match=cause):
        labelled(MATCH).contains(p)
