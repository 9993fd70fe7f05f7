"""The speed of the rules for belief functions, and of Dempster's against pybelief."""

from functools import partial

import numpy as np
from pybelief import MassFunction

import credal as cr
from benchmarks.harness import one_thread, print_table, seconds


def source(rng: np.random.Generator, n_outcomes: int, n_focal: int) -> dict[frozenset[str], float]:
    """Return random masses on distinct events, each of which holds an outcome with chance 1/2."""
    events: dict[frozenset[str], None] = {}
    while len(events) < n_focal:
        if event := frozenset(map(str, np.flatnonzero(rng.random(n_outcomes) < 0.5))):
            events[event] = None
    return dict(zip(events, rng.dirichlet(np.ones(n_focal)).tolist(), strict=True))


def against_pybelief(n_outcomes: int, n_focal: int) -> list[object]:
    """Time both libraries on the same two sources, and compare every mass."""
    rng, frame = np.random.default_rng(0), [str(k) for k in range(n_outcomes)]
    sources = [source(rng, n_outcomes, n_focal) for _ in range(2)]
    ours = partial(cr.evidence.dempster, *(cr.BeliefFunction(s, outcomes=frame) for s in sources))
    one, two = (MassFunction(frame, named_focal_elements=s) for s in sources)
    theirs = partial(one.combine_dempster, two)
    found, expected = dict(ours().mobius().items()), theirs().focal_sets()
    error = max(abs(found.get(e, 0) - expected.get(e, 0)) for e in found.keys() | expected.keys())
    size = len(found)
    del found, expected
    fast, slow = seconds(ours, 15), seconds(theirs)
    return [n_outcomes, n_focal, size, 1e3 * fast, 1e3 * slow, slow / fast, error]


def many_sources(rule: str) -> list[object]:
    """Time a rule on 900 sources for one outcome and 900 for another."""
    frame = ("a", "b", "c")
    sources = [cr.BeliefFunction({x: 0.9, frame: 0.1}, outcomes=frame) for x in "ab"] * 900
    return [rule, 1e3 * seconds(partial(getattr(cr.evidence, rule), *sources), 3)]


def main() -> None:
    """Print the tables."""
    with one_thread():
        print_table(
            ["outcomes", "focal sets", "result", "ms", "pybelief, ms", "ratio", "difference"],
            (against_pybelief(*size) for size in [(20, 1000), (12, 1000), (100, 300), (5, 10)]),
        )
        rules = ["dempster", "yager", "dubois_prade", "disjunctive", "pcr6", "average", "cautious"]
        print_table(["rule", "ms"], map(many_sources, rules))


if __name__ == "__main__":
    main()
