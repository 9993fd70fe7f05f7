"""The logistic reliable classifier against scikit-activeml and SciPy, and at scale."""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterator

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import brentq, minimize
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

from benchmarks.harness import one_thread, peak_megabytes, print_table, seconds
from credal.learn import ReliableClassifier

# Runs in the peer's own environment. Its utility is the epistemic part, the lesser plausibility.
PEER = """
import json, sys, time
import numpy as np
from sklearn.linear_model import LogisticRegression
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import EpistemicUncertaintySampling

X, y, queries = map(np.array, json.load(sys.stdin))
model = SklearnClassifier(LogisticRegression(C=1.0), classes=[0, 1]).fit(X, y)
start = time.perf_counter()
_, utilities = EpistemicUncertaintySampling().query(
    X, y, model, fit_clf=False, candidates=queries, return_utilities=True
)
print(json.dumps([time.perf_counter() - start, utilities[0].tolist()]))
"""


def activeml(python: str, X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> list:
    """Return the seconds that scikit-activeml takes, and its epistemic uncertainties."""
    done = subprocess.run(
        [python, "-c", PEER],
        input=json.dumps([X.tolist(), y.tolist(), queries.tolist()]),
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


class Profile:
    """The profile likelihood with SciPy alone, at C = 1: Brent's method around warm BFGS."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.signed = (2 * y - 1)[:, None] * np.column_stack([X, np.ones(len(X))])
        self.penalty = np.append(np.ones(X.shape[1]), 0)
        self.least, self.theta = self.minimum(0 * self.penalty, np.eye(len(self.penalty)))

    def minimum(self, origin: np.ndarray, directions: np.ndarray) -> tuple[float, np.ndarray]:
        def loss(v: np.ndarray) -> tuple[float, np.ndarray]:
            theta = origin + directions @ v
            margins = self.signed @ theta
            value = np.logaddexp(0, -margins).sum() + self.penalty @ theta**2 / 2
            return value, (self.penalty * theta - expit(-margins) @ self.signed) @ directions

        best = minimize(loss, np.zeros(directions.shape[1]), jac=True, method="BFGS")
        return best.fun, origin + directions @ best.x

    def log_plausibility(self, row: np.ndarray) -> float:
        directions, theta = null_space(row[None]), self.theta

        def gap(log_support: float) -> float:
            nonlocal theta
            logit = 2 * np.arctanh(np.exp(log_support))
            if logit <= row @ self.theta:
                return log_support
            origin = theta + row * (logit - row @ theta) / (row @ row)
            value, theta = self.minimum(origin, directions)
            return value - self.least + log_support

        return brentq(gap, -3 - gap(-1.0), -1e-7, xtol=1e-7) if gap(-1e-7) > 0 else 0.0

    def log_plausibilities(self, X: np.ndarray) -> np.ndarray:
        rows = np.column_stack([X, np.ones(len(X))])
        return np.array([[self.log_plausibility(-r), self.log_plausibility(r)] for r in rows])


def against_peers(python: str | None, n_queries: int) -> Iterator[list[object]]:
    X, y = load_breast_cancer(return_X_y=True)
    X, train = scale(X), np.arange(len(X)) % 5 > 0
    X, y, queries = X[train], y[train], X[~train]
    model = ReliableClassifier().fit(X, y)
    logs = model.predict_log_plausibility(queries)
    ours = seconds(lambda: model.predict_log_plausibility(queries), 20) / len(queries)
    yield ["credal", len(queries), 1e3 * ours, 1 / ours, "", ""]

    profile, some = Profile(X, y), queries[::10]
    theirs = seconds(lambda: profile.log_plausibilities(some), 1) / len(some)
    gap = f"{np.abs(profile.log_plausibilities(some) - logs[::10]).max():.1g} in a log"
    yield ["SciPy profile likelihood", len(some), 1e3 * theirs, 1 / theirs, theirs / ours, gap]

    if python:
        total, epistemic = activeml(python, X, y, queries[:n_queries])
        theirs = total / len(epistemic)
        gap = f"{np.abs(epistemic - np.exp(logs[:n_queries].min(axis=1))).max():.2g} in epistemic"
        yield ["scikit-activeml", len(epistemic), 1e3 * theirs, 1 / theirs, theirs / ours, gap]


def at_scale(n: int, d: int, n_queries: int) -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(n, d)), rng.normal(size=(n_queries, d))
    y = rng.random(n) < expit(X @ rng.normal(size=d) * 3 / np.sqrt(d))
    model = ReliableClassifier()
    for name, call in [
        ("fit", lambda: model.fit(X, y)),
        ("predict_log_plausibility", lambda: model.predict_log_plausibility(queries)),
    ]:
        start = time.process_time()
        megabytes = peak_megabytes(call)
        yield [f"`{name}`", time.process_time() - start, megabytes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", help="a Python that has scikit-activeml")
    parser.add_argument("--peer-queries", type=int, default=4)
    options = parser.parse_args()
    with one_thread():
        print_table(
            ["method", "queries", "ms a query", "queries a second", "times ours", "greatest gap"],
            against_peers(options.peer_python, options.peer_queries),
        )
        print_table(["call", "CPU seconds", "peak MB"], at_scale(10_000, 100, 10_000))


if __name__ == "__main__":
    main()
