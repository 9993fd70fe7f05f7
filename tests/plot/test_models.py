from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot as plt
from sklearn.compose import make_column_transformer
from sklearn.linear_model import BayesianRidge, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import credal as cr
from credal import learn, plot
from tests.plot.drawn import legend
from tests.plot.models import Line, Plane

X, Y = np.array([[0.0, 10], [10, 30], [4, 20]]), ["b", "a", "b"]


class SplitLine(Line):
    confidence_level = 0.95

    def predict_uncertainty(self, rows):
        return cr.Uncertainty(*np.outer([1, 0.75, 0.25], np.ones(len(rows))))


def offsets(band):
    """The distinct heights of a band's outline above the line y = 2x."""
    return np.unique((band.get_paths()[0].vertices @ [-2, 1]).round(3)).tolist()


def test_rejection_curves_differ_in_colour_and_dashes():
    y, y_pred = [1, 1, 0, 0], [1, 1, 0, 1]
    ax = plot.rejection_curve(y, y_pred, [1, 2, 3, 4], label="good")
    good, bad = plot.rejection_curve(y, y_pred, [4, 3, 2, 1], label="bad", ax=ax).lines
    assert good.get_xydata().tolist() == [[0, 0.75], [0.25, 1], [0.5, 1], [0.75, 1]]
    np.testing.assert_allclose(bad.get_ydata(), [3 / 4, 2 / 3, 1 / 2, 0])
    assert good.get_color() != bad.get_color()
    assert good.get_linestyle() != bad.get_linestyle()
    assert legend(ax) == ["good", "bad"]


@pytest.mark.parametrize(
    ("by", "weights"), [("total", [1, 1]), ("aleatoric", [1, 0]), ("epistemic", [0, 1])]
)
def test_each_cell_of_a_map_shows_the_uncertainty_at_its_centre(by, weights):
    ax = plot.uncertainty_map(Plane(), X, by=by)
    [mesh] = ax.collections
    corners = mesh.get_coordinates()
    centres = (corners[1:, 1:] + corners[:-1, :-1]) / 2
    np.testing.assert_allclose(mesh.get_array(), np.asarray(centres) @ weights)
    assert (ax.get_xlim(), ax.get_ylim()) == ((-1, 11), (8, 32))
    assert mesh.colorbar.ax.get_ylabel() == f"{by} uncertainty"


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, partial(pd.DataFrame, dtype="Int64")]
)
def test_a_map_leaves_out_the_rows_that_lack_a_cell(frame):
    table = frame({"u": [0.0, 10, 4, None], "v": [10.0, 30, None, 20]})
    ax = plot.uncertainty_map(Plane(), table, ["b", "a", "b", "a"])
    assert (ax.get_xlim(), ax.get_ylim()) == ((-1, 11), (8, 32))
    drawn = [np.ma.compress_rows(marks.get_offsets()).tolist() for marks in ax.collections[1:]]
    assert drawn == [[[10, 30]], [[0, 10]]]


def test_rows_are_marked_by_class_in_the_order_of_the_model():
    ax = plot.uncertainty_map(Plane(), X, Y)
    _, a, b = ax.collections
    assert legend(ax) == ["a", "b"]
    assert (a.get_offsets().tolist(), b.get_offsets().tolist()) == ([[10, 30]], [[0, 10], [4, 20]])
    assert len(a.get_paths()[0]) != len(b.get_paths()[0])


def test_limits_set_beforehand_are_filled_and_a_constant_feature_has_room():
    ax = plt.subplots()[1]
    ax.set_xlim(-50, 50)
    corners = plot.uncertainty_map(Plane(), [[1, 0]], ax=ax).collections[0].get_coordinates()
    assert corners[[0, -1], [0, -1]].tolist() == [[-50, -0.1], [50, 0.1]]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_gets_a_frame_with_its_columns(frame):
    table = frame({"age": [0, 1, 5, 6], "mass": [3.0, 1, 2, 4]})
    scale = make_column_transformer((StandardScaler(), ["mass", "age"]))
    model = make_pipeline(scale, learn.ReliableParzenClassifier(1.0)).fit(table, [0, 0, 1, 1])
    ax = plot.uncertainty_map(model, table)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("age", "mass")
    cell = np.asarray(ax.collections[0].get_coordinates())[20:22, 30:32].mean(axis=(0, 1))
    expected = learn.predict_uncertainty(model, frame({"age": cell[:1], "mass": cell[1:]}))
    assert ax.collections[0].get_array()[20, 30] == pytest.approx(expected.epistemic[0])


