"""Conformal sets and intervals against MAPIE, and the cost and size of each kind of set."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from mapie.classification import SplitConformalClassifier
from mapie.regression import SplitConformalRegressor
from sklearn.datasets import load_digits, make_classification, make_regression
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split

from benchmarks.harness import one_thread, peak_megabytes, print_table, seconds
from credal.learn import ConformalClassifier, ConformalRegressor

TRAIN, CALIBRATE, QUERY = slice(2_000), slice(2_000, 4_000), slice(4_000, None)
N_ROWS = 104_000


def compare(ours: Callable[[], object], theirs: Callable[[], object]) -> list[object]:
    # Taking turns exposes both to the same load from other work.
    mine, other = np.min([[seconds(ours, 2), seconds(theirs, 2)] for _ in range(5)], axis=0)
    return [1e3 * mine, 1e3 * other, other / mine, peak_megabytes(ours), peak_megabytes(theirs)]


def against_mapie() -> Iterator[list[object]]:
    for name, estimator, n_classes in [
        ("logistic", LogisticRegression(), 3),
        ("logistic", LogisticRegression(), 100),
        ("forest of 20 trees", RandomForestClassifier(20, random_state=0), 10),
    ]:
        X, y = make_classification(N_ROWS, n_informative=12, n_classes=n_classes, random_state=0)
        fitted = estimator.fit(X[TRAIN], y[TRAIN])
        model = ConformalClassifier(FrozenEstimator(fitted)).fit(X[CALIBRATE], y[CALIBRATE])
        peer = SplitConformalClassifier(fitted).conformalize(X[CALIBRATE], y[CALIBRATE])
        ours, theirs = partial(model.predict_set, X[QUERY]), partial(peer.predict_set, X[QUERY])
        unequal = ours() != theirs()[1][..., 0]
        excess = (1 - fitted.predict_proba(X[QUERY]) - model.thresholds_)[unequal]
        differ = int(unequal.any(axis=1).sum())
        if differ:
            differ = f"{differ}, at {excess.min():.1g} to {excess.max():.1g} past the threshold"
        yield [f"{name}, {n_classes} classes", *compare(ours, theirs), differ]

    X, y = make_regression(N_ROWS, 20, noise=10, random_state=0)
    fitted = Ridge().fit(X[TRAIN], y[TRAIN])
    model = ConformalRegressor(FrozenEstimator(fitted)).fit(X[CALIBRATE], y[CALIBRATE])
    peer = SplitConformalRegressor(fitted).conformalize(X[CALIBRATE], y[CALIBRATE])
    ours = partial(model.predict_interval, X[QUERY])
    theirs = partial(peer.predict_interval, X[QUERY])
    differ = int((np.abs(ours() - theirs()[1][..., 0]) > 1e-9).any(axis=1).sum())
    yield ["ridge regression", *compare(ours, theirs), differ]


def on_digits(n_splits: int = 10) -> Iterator[list[object]]:
    X, y = load_digits(return_X_y=True)
    for score, method, by_class in [
        ("lac", "split", False),
        ("lac", "split", True),
        ("aps", "split", False),
        ("nearest_neighbor", "split", False),
        ("nearest_neighbor", "full", False),
    ]:
        figures = []
        for seed in range(n_splits):
            train, test, y_train, y_test = train_test_split(X / 16, y, random_state=seed)
            model = ConformalClassifier(
                LogisticRegression(max_iter=500),
                nonconformity=score,
                method=method,
                class_conditional=by_class,
                random_state=seed,
            ).fit(train, y_train)
            start = time.process_time()
            sets = model.predict_set(test)
            micros = 1e6 * (time.process_time() - start) / len(test)
            sizes, hits = sets.sum(axis=1), sets[np.arange(len(test)), y_test]
            figures.append([hits.mean(), sizes.mean(), (sizes == 0).mean(), micros])
        yield [score, method, "yes" if by_class else "no", *np.mean(figures, axis=0)]


def main() -> None:
    with one_thread():
        print_table(
            ["model", "ms", "MAPIE's ms", "ratio", "MB", "MAPIE's MB", "rows that differ"],
            against_mapie(),
        )
        print_table(
            ["score", "method", "by class", "coverage", "mean size", "empty", "µs a query"],
            on_digits(),
        )


if __name__ == "__main__":
    main()
