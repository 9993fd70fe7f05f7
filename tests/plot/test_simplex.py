import numpy as np
import pytest
from hypothesis import given
from matplotlib.figure import Figure

import credal as cr
from credal import plot
from credal.testing import strategies
from tests.plot.drawn import legend
from tests.support.effort import examples


def drawn(ax):
    """The distributions at the corners of each filled polygon."""
    for patch in ax.patches:
        if patch.get_fill():
            x, y = np.unique(patch.get_xy(), axis=0).T
            top = y / np.sqrt(0.75)
            yield np.column_stack([1 - x - top / 2, x - top / 2, top])


def assert_same_points(found, expected):
    distances = np.abs(found[:, None] - np.array(expected)).max(axis=2)
    assert len(found) == len(expected)
    assert distances.min(axis=0).max() < 1e-12


def circle(n, radius):
    angles = 2 * np.pi * np.arange(n)[:, None] / n
    return 1 / 3 + radius * np.cos(angles + 2 * np.pi * np.arange(3) / 3)


@pytest.mark.parametrize(
    "points",
    [
        [[0.2, 0.3, 0.5]],
        [[0, 0, 1]],
        [[1, 0, 0], [0, 1, 0]],
        [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]],
        np.eye(3),
        [[0.8, 0.2, 0], [0.2, 0.8, 0], [0.5, 0.5 - 1e-8, 1e-8]],
        circle(7, 1e-7),
        circle(512, 0.02),
    ],
    ids=["point", "corner", "side", "segment", "vacuous", "sliver", "speck", "512-gon"],
)
def test_a_polytope_is_drawn_at_its_vertices(points):
    [found] = drawn(plot.simplex(cr.ConvexHull([*points, np.mean(points, axis=0)])))
    assert_same_points(found, points)


@examples(12)
@given(strategies.credal_sets(n_outcomes=3))
def test_every_representation_reaches_as_far_as_the_set(Q):
    [found] = drawn(plot.simplex(Q, ax=Figure().subplots()))
    gambles = circle(50, 2 / 3)
    gap = (gambles @ found.T).min(axis=1) - Q.lower_expectation(gambles)
    assert gap.min() > -1e-9
    assert gap.max() < 2e-5


def test_a_curved_set_follows_its_likelihood_contour_in_order():
    counts = np.array([6, 3, 2])
    ax = plot.simplex(cr.LikelihoodRegion(counts, 0.2))
    [found] = drawn(ax)
    np.testing.assert_allclose(np.prod((found * 11 / counts) ** counts, axis=1), 0.2, rtol=1e-7)
    steps = np.diff(ax.patches[-1].get_xy() @ [1, 1j])
    turns = np.angle(np.roll(steps, -1) / steps)
    assert 0 < turns.min() < turns.max() < 0.05
    assert turns.sum() == pytest.approx(2 * np.pi)


def test_a_conditioned_curved_set_is_a_segment_of_one_side():
    Q = cr.LikelihoodRegion([1, 1, 5], 0.75).condition({0, 1})
    [found] = drawn(plot.simplex(Q))
    np.testing.assert_allclose(found, [[0.75, 0.25, 0], [0.25, 0.75, 0]], atol=1e-9)


def test_only_a_set_too_small_to_see_gets_a_dot():
    ax = plot.simplex(cr.TotalVariationBall([0.5, 0.5, 0], [0, 0.1]))
    [dot] = ax.lines
    assert dot.get_xydata().tolist() == [[0.5, 0]]


def test_batches_and_later_calls_share_one_triangle_in_new_colours():
    batch = cr.ProbabilityIntervals.from_counts([[1, 2, 3], [9, 0, 0]], outcomes=["a", "b", "c"])
    ax = plot.simplex(batch, label=["few", "many"])
    texts = len(ax.texts)
    plot.simplex(batch[0], label="again", ax=ax)
    for found, row in zip(drawn(ax), [0, 1, 0], strict=True):
        assert_same_points(found, batch[row].vertices())
    assert len(ax.texts) == texts
    assert len({patch.get_edgecolor() for patch in ax.patches}) == 4
    assert legend(ax) == ["few", "many", "again"]
    corners = {name.get_text(): name.xy[0] for name in ax.texts if hasattr(name, "xy")}
    assert corners == {"a": 0, "b": 1, "c": 0.5}


@pytest.mark.parametrize("k", [2, 4])
def test_other_numbers_of_outcomes_are_refused(k):
    with pytest.raises(ValueError, match=f"three outcomes, but Q has {k}"):
        plot.simplex(cr.ProbabilityIntervals.vacuous(range(k)))
