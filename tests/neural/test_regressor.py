import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.integrate import cumulative_trapezoid
from sklearn.utils.estimator_checks import check_estimator

import credal as cr
from credal._core.errors import InputError
from credal.neural import NeuralRegressor
from credal.neural._losses import QuantileLoss
from credal.neural._rows import Split
from credal.neural._threads import one_torch_thread
from tests.learn.conventions import DRAWS_ROWS

both_losses = pytest.mark.parametrize("loss", ["gaussian", "quantile"])


def noise(X):
    return 0.1 + 0.1 * (X[:, 0] + 3)


def draw(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-3, 3, (n_rows, 1))
    return X, rng.normal(2 * np.sin(X[:, 0]), noise(X))


def small(**settings):
    defaults = {"n_members": 2, "hidden_layer_sizes": (16,), "max_steps": 50, "random_state": 0}
    return NeuralRegressor(**defaults | settings)


@both_losses
def test_the_defaults_recover_known_noise(loss):
    model = NeuralRegressor(loss=loss, random_state=0).fit(*draw(1000))
    X, y = draw(5000, seed=1)
    assert 0.85 <= cr.metrics.interval_report(y, model.predict_interval(X)).coverage <= 0.95
    inside = model.predict_uncertainty(X)
    assert np.abs(np.sqrt(inside.aleatoric) / noise(X) - 1).mean() < 0.15
    assert model.predict_uncertainty([[-9], [9]]).epistemic.min() > 3 * inside.epistemic.mean()


@both_losses
def test_mean_variance_and_interval_are_those_of_the_density(loss):
    X, y = draw(100)
    model = small(loss=loss, dropout=0.2, n_samples=3, confidence_level=0.8).fit(X, 7 * y + 50)
    grid = np.linspace(-100, 200, 60_001)
    density = np.exp(model.log_density(np.ones((len(grid), 1)), grid))
    cumulative = cumulative_trapezoid(density, grid, initial=0)
    mean = np.trapezoid(grid * density, grid)
    assert cumulative[-1] == pytest.approx(1, abs=1e-3)
    assert model.predict([[1]]) == pytest.approx([mean], rel=1e-3)
    variance = np.trapezoid((grid - mean) ** 2 * density, grid)
    assert model.predict_uncertainty([[1]]).total == pytest.approx([variance], rel=1e-3)
    levels = np.interp(model.predict_interval([[1]])[0], grid, cumulative)
    assert levels == pytest.approx([0.1, 0.9], abs=1e-3)


@pytest.mark.parametrize("size", [1, 100, 1e20])
def test_quantiles_never_cross(size):
    outputs = np.random.default_rng(0).normal(0, size, (200, 2, 13))
    assert (np.diff(QuantileLoss().mixture(outputs).quantiles) > 0).all()


def test_one_member_has_epistemic_variance_only_with_dropout():
    X, y = draw(50)
    with pytest.warns(cr.CredalWarning, match="never disagrees"):
        assert not small(n_members=1).fit(X, y).predict_uncertainty(X).epistemic.any()
    assert small(n_members=1, dropout=0.1).fit(X, y).predict_uncertainty(X).epistemic.all()


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def test_a_seed_repeats_a_fit_and_torch_is_left_alone(three_threads):
    X, y = draw(50)
    state = torch.get_rng_state()
    model = small(dropout=0.1).fit(X, y)
    expected = model.predict(X)
    with torch.inference_mode():
        assert (small(dropout=0.1).fit(X, y).predict(X) == expected).all()
    assert (small(dropout=0.1, random_state=1).fit(X, y).predict(X) != expected).all()
    assert (pickle.loads(pickle.dumps(model)).predict(X) == expected).all()
    assert model.predict(X[7:8]) == pytest.approx(expected[7:8], rel=1e-12)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == 3


def test_units_do_not_matter():
    X, y = draw(50)
    moved = small().fit(1e200 * X, 1e-6 * y + 3).predict_interval(1e200 * X)
    assert (moved - 3) * 1e6 == pytest.approx(small().fit(X, y).predict_interval(X), abs=1e-3)


