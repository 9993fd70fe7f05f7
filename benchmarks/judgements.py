"""The bounds of a lower prevision, against one call of SciPy's linprog for each."""

import time

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import credal as cr
from benchmarks.harness import one_thread, print_table
from credal import P

SAMPLED = 100  # outcomes whose two bounds linprog computes; its time is scaled up to all


def compare(size: int, count: int, ordered: bool) -> tuple[object, ...]:
    """Time random comparisons P(i) >= P(j), which either follow one ranking or may form cycles."""
    rng = np.random.default_rng(0)
    pairs = np.array([rng.choice(size, 2, replace=False) for _ in range(count)])
    pairs = np.sort(pairs) if ordered else pairs
    start = time.process_time()
    Q = cr.LowerPrevision([P(i) >= P(j) for i, j in pairs], outcomes=range(size))
    made = time.process_time()
    bounds = np.array(Q.bounds())
    ours = time.process_time() - made

    identity, chosen = np.eye(size), rng.choice(size, SAMPLED, replace=False)
    rows = sparse.csr_array(identity[pairs[:, 1]] - identity[pairs[:, 0]])
    system = {"A_ub": rows, "b_ub": np.zeros(count), "A_eq": np.ones((1, size)), "b_eq": [1]}
    began = time.process_time()
    theirs = [[s * linprog(s * identity[k], **system).fun for k in chosen] for s in (1, -1)]
    peer = (time.process_time() - began) * size / SAMPLED
    error = float(np.abs(bounds[:, chosen] - theirs).max())
    kind = "one ranking" if ordered else "any pairs"
    return size, count, kind, made - start, ours, peer, peer / ours, error


def main() -> None:
    cr.LowerPrevision([P(0) >= P(1)], outcomes=range(2)).bounds()  # loads the solvers
    header = ["outcomes", "comparisons", "of", "making, s", "bounds(), s", "linprog, s", "ratio"]
    problems = [(100, 100, True), (1000, 1000, True), (1000, 1000, False)]
    with one_thread():
        print_table([*header, "greatest difference"], (compare(*one) for one in problems))


if __name__ == "__main__":
    main()
