"""The generative forest's time beside its random forest's, and its memory on a large table."""

import argparse
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier

from benchmarks.cpu_time import timed
from benchmarks.generative import MISSING, NAMES, one_hot
from benchmarks.harness import one_thread, print_table
from credal import learn
from credal.learn._generative import classifier
from tests.support.shared_data import classification_table

N_QUERIES = 1000

# The classes, and the share of random labels. Noise grows the most leaves.
LARGE = {"clean": (2, 0.05), "noise": (10, 1.0)}

Table = tuple[pd.DataFrame, np.ndarray]


def numbers(n_rows: int, n_columns: int, n_classes: int = 2, noise: float = 0.05) -> Table:
    X, y = make_classification(
        n_rows, n_columns, n_informative=10, n_classes=n_classes, flip_y=noise, random_state=0
    )
    return pd.DataFrame(X), y


def categories(n_rows: int, n_columns: int) -> Table:
    X, y = numbers(n_rows, n_columns)
    return X.apply(pd.qcut, q=4, labels=[*"abcd"]), y


TABLES: dict[str, Callable[[], Table]] = {
    **{name: partial(classification_table, name) for name in NAMES},
    "digits: 1,797 rows of 64 numbers": lambda: load_digits(return_X_y=True, as_frame=True),
    "10,000 rows of 30 numbers": lambda: numbers(10_000, 30),
    "10,000 rows of 30 categories": lambda: categories(10_000, 30),
    "1,000 rows of 1,000 numbers": lambda: numbers(1000, 1000),
    "1,000 rows of 1,000 categories": lambda: categories(1000, 1000),
}


@contextmanager
def clocked(owner: Any, name: str) -> Iterator[list[float]]:
    """Collect the seconds of each call of a function."""
    times, function = [], getattr(owner, name)

    def timing(*args: Any) -> Any:
        start = time.process_time()
        result = function(*args)
        times.append(time.process_time() - start)
        return result

    with mock.patch.object(owner, name, timing):
        yield times


def timed_fit(X: pd.DataFrame, y: np.ndarray) -> tuple[Any, list[float]]:
    """Return the model, the seconds of growing, and converting and all of `fit` as multiples."""
    with (
        clocked(RandomForestClassifier, "fit") as growing,
        clocked(classifier, "grow_circuit") as building,
        clocked(learn.GenerativeForestClassifier, "fit") as fitting,
    ):
        model = learn.GenerativeForestClassifier(random_state=0).fit(X, y)
    forest = growing[-1]  # an earlier one is the tree that estimates the size
    return model, [forest, building[0] / forest - 1, fitting[0] / forest]


def warm_up() -> None:
    """Compile, so that no table pays for it."""
    learn.predict_frame(learn.GenerativeForestClassifier(1).fit([[0], [1]], [0, 1]), [[0]])


def observed(column: pd.Series) -> pd.Series:
    return column.dropna() if column.count() else column


def speed(name: str) -> list[object]:
    X, y = TABLES[name]()
    models, runs = zip(*(timed_fit(X, y) for _ in range(5)), strict=True)
    model = models[0]
    rng = np.random.default_rng(0)
    queries = X.apply(
        lambda column: observed(column).sample(N_QUERIES, replace=True, random_state=rng).array
    )
    gaps, encoded = queries.mask(rng.random(queries.shape) < MISSING), one_hot(queries)
    forest = RandomForestClassifier(random_state=0).fit(one_hot(X), y)
    calls = [
        lambda: forest.predict_proba(encoded),
        lambda: model.predict_proba(queries),
        lambda: model.predict_set(queries),
        lambda: model.predict_robustness(queries),
        lambda: model.predict_proba(gaps),
    ]
    peer, *ours = (timed(call, 0.5)[1] for call in calls)
    return [name, *np.median(runs, axis=0), 1000 * peer, *(seconds / peer for seconds in ours)]


def memory(n_classes: int, noise: float) -> list[object]:
    """Fit 100,000 rows of 30 numbers, and predict. It needs a process of its own."""
    X, y = numbers(100_000, 30, n_classes, noise)
    with one_thread():
        warm_up()
        model, times = timed_fit(X, y)
        model.predict_set(X[:N_QUERIES])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    return [n_classes, f"{noise:.0%}", *times, peak / 1e9]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="*", choices=TABLES, default=list(TABLES))
    parser.add_argument("--memory", nargs="*", choices=LARGE, default=["clean"])
    options = parser.parse_args()
    fitting = ["growing, s", "converting", "all of `fit`"]
    calls = ["`predict_proba`", "`predict_set`", "`predict_robustness`", "`predict_proba`, gaps"]
    # This comes first, because on Linux a new process inherits its parent's peak.
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = (pool.apply(memory, LARGE[name]) for name in options.memory)
        print_table(["classes", "random labels", *fitting, "peak memory, GB"], rows)
    with one_thread():
        warm_up()
        header = ["table", *fitting, "forest's `predict_proba`, ms", *calls]
        print_table(header, map(speed, options.tables))


if __name__ == "__main__":
    main()