def test_members_hold_out_different_rows_and_never_train_on_them():
    split = Split.draw(50, 5, 0.1, torch.Generator())
    held, kept = split.held, split.kept
    assert len(held.unique()) == 25
    assert (torch.cat([held, kept], dim=1).sort().values == torch.arange(50)).all()


def test_early_stopping_keeps_pure_noise_from_being_learnt():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 10)), rng.normal(size=1200)
    model = NeuralRegressor(max_steps=600, random_state=0).fit(X[:200], y[:200])
    assert model.best_steps_.max() < 300
    assert model.log_density(X[200:], y[200:]).mean() > -1.6  # the truth gives -1.42


@both_losses
@pytest.mark.parametrize("value", [0.0, 0.1, -3e8])
def test_a_constant_target_and_column_work(loss, value):
    X = np.column_stack([draw(30)[0], np.full(30, value)])
    model = small(loss=loss).fit(X, np.full(30, value))
    assert model.predict_interval(X) == pytest.approx(np.full((30, 2), value), rel=1e-8, abs=1e-8)
    assert np.isfinite(model.log_density(X, np.full(30, value))).all()


def test_a_progress_bar_shows_only_on_request(capsys):
    small().fit(*draw(20))
    assert not capsys.readouterr().err
    with cr.config(progress=True):
        small().fit(*draw(20))
    assert "training" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"learning_rate": 1e3}, "diverged.*learning_rate"),
        ({"learning_rate": 1e30, "loss": "quantile"}, "diverged.*learning_rate"),
        ({"validation_fraction": 0.01}, "too few rows to hold any out"),
        ({"loss": "huber"}, "loss must be"),
        ({"dropout": 1}, "dropout"),
        ({"n_members": 0}, "n_members"),
        ({"confidence_level": 90}, "confidence_level"),
        ({"hidden_layer_sizes": ()}, "hidden_layer_sizes"),
        ({"device": "abacus"}, "device 'abacus'"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        small(**settings).fit(*draw(30))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_are_refused(bad):
    X, y = draw(20)
    with pytest.raises(InputError, match=r"X contains (NaN|infinity)"):
        small().fit(X + bad, y)
    with pytest.raises(InputError, match=r"y\[0\] must be finite"):
        small().fit(X, y + bad)
    with pytest.raises(InputError, match=r"X contains (NaN|infinity)"):
        small().fit(X, y).predict([[bad]])


def sine(n_rows):
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (n_rows, 1))
    return X, np.sin(X[:, 0]) + rng.normal(0, 0.02, n_rows)


def test_one_outlier_is_not_taken_for_divergence():
    X, y = sine(1000)
    model = NeuralRegressor(max_steps=1500, random_state=0).fit(X, y + 10 * (np.arange(1000) == 0))
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize("seed", [5, 14, 64])
def test_a_member_that_is_too_sure_is_not_taken_for_divergence(seed):
    model = NeuralRegressor(max_steps=25, random_state=seed).fit([[0], [1]] * 10, [3, 5] * 10)
    assert model.predict([[0], [1]]) == pytest.approx([3, 5], abs=0.5)


def test_a_callers_autocast_changes_nothing():
    X, y = sine(50)
    with torch.autocast("cpu"):
        inside = small().fit(X, y).predict(X)
    assert np.array_equal(inside, small().fit(X, y).predict(X))


def test_fits_that_overlap_in_threads_restore_torchs_thread_count(three_threads):
    first, second = one_torch_thread(), one_torch_thread()
    with ThreadPoolExecutor(1) as other:
        first.__enter__()
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        other.submit(second.__exit__, None, None, None).result()
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3


def test_numbered_columns_must_keep_their_order():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)))
    model = small().fit(frame, frame[0])
    with pytest.raises(InputError, match="columns of training, in order"):
        model.predict(frame[[1, 0]])


def test_it_follows_scikit_learn():
    check_estimator(
        small(max_steps=40, learning_rate=0.03), on_skip=None, expected_failed_checks=DRAWS_ROWS
    )
