"""What `P` and `E` accept, mean and print."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import credal as cr
from credal import E, P


def judge(*judgements):
    return cr.LowerPrevision(judgements, outcomes=["a", "b", "c"])


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("P('a') == 0.25", 0.25, 0.25),
        ("P('a') >= 2 * P({'b', 'c'})", 2 / 3, 1),
        ("1 - P('a') >= P('a') * 3", 0, 0.25),
        ("-(P('b') + P('c')) / 2 <= -0.4", 0, 0.2),
        ("(P('a') - (P('b') + P('c'))).between(0, 0.5)", 0.5, 0.75),
        ("E({'c': 0, 'a': 4, 'b': 0}) + 1 >= 2", 0.25, 1),
        ("E([1, 0, 9], given=['a', 'b']) <= 0.5", 0, 0.5),
    ],
)
def test_a_judgement_prints_and_means_what_was_written(text, low, high):
    judgement = eval(text)
    assert repr(judgement) == text
    assert_allclose(np.array(judge(judgement).bounds())[:, 0], [low, high], atol=1e-12)


def test_sums_numpy_numbers_and_series():
    Q = judge(
        np.float64(0.5) >= np.int64(2) * sum(P(x) for x in "bc"),
        E(pd.Series({"c": 0, "b": 1, "a": 0})) >= 0.125,
    )
    assert repr(Q.judgements[0]) == "2 * (P('b') + P('c')) <= 0.5"
    assert_allclose(Q.bounds(), [[0.75, 0.125, 0], [0.875, 0.25, 0.125]])


def test_later_changes_to_an_argument_do_not_count():
    gamble, event = np.array([1.0, 0, 0]), {"b"}
    judgements = E(gamble) >= 0.5, P(event) >= 0.25
    gamble[:], _ = 0, event.add("c")
    assert_allclose(judge(*judgements).bounds()[0], [0.5, 0.25, 0])


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: P("a") < 0.5, r"write P\('a'\) <= 0.5"),
        (lambda: P("a") > P("b"), r"write P\('a'\) >= P\('b'\)"),
        (lambda: P("a") != 0.5, "convex"),
        (lambda: 0.2 <= P("a") <= 0.5, "between"),
        (lambda: P("a", given={"a", "b"}) >= P("b"), "different events"),
        (lambda: P("a") * P("b"), "linear"),
        (lambda: P("a") / 0, "divided by 0"),
        (lambda: P("a") >= np.nan, "finite"),
        (lambda: P("a") >= "b", "must be a number"),
        (lambda: judge(P("d") >= 0.5), r"P\('d'\) >= 0.5, event has the unknown outcome 'd'"),
        (lambda: judge(P("a", given=[]) >= 0.5), "at least one outcome"),
        (lambda: judge(E([1, 2]) >= 0.5), "length 3"),
        (lambda: judge(E(np.eye(3)) >= 0.5), "one dimension"),
        (lambda: judge(1e200 * E([1e200, 0, 0]) >= 0), "below 1e300"),
        (lambda: judge(P("a")), r"judgements\[0\] must compare"),
        (lambda: cr.LowerPrevision(P("a") >= 0, outcomes=["a"]), "must be a list"),
    ],
)
def test_bad_input_names_its_cause(write, message):
    with pytest.raises(cr.CredalError, match=message) as caught:
        write()
    assert isinstance(caught.value, ValueError)


def test_a_sure_loss_prints_only_the_clash():
    judgements = P("c") <= 0.9, P("a") >= 2 * P("b"), P("a") >= 0.1, P("b").between(0.4, 1)
    with pytest.raises(cr.SureLossError) as caught:
        judge(*judgements)
    assert caught.value.conflict == (judgements[1], judgements[3])
    lines = [line.strip() for line in str(caught.value).splitlines()]
    assert lines[1:] == ["P('a') >= 2 * P('b')", "P('b').between(0.4, 1)"]
    assert repr(pickle.loads(pickle.dumps(caught.value)).conflict) == repr(caught.value.conflict)


def test_correction_rewrites_only_the_loose_judgements():
    Q = judge(P("a") >= 0.6, P("b").between(0.1, 0.9), P("a") >= P("b"), P("c") >= -1)
    assert Q.corrected().judgements[0] is Q.judgements[0]
    assert list(map(repr, Q.corrected().judgements[1:])) == [
        "P('b').between(0.1, 0.4)",
        "P('a') - P('b') >= 0.2",
        "P('c') >= 0",
    ]
