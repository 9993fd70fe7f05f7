"""The default classifier: its pool, its folds, its bounds and its split."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brute
from scipy.special import expit
from scipy.stats import entropy, multivariate_normal
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

import credal as cr
from credal.learn import CredalClassifier, GenerativeForestClassifier, UtilitySetClassifier
from credal.learn._default import classifier, folds, members, novelty, pool, typicality
from tests.learn.conventions import DRAWS_ROWS

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 8))


@pytest.fixture(autouse=True)
def small_members(monkeypatch):
    monkeypatch.setattr(members, "N_TREES", 5)
    monkeypatch.setattr(members, "N_ROUNDS", 5)


def fitted(*args, **kwargs):
    return CredalClassifier(random_state=0).fit(*args, **kwargs)


def test_the_weights_minimise_the_penalised_loss():
    rng = np.random.default_rng(0)
    p, weights = rng.dirichlet(np.ones(3), (2, 50)), rng.random(50)
    base = np.array([0.5, 0.3, 0.2])
    y = np.array([rng.choice(3, p=row) for row in p[0] * p[1] / (p[0] * p[1]).sum(1)[:, None]])

    def loss(w):
        pooled = p[0] ** w[0] * p[1] ** w[1] * base ** (1 - w.sum())
        chances = pooled[np.arange(50), y] / pooled.sum(axis=1)
        return 2.5 * ((w - 0.5) ** 2).sum() - weights @ np.log(chances)

    best = brute(loss, [(0, 2)] * 2, Ns=5)
    evidence = np.log(p / base).swapaxes(0, 1)
    assert_allclose(pool.pool_weights(np.log(base), evidence, y, weights), best, atol=1e-3)


def test_the_member_that_suits_the_table_gets_the_weight():
    for y, member in (X.sum(axis=1) > 0, 2), (np.abs(X[:, 0]) > 0.7, 1):
        model = fitted(X[:300], y[:300])
        assert model.weights_[0].argmax() == member
        assert model.score(X[300:], y[300:]) > 0.93


@pytest.fixture
def samples(monkeypatch):
    """The rows that each set of members is fitted to."""
    seen, fit = [], members.fit_members
    monkeypatch.setattr(classifier, "fit_members", lambda s, *a: seen.append(s) or fit(s, *a))
    return seen


def test_folds_keep_groups_whole_so_that_copies_do_not_hide_noise(samples):
    groups = np.repeat(np.arange(60), 5)
    rows, y = X[groups], np.random.default_rng(1).integers(2, size=60)[groups]
    wary = fitted(rows, y, groups=groups).predict_set(X[100:]).all(axis=1).mean()
    assert [np.unique_counts(s.groups).counts.tolist() for s in samples[1:]] == [[5] * 40] * 3
    assert fitted(rows, y).predict_set(X[100:]).all(axis=1).mean() < 0.5 < wary


@pytest.mark.parametrize("scale", [1, 1e200])
def test_weights_reach_every_member(scale):
    rows, y = [[0], [0], [1], [1]] * 50, [0, 1, 0, 1] * 50
    found = fitted(rows, y, np.tile([9, 1, 1, 9], 50) * scale).predict_proba([[0], [1]])
    assert_allclose(found, [[0.9, 0.1], [0.1, 0.9]], atol=0.04)


@pytest.mark.parametrize("groups", [None, [0, 0, 1, 1, 1], [0, 0, 1, 1, 2]])
def test_a_tiny_table_with_a_lone_class_and_empty_columns(groups):
    rows = pd.DataFrame({"x": [*"aabbc"], "none": np.nan, "once": [1, *[np.nan] * 4], "same": 2.0})
    model = fitted(rows, [*"ppqqr"], groups=groups)
    assert model.predict(rows[:4]).tolist() == [*"ppqq"]
    assert model.predict_proba(rows).shape == (5, 3)


def test_a_table_that_says_nothing_gives_every_class():
    assert fitted([[1.0]] * 60, [*"ab"] * 30).predict_set([[1.0], [5.0]]).all()


def test_the_folds_of_a_large_table_share_some_rows_of_every_class(monkeypatch, samples):
    monkeypatch.setattr(folds, "_LEAST_ROWS", 300)
    fitted(X, np.arange(600) < 6)
    assert [np.bincount(s.y).tolist() for s in samples] == [[594, 6], *[[198, 2]] * 3]


@pytest.mark.parametrize(
    "given", [{}, {"sample_weight": np.arange(600) % 3}, {"groups": X[:, 0] // 1}]
)
def test_the_trees_of_a_large_table_draw_some_of_its_rows(monkeypatch, given):
    flips = np.random.default_rng(1).random(600) < 0.5
    whole = len(fitted(X, flips, **given)._members.circuit.masses)
    monkeypatch.setattr(members, "_MOST_DRAWS", 100)
    assert len(fitted(X, flips, **given)._members.circuit.masses) < whole / 2


def test_a_seed_repeats_on_any_threads_and_leaves_them_as_they_were():
    with threadpool_limits(2):
        y, before = X[:100, 0] > 0, threadpool_info()
        other = CredalClassifier(random_state=0, n_jobs=-1).fit(X[:100], y)
        assert_array_equal(other.predict_proba(X), fitted(X[:100], y).predict_proba(X))
        after = threadpool_info()
    assert all(pool in after for pool in before)


@pytest.mark.parametrize("n_jobs", ["all", 0, 1.5])
def test_a_bad_number_of_threads_is_named(n_jobs):
    with pytest.raises(cr.InputError, match="n_jobs must be"):
        CredalClassifier(n_jobs=n_jobs).fit(X, X[:, 0] > 0)


def test_a_model_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(members, "N_TREES", 10**7)
    with pytest.raises(cr.IntractableError, match="limit is 3 GB"):
        fitted(X, X[:, 0] > 0)


def test_check_estimator(monkeypatch):
    monkeypatch.setattr(members, "N_TREES", 2)
    monkeypatch.setattr(members, "N_ROUNDS", 1)
    check_estimator(CredalClassifier(), expected_failed_checks=DRAWS_ROWS, on_skip=None)


@pytest.mark.filterwarnings("ignore:.*a category that training never saw")
@pytest.mark.parametrize("make", [CredalClassifier, GenerativeForestClassifier])
def test_a_row_that_says_nothing_keeps_both_classes(make, monkeypatch):
    monkeypatch.setattr(members, "N_TREES", 100)
    sky = pd.Categorical(["sun"] * 60 + ["rain"] * 60 + ["hail"], ["fog", "sun", "hail", "rain"])
    y, weights = ["go"] * 60 + ["stay"] * 61, [1] * 120 + [0]
    model = make(random_state=0).fit(pd.DataFrame({"sky": sky}), y, sample_weight=weights)
    new = pd.DataFrame({"sky": [None, "fog", "hail", "snow", "sun", "rain"]})
    p, sets = model.predict_proba(new), model.predict_set(new)
    assert np.abs(p[:4] - 0.5).max() < 0.02
    assert sets.tolist() == [[True, True]] * 4 + [[True, False], [False, True]]


@pytest.mark.parametrize("make", [CredalClassifier, GenerativeForestClassifier])
def test_numbers_too_large_for_a_tree_keep_their_ranks(make):
    y = np.arange(40) % 2
    X = 1e200 * (1.0 + y[:, None])
    assert make(random_state=0).fit(X, y).score(X, y) == 1


def test_coin_flips_are_noise_and_far_rows_are_ignorance():
    flips = np.random.default_rng(1).random(500) < 0.5
    model = fitted(X[:500], flips)
    near, far = model.predict_uncertainty(X[500:]), model.predict_uncertainty(X[500:] + 9)
    assert near.aleatoric.mean() > 0.93
    assert near.epistemic.mean() < 0.06
    assert far.epistemic.min() > 0.99
    assert_allclose(model.predict_credal_set(X[500:] + 9).upper, 1, atol=1e-8)


def test_the_bounds_hold_most_true_probabilities_and_narrow_with_rows(monkeypatch):
    monkeypatch.setattr(members, "N_TREES", 30)
    monkeypatch.setattr(members, "N_ROUNDS", 30)
    chances = expit(2 * X[:, 0] - X[:, 1])
    y, widths = np.random.default_rng(1).random(600) < chances, []
    for n_rows in 100, 500:
        lower, upper = fitted(X[:n_rows], y[:n_rows]).predict_credal_set(X[500:]).bounds()
        assert ((lower[:, 1] <= chances[500:]) & (chances[500:] <= upper[:, 1])).mean() > 0.8
        widths.append((upper - lower).mean())
    assert widths[1] < min(0.4, 0.8 * widths[0])


def test_the_answers_agree_with_each_other_in_blocks_of_any_size(monkeypatch):
    model = fitted(X[:200], X[:200, :3].argmax(axis=1)).set_params(utility="u80")
    rows = np.r_[X[200:230], np.where(X[230:250] > 0.5, np.nan, X[230:250]), 50 * X[250:260]]
    p = model.predict_proba(rows)
    monkeypatch.setattr("credal._core.arrays.BLOCK", 200)
    (lower, upper), parts = model.predict_credal_set(rows).bounds(), model.predict_uncertainty(rows)
    assert ((lower <= p + 1e-12) & (p <= upper + 1e-12)).all()
    assert_allclose(parts.total, entropy(p, base=2, axis=1))
    assert min(parts.aleatoric.min(), parts.epistemic.min()) >= 0
    assert_array_equal(model.predict(rows), p.argmax(axis=1))
    assert_array_equal(model.predict_set(rows), cr.decision.best_set(p, utility="u80"))


def test_a_broken_correlation_is_ignorance_though_each_cell_is_usual():
    twins = np.c_[X[:, :4], X[:, 0] + 0.05 * X[:, 4]]
    model = fitted(twins[:300], X[:300, 1] > 0)
    apart = twins[300:][np.abs(X[300:, 0] - 1) < 0.3] * [1, 1, 1, 1, -1]
    assert model.predict_set(apart).all()


def test_distances_leave_out_the_missing_cells():
    covariance, means, rows = np.cov(X[:20, :4].T), X[20:23, :4], X[30:40, :4].copy()
    rows[:, 1:][rows[:, 1:] > 0.5] = np.nan
    distances = typicality._squared_distances(rows, means, covariance)
    for row, found in zip(rows, distances, strict=True):
        seen = ~np.isnan(row)
        normal = multivariate_normal(row[seen], covariance[np.ix_(seen, seen)])
        assert_allclose(found, 2 * (normal.logpdf(row[seen]) - normal.logpdf(means[:, seen])))


def test_a_new_category_is_ignorance_unless_new_ones_are_usual():
    words = np.array([*"ab"] * 150, object)
    tail = np.where(np.arange(300) % 5 == 0, np.arange(300).astype(str) + "th", words)
    found = []
    for column in words, tail:
        model = fitted(pd.DataFrame({"x": X[:300, 0], "word": column}), X[:300, 0] > 0)
        new = pd.DataFrame({"x": X[300:400, 0], "word": "new"})
        found.append(model.predict_uncertainty(new).epistemic.mean())
    assert found[0] > 0.9
    assert found[1] < 0.4


def test_the_counts_of_a_frequency_table_are_observations():
    model = fitted([[0], [0], [1], [1]], [*"abab"], [900, 100, 200, 800])
    assert_allclose(model.predict_proba([[0], [1]])[:, 0], [0.9, 0.2], atol=0.02)
    assert np.ptp(model.predict_credal_set([[0], [1]]).bounds(), axis=0).max() < 0.3


def test_heavy_rows_are_not_taken_for_many():
    flips = np.random.default_rng(1).random(200) < 0.5
    model = fitted(X[:200], flips, np.full(200, 1000))
    assert model.predict_uncertainty(X[200:]).aleatoric.mean() > 0.85
    assert np.ptp(model.predict_credal_set(X[200:]).bounds(), axis=0).min() > 0.3


def test_utility_sets_wrap_it_by_default():
    y = X[:60, 0] > 0
    wrapper = UtilitySetClassifier(random_state=0).fit(X[:60], y)
    assert_array_equal(wrapper.predict_set(X), fitted(X[:60], y).predict_set(X))


def test_a_fit_shows_progress(capsys):
    with cr.config(progress=True):
        fitted(X[:60], X[:60, 0] > 0)
    assert "fits" in capsys.readouterr().err


def test_a_rare_class_is_given_its_own_rate():
    rows = np.repeat([[0], [1]], 2, axis=0)
    model = fitted(rows, [0, 1, 0, 1], [99_980, 20, 99_800, 200])
    truth = np.array([0.0002, 0.002])
    assert_allclose(model.predict_proba([[0], [1]])[:, 1], truth, rtol=0.4)
    lower, upper = model.predict_credal_set([[0], [1]]).bounds()
    assert ((lower[:, 1] <= truth) & (truth <= upper[:, 1])).all()


def test_light_weights_act_as_those_with_a_mean_of_one():
    y, weights = X[:100, 0] > 0, np.tile([0.5, 1.5], 50)
    light = fitted(X[:100], y, weights * 2.0**-20)
    assert_allclose(light.predict_proba(X), fitted(X[:100], y, weights).predict_proba(X), atol=1e-6)


def test_a_few_odd_rows_in_training_do_not_vouch_for_shifted_ones():
    word = np.array(["odd", "queer", "rum"] + ["usual"] * 597)
    table = pd.DataFrame({"x": X[:, 0], "word": word})
    model = fitted(table, X[:, 0] > 0)
    assert model.predict_set(pd.DataFrame({"x": [-4.5, 4.5], "word": "usual"})).all()


@pytest.mark.parametrize(("n_odd", "n_counted"), [(0, 0), (3, 0), (12, 7)])
def test_no_more_than_five_outliers_are_left_uncounted(n_odd, n_counted):
    levels, none = np.r_[np.full(n_odd, -100), np.linspace(-1, 0, 1000)], np.zeros(1000 + n_odd)
    reference = novelty.Novelty.of(np.zeros(3), levels, none, none + 1)
    assert_allclose(reference.n_as_strange(np.array([[-50]]), np.zeros(1)), n_counted)
    share = novelty.distrust([reference] * 3, np.full((1, 1, 3), -50), np.zeros(1), np.zeros(1))
    assert_allclose(share, 1 / (1 + 2 * n_counted))


@pytest.mark.parametrize("rule", ["expected", "minimax_regret"])
def test_a_frame_asks_each_model_once_and_has_the_methods_answers(monkeypatch, rule):
    model, asked, logs = fitted(X[:100], (X[:100, 0] > 0) * 1), [], members.Members.logs
    costs = {"no": {0: 0, 1: 5}, "yes": {0: 1, 1: 0}}
    monkeypatch.setattr(members.Members, "logs", lambda *a: asked.append(a) or logs(*a))
    frame = cr.learn.predict_frame(model, X, costs=costs, rule=rule)
    assert len(asked) == 4
    assert_array_equal(frame["prediction"], model.predict(X))
    assert frame["set"].tolist() == cr.learn.set_labels(model.predict_set(X), model.classes_)
    assert_array_equal(frame[["total", "aleatoric", "epistemic"]].T, model.predict_uncertainty(X))
    assert_array_equal(frame[["lower 0", "lower 1"]], model.predict_credal_set(X).lower)
    assert_array_equal(frame["action"], cr.learn.predict_action(model, X, costs, rule=rule))


@pytest.mark.parametrize("mistyped", [10, 1e12])
@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_rare_flags_and_a_mistyped_cell_do_not_hide_a_number_out_of_range(unit, mistyped):
    rng = np.random.default_rng(1)
    table = np.c_[X[:, 0], rng.integers(11, size=600), rng.random((600, 15)) < 0.02]
    table[0, 1] = mistyped
    model, new = fitted(table[:500] * unit, X[:500, 0] > 0), table[500:].copy()
    assert model.predict_set(new * unit).all(axis=1).mean() < 0.15
    for number in -4, 14:
        new[:, 1] = number
        assert model.predict_set(new * unit).all()


@pytest.mark.parametrize(("column", "number"), [(1, 0), (1, 100), (2, -5)])
def test_long_tails_do_not_hide_a_number_past_a_bounded_end(column, number):
    rng = np.random.default_rng(1)
    table = np.exp(rng.normal(size=(700, 21)))
    table[:, 1] = rng.uniform(18, 80, 700)
    model, new = fitted(table[:600], table[:600, 0] > 1), table[600:]
    new[:, column] = number
    assert model.predict_set(new).all()


def test_the_next_year_is_ordinary_and_the_next_decade_is_not():
    model = fitted(np.c_[X[:500, :2], 2003 + np.arange(500) % 6], X[:500, 0] > 0)
    soon, late = (model.predict_set(np.c_[X[500:, :2], [year] * 100]) for year in (2009, 2018))
    assert soon.all(axis=1).mean() < 0.2
    assert late.all()


@pytest.mark.parametrize("weights", [(1e-200, 1e200), (1e-320, 1)])
def test_a_class_of_next_to_no_weight_is_never_predicted(weights):
    y = X[:100, 0] > 0
    model = fitted(X[:100], y, np.where(y, *weights))
    assert not model.predict(X).any()
    assert model.predict_proba(X[:100][~y])[:, 1].mean() < 0.1


def test_skewed_columns_that_rise_together_are_strange_within_their_ranges():
    table = np.exp(1.5 * X)
    model, new = fitted(table[:500], X[:500, 0] > 0), table[500:]
    raised = np.minimum(new + 3 * table.std(axis=0) * (np.arange(8) > 3), table[:500].max(axis=0))
    assert model.predict_set(raised).all(axis=1).mean() > 0.9


def test_the_weeks_after_training_are_ordinary_and_later_years_are_not():
    days = pd.date_range("2020-01-01", periods=500, freq="2D")
    model = fitted(pd.DataFrame({"x": X[:500, 0], "day": days}), X[:500, 0] > 0)
    soon, late = (
        model.predict_set(pd.DataFrame({"x": X[500:, 0], "day": days[-1] + pd.Timedelta(days=n)}))
        for n in (14, 700)
    )
    assert soon.all(axis=1).mean() < 0.2
    assert late.all()
