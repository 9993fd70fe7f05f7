"""Time and memory of belief functions on 200 outcomes: ``python -m benchmarks.belief``."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import cvxpy as cp
import numpy as np
from scipy import sparse

import credal as cr
from benchmarks.harness import one_thread, peak_megabytes, print_table, seconds
from credal import measures

N_OUTCOMES = 200

Masses = dict[tuple[int, ...], float]


def random_masses(n_sets: int, largest: int, n_outcomes: int = N_OUTCOMES) -> Masses:
    """Draw distinct events of 1 to `largest` outcomes. Low outcomes are the more popular."""
    rng = np.random.default_rng(0)
    popularity = 1 / np.arange(1, n_outcomes + 1) ** 2.0
    events: set[tuple[int, ...]] = set()
    while len(events) < n_sets:
        order = np.argsort(rng.exponential(size=n_outcomes) / popularity)
        events.add(tuple(sorted(order[: rng.integers(1, largest + 1)].tolist())))
    return dict(zip(sorted(events), rng.dirichlet(np.ones(n_sets)).tolist(), strict=True))


def cvxpy_upper_entropy(masses: Masses) -> float:
    """Solve with one variable for each share of a focal set that an outcome can take."""
    sets, outcomes = np.array([(f, k) for f, event in enumerate(masses) for k in event]).T
    shares, each = cp.Variable(len(sets), nonneg=True), np.arange(len(sets))
    outcomes = np.unique(outcomes, return_inverse=True)[1]
    by_set, by_outcome = (sparse.csr_array((np.ones(len(r)), (r, each))) for r in (sets, outcomes))
    entropy = cp.Maximize(cp.sum(cp.entr(by_outcome @ shares)))
    problem = cp.Problem(entropy, [by_set @ shares == np.array(list(masses.values()))])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return float(problem.solve(solver=cp.CLARABEL) / np.log(2))


def first_call(query: Callable[[cr.BeliefFunction], object], belief: cr.BeliefFunction) -> object:
    """Ask a fresh copy, so that the unpacking of the focal sets counts."""
    return query(cr.BeliefFunction._from_focal(belief._focal))


def speed_row(n_sets: int, largest: int) -> list[object]:
    masses = random_masses(n_sets, largest)
    belief = cr.BeliefFunction(masses, outcomes=range(N_OUTCOMES))
    row: list[object] = [n_sets, largest]
    for query in (cr.BeliefFunction.bounds, measures.upper_entropy):
        call = partial(first_call, query, belief)
        row += [1e3 * (ours := seconds(call)), peak_megabytes(call)]
    if n_sets > 1000:
        return [*row, "not run", "", ""]
    try:
        error = abs(cvxpy_upper_entropy(masses) - measures.upper_entropy(belief))
    except cp.SolverError:
        return [*row, "fails", "", ""]
    peer = seconds(lambda: cvxpy_upper_entropy(masses), repeats=1)
    return [*row, 1e3 * peer, peer / ours, f"{error:.0e}"]


def search_rows() -> Iterator[list[object]]:
    """Time the lower entropy of events drawn evenly, where no outcome stands out."""
    rng = np.random.default_rng(0)
    for n_outcomes, n_sets in [(12, 100), (20, 100), (30, 100), (200, 30), (200, 1000)]:
        events = {
            tuple(sorted(rng.choice(n_outcomes, rng.integers(1, 7), replace=False).tolist()))
            for _ in range(n_sets)
        }
        masses = dict(zip(sorted(events), rng.dirichlet(np.ones(len(events))), strict=True))
        belief = cr.BeliefFunction(masses, outcomes=range(n_outcomes))
        low, high, _ = measures.lower_entropy_bracket(belief)
        time = seconds(partial(measures.lower_entropy_bracket, belief), repeats=1)
        yield [n_outcomes, len(events), 1e3 * time, low, high]


def main() -> None:
    header = ["focal sets", "largest", "bounds, ms", "MB", "upper entropy, ms", "MB"]
    sizes = [(100, 10), (1000, 10), (1000, 50), (10_000, 50), (100_000, 50)]
    with one_thread():
        print_table([*header, "cvxpy, ms", "ratio", "gap, bits"], (speed_row(*s) for s in sizes))
        print_table(["outcomes", "focal sets", "lower entropy, ms", "low", "high"], search_rows())


if __name__ == "__main__":
    main()
