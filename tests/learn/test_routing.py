import pickle
from dataclasses import asdict

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    KFold,
    RandomizedSearchCV,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

import credal as cr
from credal import learn, metrics
from credal.learn import NaiveCredalClassifier

X, CODES = load_iris(return_X_y=True, as_frame=True)
Y = np.array(["setosa", "versicolor", "virginica"])[CODES]
FOLDS = KFold(3, shuffle=True, random_state=0)
U65 = learn.set_scorer("u65")


def sepals():
    return make_column_transformer(("passthrough", [0, 1]))


def rounding():
    return FunctionTransformer(np.floor)


def inner():
    return NaiveCredalClassifier(s=3)


def flat():
    return make_pipeline(sepals(), rounding(), inner())


def search(model, parameter, kind=GridSearchCV, **options):
    """A search whose winner is s=3, because s=1000 always abstains."""
    return kind(model, {parameter: [1000, 3]}, scoring=U65, cv=FOLDS, **options)


# Each is the model of flat(), in which leaving out any step changes the sets.
WRAPPED = {
    "pipeline": flat,
    "skipped steps": lambda: Pipeline([("a", None), ("b", "passthrough"), *flat().steps]),
    "nested": lambda: make_pipeline(sepals(), make_pipeline(rounding(), make_pipeline(inner()))),
    "grid": lambda: search(flat(), "naivecredalclassifier__s"),
    "random": lambda: search(flat(), "naivecredalclassifier__s", RandomizedSearchCV, n_iter=2),
    "halving": lambda: search(flat(), "naivecredalclassifier__s", HalvingGridSearchCV),
    "search last": lambda: make_pipeline(sepals(), rounding(), search(inner(), "s")),
    "frozen": lambda: FrozenEstimator(flat().fit(X, Y)),
    "frozen search": lambda: FrozenEstimator(WRAPPED["grid"]().fit(X, Y)),
    "frozen last": lambda: make_pipeline(sepals(), FrozenEstimator(flat().fit(X, Y)[1:])),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_wrappers_give_what_the_steps_give_by_hand(name):
    model = pickle.loads(pickle.dumps(WRAPPED[name]().fit(X, Y)))
    table = np.floor(X.to_numpy()[:, :2])
    direct = inner().fit(table, Y)
    sets = direct.predict_set(table)
    assert len(set(sets.sum(axis=1))) > 1
    np.testing.assert_array_equal(learn.predict_set(model, X), sets)
    np.testing.assert_array_equal(
        learn.predict_credal_set(model, X).bounds(), direct.predict_credal_set(table).bounds()
    )
    np.testing.assert_array_equal(
        learn.predict_uncertainty(model, X), direct.predict_uncertainty(table)
    )
    assert U65(model, X, Y) == metrics.set_utility(Y, sets, classes=model.classes_)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_cross_validation_equals_a_loop_over_the_folds(n_jobs):
    y = np.array(["alone", *Y[1:]])  # the first class drops out of one training fold
    utilities = {"recall": "recall", "made": metrics.f_beta(2), "own": lambda size: 0.9**size}
    expected = []
    for train, test in FOLDS.split(X):
        model = flat().fit(X.iloc[train], y[train])
        sets, classes = model[-1].predict_set(model[:-1].transform(X.iloc[test])), model.classes_
        scores = asdict(metrics.set_report(y[test], sets, classes=classes))
        for name, utility in utilities.items():
            scores[name] = metrics.set_utility(y[test], sets, classes=classes, utility=utility)
        expected.append(scores)
    scoring = {name: learn.set_scorer(utilities.get(name, name)) for name in expected[0]}
    result = cross_validate(
        flat(), X, y, cv=FOLDS, scoring=scoring, n_jobs=n_jobs, error_score="raise"
    )
    for name in scoring:
        np.testing.assert_array_equal(result[f"test_{name}"], [fold[name] for fold in expected])


@pytest.mark.parametrize("routing", [False, True])
def test_nested_cross_validation(routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        nested, plain = (
            cross_validate(model, X, Y, cv=FOLDS, scoring={"u65": U65}, error_score="raise")
            for model in (WRAPPED["grid"](), flat())
        )
    np.testing.assert_array_equal(nested["test_u65"], plain["test_u65"])


@pytest.mark.parametrize("scoring", [U65, {"score": U65, "size": learn.set_scorer("mean_size")}])
def test_a_search_scores_weights_as_repeated_rows(scoring):
    weights = np.random.default_rng(0).integers(4, size=len(X))
    train, test = next(FOLDS.split(X))
    tuned = GridSearchCV(inner(), {}, scoring=scoring, refit=False, cv=[(train, test)])
    tuned.fit(X, Y, sample_weight=weights)
    train, test = np.repeat(train, weights[train]), np.repeat(test, weights[test])
    expected = U65(inner().fit(X.iloc[train], Y[train]), X.iloc[test], Y[test])
    assert tuned.cv_results_["mean_test_score"] == pytest.approx([expected], abs=1e-12)


@pytest.mark.parametrize("model", [inner(), flat(), WRAPPED["grid"](), FrozenEstimator(flat())])
def test_an_unfitted_model_is_refused(model):
    with pytest.raises(NotFittedError):
        learn.predict_set(clone(model), X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: learn.predict_credal_set(make_pipeline(sepals(), GaussianNB()).fit(X, Y), X),
            "GaussianNB has no predict_credal_set",
        ),
        (lambda: learn.predict_set(search(inner(), "s", refit=False).fit(X, Y), X), "refit=False"),
        (lambda: learn.predict_set(X, inner()), "DataFrame has no predict_set"),
        (lambda: learn.predict_set(NaiveCredalClassifier, X), "is the class"),
        (lambda: learn.set_scorer("accuracy"), "'u65'.*'determinacy'.*but is 'accuracy'"),
        (lambda: learn.set_scorer(["u65"]), "metric must be one of"),
        (lambda: learn.set_scorer(metrics.logarithmic), "makes a utility"),
        (lambda: learn.set_labels([[True, False]], ["a"]), r"shape \(1, 2\) for 1 classes"),
        (lambda: U65(inner().fit(X, Y), X, Y, [1]), "sample_weight has 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cr.CredalError, match=message):
        call()


def test_labels_are_plain_values_in_the_order_of_the_classes():
    sets = np.array([[1, 0, 1], [0, 0, 0], [0, 1, 0]], bool)
    assert repr(learn.set_labels(sets, np.array([9, 4, 6]))) == "[(9, 6), (), (4,)]"
    assert repr(learn.set_labels(sets[:1], np.array(["c", "b", "a"]))) == "[('c', 'a')]"
    assert learn.set_labels(sets[:0], range(3)) == []
