"""Two threads against one, and how soon Ctrl-C is heard. It needs two idle cores."""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

import credal as cr
from benchmarks.harness import print_table
from benchmarks.measures import CLASSES, MEASURES, arguments
from credal import learn

N_ROWS = 400_000
TARGET_SECONDS = 0.3  # of a timed call on one thread, if N_ROWS rows take longer
REPEATS = 25

# A job does its work on the first n rows.
Job = Callable[[int], object]


def on_sets(function: Callable[..., object], batch: cr.CredalSet) -> Job:
    return lambda n: function(batch[:n])


def on_rows(function: Callable[..., object], *arrays: np.ndarray) -> Job:
    return lambda n: function(*(array[:n] for array in arrays))


def jobs() -> Iterator[tuple[str, str, Job]]:
    p = arguments("ball", N_ROWS)[0]
    batches = {kind: make(*arguments(kind, N_ROWS)) for kind, make in CLASSES.items()}
    batches["possibility"] = cr.Possibility(p / p.max(axis=1, keepdims=True))
    batches["likelihood region"] = cr.LikelihoodRegion(np.rint(50 * p), 0.2)
    batches["conditioned intervals"] = batches["intervals"].condition(range(6), rule="regular")
    for kind, batch in batches.items():
        for measure in MEASURES if kind in CLASSES else MEASURES[:1]:
            yield kind, f"`{measure.__name__}`", on_sets(measure, batch)

    X, y = make_classification(N_ROWS, 10, n_informative=6, n_classes=4, random_state=0)
    naive = learn.NaiveCredalClassifier()
    yield "naive credal", "`fit`", on_rows(naive.fit, X, y)
    for name, model in {
        "naive credal": naive,
        "reliable logistic": learn.ReliableClassifier(),
        "reliable Parzen": learn.ReliableParzenClassifier(),
        "reliable forest": learn.ReliableForestClassifier(random_state=0),
        "credal ensemble": learn.CredalEnsembleClassifier(random_state=0),
    }.items():
        yield name, "`predict_set`", on_rows(model.fit(X[:1000], y[:1000]).predict_set, X)


def timed(job: Job, n_rows: int, n_threads: int) -> float:
    with cr.config(n_threads=n_threads):
        start = time.perf_counter()
        job(n_rows)
        return time.perf_counter() - start


def rows_to_time(job: Job) -> int:
    with cr.config(compile=True):
        job(100)
    n_rows = 100
    while n_rows < N_ROWS and timed(job, n_rows, 1) < TARGET_SECONDS:
        n_rows = min(2 * n_rows, N_ROWS)
    return n_rows


def delay_of_ctrl_c(job: Job, n_threads: int, after: float) -> tuple[float, float]:
    """Interrupt this process while it repeats a job. Time the raise, and the end of all work."""
    # The delay counts from when the signal is due, in case the job keeps the timer from running.
    due = time.perf_counter() + after
    threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        while True:
            timed(job, N_ROWS, n_threads)
    except KeyboardInterrupt:
        raised = time.perf_counter() - due
        for thread in set(threading.enumerate()) - {threading.current_thread()}:
            if thread.is_alive():  # the signal can fall while one is starting
                thread.join()
        return raised, time.perf_counter() - due


def measure(subject: str, call: str, job: Job) -> tuple[object, ...]:
    n_rows, one, two = rows_to_time(job), math.inf, math.inf
    for _ in range(REPEATS):  # in turn, so that a busy spell slows both
        one, two = min(one, timed(job, n_rows, 1)), min(two, timed(job, n_rows, 2))
    delays = [delay_of_ctrl_c(job, n, after) for n in (1, 2) for after in (0.05, 0.2)]
    raised, idle = (round(1e3 * delay) for delay in np.max(delays, axis=0))
    return subject, call, n_rows, round(1e3 * one), f"{one / two:.2f}", raised, idle


def main(words: list[str]) -> None:
    """Measure the jobs whose subject has all the given words."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    with threadpool_limits(1):
        print_table(
            ["subject", "call", "rows", "one thread, ms", "speed-up", "raised, ms", "idle, ms"],
            (measure(*job) for job in jobs() if all(word in job[0] for word in words)),
        )


if __name__ == "__main__":
    main(sys.argv[1:])
