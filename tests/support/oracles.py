"""Slow, plain answers to compare the library with. Nothing here imports it.

A set is a list of points that span it, each a tuple of Fractions, so that zeros and ties are exact.
"""

import itertools
import math
import warnings
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog, nnls

TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def floats(values):
    return np.array(values, dtype=float)


def subsets(items):
    items = list(items)
    return [c for size in range(len(items) + 1) for c in itertools.combinations(items, size)]


def interval_vertices(lower, upper):
    """Every distribution in the box that has all coordinates but one at a bound."""
    ends, found = list(zip(lower, upper, strict=True)), set()
    for free, (low, high) in enumerate(ends):
        for others in itertools.product(*ends[:free], *ends[free + 1 :]):
            rest = 1 - sum(others, Fraction(0))
            if low <= rest <= high:
                found.add((*others[:free], rest, *others[free:]))
    return sorted(found)


def ball_vertices(center, radius):
    """The increments of the ball's 2-monotone lower probability, along every ordering."""
    found = set()
    for order in itertools.permutations(range(len(center))):
        sums = itertools.accumulate(center[k] for k in order[:-1])
        chain = [Fraction(0), *(max(total - radius, Fraction(0)) for total in sums), Fraction(1)]
        steps = {k: chain[i + 1] - chain[i] for i, k in enumerate(order)}
        found.add(tuple(steps[k] for k in range(len(center))))
    return sorted(found)


def distance_to_hull(points, p):
    """The residual of the best mixture of the points: zero for a member."""
    columns = floats(points).T
    weights, _ = nnls(columns, floats(p), maxiter=10_000)
    return np.abs(columns @ weights - floats(p)).max()


def extreme_points(points):
    """The points that are no mixture of the others. They must be well apart."""
    points = sorted(set(points))
    if len(points) == 1:
        return points
    return [p for p in points if distance_to_hull([q for q in points if q != p], p) > 1e-9]


def interval_minimum(lower, upper, gamble):
    bounds = floats([lower, upper]).T
    return linprog(
        gamble, A_eq=np.ones((1, len(gamble))), b_eq=[1], bounds=bounds, options=TIGHT
    ).fun


def ball_minimum(center, radius, gamble):
    """From the definition, with p = center + gain - loss."""
    center, gamble, ones = floats(center), floats(gamble), np.ones(len(center))
    result = linprog(
        np.r_[gamble, -gamble],
        A_ub=[np.r_[ones, ones]],
        b_ub=[2 * float(radius)],
        A_eq=[np.r_[ones, -ones]],
        b_eq=[0],
        bounds=[(0, None)] * len(center) + [(0, c) for c in center],
        options=TIGHT,
    )
    return center @ gamble + result.fun


def lower_expectation(points, gamble):
    exact = [Fraction(g) for g in gamble]
    terms = ((x * g for x, g in zip(p, exact, strict=True) if g) for p in points)
    return min(sum(products, Fraction(0)) for products in terms)


def upper_expectation(points, gamble):
    return -lower_expectation(points, [-g for g in gamble])


def lower_probability(points, event):
    return min(sum(p[k] for k in event) for p in points)


def upper_probability(points, event):
    return max(sum(p[k] for k in event) for p in points)


def mobius(points):
    """The mass of each event, by the alternating sum."""
    lower = {event: lower_probability(points, event) for event in subsets(range(len(points[0])))}
    return {
        event: sum((-1) ** (len(event) - len(part)) * lower[part] for part in subsets(event))
        for event in lower
    }


def hartley(points):
    return math.fsum(float(m) * math.log2(len(a)) for a, m in mobius(points).items() if a)


def entropy(p):
    return -math.fsum(x * math.log2(x) for x in map(float, p) if x > 0)


def lower_entropy(points):
    return min(map(entropy, points))


def entropy_ceiling(points, guess):
    """A bound on every member's entropy, by Gibbs's inequality. It is tight at the best guess."""
    guess = floats(guess) + 1e-13 / len(guess)
    return (floats(points) @ -np.log2(guess / guess.sum())).max()


def upper_entropy(points):
    """By cvxpy, which is good to about 1e-7."""
    import cvxpy as cp

    points = floats(points)
    points = points[:, points.any(axis=0)]
    weights = cp.Variable(len(points), nonneg=True)
    problem = cp.Problem(cp.Maximize(cp.sum(cp.entr(weights @ points))), [cp.sum(weights) == 1])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        problem.solve(solver=cp.CLARABEL)
    return problem.value / math.log(2)


def dominates(points, acts):
    """Entry (a, b) says that every member strictly prefers a to b."""
    return np.array(
        [
            [
                lower_expectation(points, [x - y for x, y in zip(a, b, strict=True)]) > 0
                for b in acts
            ]
            for a in acts
        ]
    )


def maximal(points, acts):
    return ~dominates(points, acts).any(axis=0)


def interval_undominated(points, acts):
    best = max(lower_expectation(points, act) for act in acts)
    return np.array([upper_expectation(points, act) >= best for act in acts])


def e_admissible(points, acts):
    """An act is best somewhere if its game against the others, over mixtures, is not lost."""
    values = floats(points) @ floats(acts).T

    def value(gains):
        count, rivals = gains.shape
        return -linprog(
            np.append(np.zeros(count), -1),
            np.column_stack([-gains.T, np.ones(rivals)]),
            np.zeros(rivals),
            [np.append(np.ones(count), 0)],
            [1],
            [(0, None)] * count + [(None, None)],
            options=TIGHT,
        ).fun

    return np.array([value(own[:, None] - values) > -1e-9 for own in values.T])


def _greatest(scores):
    return np.array([score == max(scores) for score in scores])


def hurwicz(points, acts, optimism=Fraction(1, 2)):
    ends = [(lower_expectation(points, act), upper_expectation(points, act)) for act in acts]
    return _greatest([low + optimism * (high - low) for low, high in ends])


def gamma_maximin(points, acts):
    return hurwicz(points, acts, 0)


def gamma_maximax(points, acts):
    return hurwicz(points, acts, 1)


def minimax_regret(points, acts):
    values = [[lower_expectation([p], act) for act in acts] for p in points]
    return _greatest([min(row[a] - max(row) for row in values) for a in range(len(acts))])


def dominance_degree(points):
    def ratio(x, y):
        return float(x / y) if y else math.inf if x else 1.0

    outcomes = range(len(points[0]))
    return floats([[min(ratio(p[i], p[j]) for p in points) for j in outcomes] for i in outcomes])
