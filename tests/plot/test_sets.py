import numpy as np
import pytest
from matplotlib import pyplot as plt

import credal as cr
from credal import plot

OF_BATCHES = [plot.simplex, plot.intervals, plot.contour]
SEASONS = cr.ProbabilityIntervals.from_counts([[6, 2, 0], [0, 1, 1]], outcomes=["w", "d", "l"])


def segments(line):
    return line.get_xydata().reshape(-1, 3, 2)[:, :2]


def test_intervals_run_between_the_bounds_with_the_first_outcome_on_top():
    ax = plot.intervals(SEASONS[0])
    expected = [[[0.6, 0], [0.8, 0]], [[0.2, 1], [0.4, 1]], [[0, 2], [0.2, 2]]]
    np.testing.assert_allclose(segments(ax.lines[0]), expected)
    assert [name.get_text() for name in ax.get_yticklabels()] == ["w", "d", "l"]
    assert ax.yaxis_inverted()
    assert ax.get_legend() is None


@pytest.mark.parametrize(("draw", "axis"), [(plot.intervals, 1), (plot.contour, 0)])
def test_sets_stand_side_by_side_whether_drawn_at_once_or_in_turn(draw, axis):
    batch, in_turn = draw(SEASONS), draw(SEASONS[1], ax=draw(SEASONS[0]))
    for one, other in zip(batch.lines, in_turn.lines, strict=True):
        np.testing.assert_array_equal(one.get_xydata(), other.get_xydata())
        assert one.get_color() == other.get_color()
    first, second = (segments(line)[:, 0, axis] - [0, 1, 2] for line in batch.lines)
    assert -0.5 < first.min() <= first.max() < 0 < second.min() <= second.max() < 0.5


def test_a_contour_over_numbers_is_sorted():
    ax = plot.contour(cr.Possibility({2.5: 1, -1: 0.25, 0: 0.5}))
    assert ax.lines[0].get_xydata().tolist() == [[-1, 0.25], [0, 0.5], [2.5, 1]]


@pytest.mark.parametrize("outcomes", [["a", "b"], [True, False], [1, np.inf], [(0, 1), 2]])
def test_a_contour_over_other_labels_has_a_stem_to_each_plausibility(outcomes):
    belief = cr.BeliefFunction({outcomes[0]: 0.75, frozenset(outcomes): 0.25}, outcomes=outcomes)
    ax = plot.contour(belief)
    assert segments(ax.lines[0]).tolist() == [[[0, 0], [0, 1]], [[1, 0], [1, 0.25]]]
    assert [name.get_text() for name in ax.get_xticklabels()] == list(map(str, outcomes))


@pytest.mark.parametrize("draw", OF_BATCHES)
def test_other_outcomes_cannot_be_drawn_over_a_picture(draw):
    ax = draw(SEASONS)
    with pytest.raises(ValueError, match=r"already shows \['w', 'd', 'l'\]"):
        draw(cr.ProbabilityIntervals.vacuous(["l", "d", "w"]), ax=ax)
    ax.clear()
    assert draw(cr.ProbabilityIntervals.vacuous(["l", "d", "w"]), ax=ax) is ax


@pytest.mark.parametrize("draw", OF_BATCHES)
def test_an_empty_batch_draws_no_set(draw):
    ax = draw(SEASONS[:0])
    assert not ax.lines
    assert not any(patch.get_fill() for patch in ax.patches)


@pytest.mark.parametrize("draw", OF_BATCHES)
def test_bad_input_is_named_and_leaves_no_figure(draw):
    with pytest.raises(ValueError, match="must be a CredalSet"):
        draw([0.2, 0.3, 0.5])
    with pytest.raises(ValueError, match="each of the 2 sets, but names 1"):
        draw(SEASONS, label="ab")
    with pytest.raises(cr.IntractableError, match="101 sets"):
        draw(SEASONS[[0] * 101])
    assert not plt.get_fignums()


def test_dominance_draws_the_covering_arrows_downwards_and_fills_the_maximal_acts():
    acts = {"low": [0, 0], "left": [5, 1], "right": [1, 5], "mid": [2, 1], "odd": [-1, 9]}
    ax = plot.dominance(cr.ProbabilityIntervals([0.01, 0.01], [1, 1]), acts)
    ax.figure.canvas.draw()
    names = {name.get_bbox_patch(): name.get_text() for name in ax.texts}
    arrows = {(names[arrow.patchA], names[arrow.patchB]): arrow for arrow in ax.patches}
    assert set(arrows) == {("left", "mid"), ("mid", "low"), ("right", "low")}
    for arrow in arrows.values():
        assert arrow.patchA.get_window_extent().y0 > arrow.patchB.get_window_extent().y1
    filled = {name for box, name in names.items() if box.get_facecolor() != (1, 1, 1, 1)}
    assert filled == {"left", "right", "odd"}
    assert len({name.get_position() for name in ax.texts}) == 5


def test_dominance_of_a_vacuous_set_is_one_row_and_a_batch_is_refused():
    ax = plot.dominance(cr.ProbabilityIntervals.vacuous(["a", "b"]))
    assert [name.get_position() for name in ax.texts] == [(0.25, 0), (0.75, 0)]
    assert not ax.patches
    with pytest.raises(ValueError, match="single set"):
        plot.dominance(SEASONS)


@pytest.mark.parametrize("draw", [plot.intervals, plot.dominance])
def test_a_new_figure_grows_until_the_names_stand_apart(draw):
    ax = draw(cr.ProbabilityIntervals.precise(np.arange(40) / 780))
    ax.figure.draw_without_rendering()
    boxes = [name.get_window_extent() for name in ax.texts or ax.get_yticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 40


def test_a_curve_is_not_drawn_over_named_outcomes():
    ax = plot.contour(cr.Possibility({"a": 1, "b": 0.3}))
    with pytest.raises(ValueError, match="already shows named outcomes"):
        plot.contour(cr.Possibility({0: 1, 1: 0.3}), ax=ax)


@pytest.mark.parametrize(("count", "letters"), [(3, 28), (8, 11)])
def test_long_names_of_acts_stay_apart(count, letters):
    names = [f"{i}" + "n" * (letters - 1) for i in range(count)]
    ax = plot.dominance(cr.ProbabilityIntervals.vacuous(names))
    ax.figure.canvas.draw()
    boxes = [name.get_bbox_patch().get_window_extent() for name in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * count
