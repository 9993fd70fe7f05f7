"""Upper entropy against cvxpy, growth with the batch, working memory and start-up."""

import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial

import cvxpy as cp
import numpy as np

import credal as cr
from benchmarks.harness import one_thread, peak_megabytes, print_table, seconds
from credal import measures

N_OUTCOMES = N_POINTS = 10
CLASSES = {
    "intervals": cr.ProbabilityIntervals,
    "hull": cr.ConvexHull,
    "ball": cr.TotalVariationBall,
}
MEASURES = [measures.upper_entropy, measures.lower_entropy, measures.generalized_hartley]
FIRST_SETS = {
    "intervals": "ProbabilityIntervals([0.1, 0.2], [0.8, 0.9])",
    "hull": "ConvexHull([[0.9, 0.1], [0.4, 0.6]])",
    "ball": "TotalVariationBall([0.9, 0.1], 0.2)",
}

Rows = Iterator[tuple[object, ...]]


def arguments(kind: str, n_sets: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    if kind == "hull":
        return (rng.dirichlet(np.ones(N_OUTCOMES), (n_sets, N_POINTS)),)
    p = rng.dirichlet(np.ones(N_OUTCOMES), n_sets)
    if kind == "ball":
        return p, rng.uniform(0, 0.2, n_sets)
    return p * rng.random(p.shape), p + 0.1 * (1 - p) * rng.random(p.shape)


def cvxpy_solver(kind: str) -> Callable[..., float]:
    """Return cvxpy at its fastest: one problem with parameters, compiled once."""
    p = cp.Variable(N_OUTCOMES)
    if kind == "hull":
        parameters = [cp.Parameter((N_POINTS, N_OUTCOMES))]
        constraints = [p == cp.Variable(N_POINTS, nonneg=True) @ parameters[0]]
    else:
        parameters = [cp.Parameter(N_OUTCOMES), cp.Parameter(N_OUTCOMES)]
        constraints = [parameters[0] <= p, p <= parameters[1]]
    problem = cp.Problem(cp.Maximize(cp.sum(cp.entr(p))), [cp.sum(p) == 1, *constraints])

    def solve(*values: np.ndarray) -> float:
        for parameter, value in zip(parameters, values, strict=True):
            parameter.value = value
        return problem.solve(solver=cp.CLARABEL) / math.log(2)

    return solve


def against_cvxpy(kind: str, n_sets: int = 100_000, n_solved: int = 100) -> tuple[object, ...]:
    arrays, solve = arguments(kind, n_sets), cvxpy_solver(kind)

    def ours() -> np.ndarray:
        return measures.upper_entropy(CLASSES[kind](*arrays))

    def theirs() -> list[float]:
        return list(map(solve, *(array[:n_solved] for array in arrays)))

    our_time, their_time = seconds(ours, 3) / n_sets, seconds(theirs, 3) / n_solved
    difference = np.abs(ours()[:n_solved] - theirs()).max()
    return kind, 1e6 * our_time, 1e6 * their_time, their_time / our_time, f"{difference:.0e}"


def growth(kind: str) -> Rows:
    """Yield the time a set at three sizes, and the memory beyond the result at the largest."""
    batch = CLASSES[kind](*arguments(kind, 1_000_000))
    for measure in MEASURES:
        times = [
            1e6 * seconds(partial(measure, batch[:n_sets]), repeats) / n_sets
            for n_sets, repeats in [(10_000, 5), (100_000, 2), (1_000_000, 1)]
        ]
        result = 8 * batch.shape[0] / 1e6
        yield (
            kind,
            f"`{measure.__name__}`",
            *times,
            peak_megabytes(partial(measure, batch)) - result,
        )


def construction(kind: str) -> tuple[object, ...]:
    arrays = arguments(kind, 1_000_000)
    make, own_copy = partial(CLASSES[kind], *arrays), sum(array.nbytes for array in arrays) / 1e6
    return kind, seconds(make, 1), own_copy, peak_megabytes(make) - own_copy


def first_measure(kind: str) -> tuple[object, ...]:
    """Time a whole new process, after one that has filled the cache."""
    code = f"import credal as cr; cr.measures.upper_entropy(cr.{FIRST_SETS[kind]})"
    return kind, seconds(partial(subprocess.run, [sys.executable, "-c", code], check=True), 3)


def main() -> None:
    with one_thread():
        print_table(
            ["set", "credal, µs a set", "cvxpy, µs a set", "ratio", "largest difference, bits"],
            map(against_cvxpy, ["intervals", "hull"]),
        )
        print_table(["set", "first measure, s"], map(first_measure, CLASSES))
        print_table(
            ["set", "making it, s", "own copy, MB", "working MB"], map(construction, CLASSES)
        )
        print_table(
            ["set", "measure", "10,000", "100,000", "1,000,000", "working MB"],
            (row for kind in CLASSES for row in growth(kind)),
        )


if __name__ == "__main__":
    main()