def test_bands_show_the_prediction_the_interval_and_the_rows():
    ax = plot.bands(Line(), X[:, :1], X[:, 1])
    rows, band = ax.collections
    x, prediction = ax.lines[0].get_data()
    np.testing.assert_array_equal(prediction, 2 * x)
    assert offsets(band) == [-1, 3]
    assert rows.get_offsets().tolist() == X.tolist()


def test_the_inner_band_is_the_normal_interval_of_the_epistemic_variance():
    inner, outer = plot.bands(SplitLine(), X[:, :1]).collections
    assert (offsets(inner), offsets(outer)) == ([-0.98, 0.98], [-1, 3])


def test_bands_see_through_a_pipeline():
    model = make_pipeline(StandardScaler(), learn.BayesianRegressor(BayesianRidge()))
    x, prediction = plot.bands(model.fit(X[:, :1], X[:, 1]), X[:, :1]).lines[0].get_data()
    np.testing.assert_allclose(prediction, model.predict(x[:, None]))


def test_an_infinite_interval_fills_the_axes():
    model = Line()
    model.predict_interval = lambda rows: rows + np.array([-np.inf, np.inf])
    ax = plot.bands(model, X[:, :1])
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert tuple(np.unique(heights)) == ax.get_ylim()
    assert heights.min() < -2 < 22 < heights.max()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.uncertainty_map(Plane(), X[:, :1]), r"shape \(N, 2\)"),
        (lambda: plot.uncertainty_map(Plane(), X[:0]), "at least one row"),
        (lambda: plot.uncertainty_map(Plane(), [[0, np.inf]]), r"X\[0, 1\] must be finite"),
        (lambda: plot.uncertainty_map(Plane(), pd.DataFrame({"u": [np.inf]})), r"X\[0, 'u'\]"),
        (lambda: plot.uncertainty_map(Plane(), [[0, np.nan]]), "column 1 of X has only missing"),
        (lambda: plot.uncertainty_map(Plane(), [["a", "b"]]), "real numbers"),
        (lambda: plot.uncertainty_map(Plane(), X, Y[:2]), "y has 2 rows, but X has 3"),
        (lambda: plot.uncertainty_map(Plane(), X, by="noise"), "by must be one of"),
        (lambda: plot.uncertainty_map(Plane(), X, ax="left"), "ax must be one"),
        (lambda: plot.uncertainty_map(Line(), X), "no predict_uncertainty"),
        (lambda: plot.bands(Line(), X), r"shape \(N, 1\)"),
        (lambda: plot.bands(Line(), X[:, :1], X), "one number a row"),
        (lambda: plot.bands(Line(), X[:, :1], [1]), "y has 1 rows"),
        (lambda: plot.bands(LinearRegression(), X[:, :1]), "no predict_interval.*Regressor"),
        (lambda: plot.rejection_curve([0], [0, 1], [0]), "as many rows"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(call, message):
    with pytest.raises(cr.CredalError, match=message):
        call()
    assert not plt.get_fignums()


def test_labelled_targets_are_drawn_at_their_own_rows():
    X = pd.DataFrame({"u": [0.0, 1, 5, 6], "v": [0.0, 1, 0, 1]}, index=[*"abcd"])
    y = pd.Series([1, 1, 2, 3], X.index)
    for draw, model, rows in [
        (plot.bands, learn.BayesianRegressor(BayesianRidge()), X[["u"]]),
        (plot.uncertainty_map, learn.ReliableParzenClassifier(1.0), X),
    ]:
        pictures = [draw(model.fit(rows, y), rows, given) for given in (y, y[::-1])]
        first, second = ([c.get_offsets().tolist() for c in ax.collections] for ax in pictures)
        assert first == second
