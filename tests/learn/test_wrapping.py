"""What the wrappers make of unusual estimators, labels and frames."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from credal import learn
from credal._core.errors import InputError

X, y = load_iris(return_X_y=True)


def frozen_pipeline(n_rows):
    return make_pipeline(FrozenEstimator(GaussianNB().fit(X[:n_rows], y[:n_rows])))


def test_a_pipeline_that_ends_frozen_keeps_the_column_of_an_absent_class():
    model = learn.ConformalClassifier(frozen_pipeline(150)).fit(X[:100], y[:100])
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.predict_set(X).shape == (150, 3)


@pytest.mark.parametrize(("method", "cause"), [("split", "does not know"), ("full", "frozen")])
def test_a_pipeline_that_ends_frozen_cannot_learn_a_class(method, cause):
    with pytest.raises(InputError, match=cause):
        learn.ConformalClassifier(frozen_pipeline(100), method=method).fit(X, y)


def test_an_ensemble_does_not_sample_the_rows_of_a_distance_matrix():
    distances = np.abs(X[:, 2, None] - X[:, 2])
    members = [KNeighborsClassifier(k, metric="precomputed") for k in (3, 5, 7)]
    for estimator in (members[0], members):
        with pytest.raises(InputError, match="precomputed"):
            learn.CredalEnsembleClassifier(estimator).fit(distances, y)
    model = learn.CredalEnsembleClassifier(members, trim=0).fit(distances, y)
    assert model.score(distances, y) > 0.9


@pytest.mark.parametrize(
    "wrapper",
    [learn.CredalEnsembleClassifier, learn.VennAbersClassifier, learn.UtilitySetClassifier],
)
def test_a_model_without_classes_is_refused(wrapper):
    with pytest.raises(InputError, match="must be a classifier"):
        wrapper(GaussianMixture()).fit(X, y)


def test_venn_abers_refuses_several_outputs():
    both = KNeighborsClassifier().fit(X, np.column_stack([y, y]))
    with pytest.raises(InputError, match="several outputs"):
        learn.VennAbersClassifier(FrozenEstimator(both)).fit(X, y)


def test_venn_abers_takes_integers_held_as_objects():
    model = learn.VennAbersClassifier(GaussianNB(), random_state=0)
    expected = model.fit(X, y - 1).predict_proba(X)
    np.testing.assert_array_equal(model.fit(X, (y - 1).astype(object)).predict_proba(X), expected)


@pytest.mark.parametrize(
    "kind",
    [
        learn.NullSetClassifier,
        learn.ReliableClassifier,
        learn.ReliableParzenClassifier,
        learn.VersionSpaceClassifier,
    ],
)
def test_numbered_columns_out_of_order_are_refused(kind):
    frame = pd.DataFrame(X)
    model = kind().fit(frame, y == 0)
    with pytest.raises(InputError, match="in order"):
        model.predict_set(frame[[3, 2, 1, 0]])
