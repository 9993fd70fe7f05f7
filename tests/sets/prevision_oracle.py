"""Natural extension in exact fractions, with no linear programme and no iteration.

An assessment is (gamble, lower bound, given). Its natural extension is the limit, as each bound is
eased by less and less, of Bayes's rule on the distributions that meet the eased bounds. There is a
sure loss if none of these is positive everywhere.
"""

import itertools
from fractions import Fraction

import numpy as np

EASE = Fraction(1, 10**120)


def _solve(matrix):
    """The solution of an augmented square system, or None."""
    for i in range(len(matrix)):
        pivot = next((r for r in range(i, len(matrix)) if matrix[r][i]), None)
        if pivot is None:
            return None
        matrix[i], matrix[pivot] = matrix[pivot], matrix[i]
        top = [x / matrix[i][i] for x in matrix[i]]
        matrix = [[x - row[i] * y for x, y in zip(row, top, strict=True)] for row in matrix]
        matrix[i] = top
    return [row[-1] for row in matrix]


def vertices(assessments, size, ease=0):
    rows = [
        [Fraction(f[k] - bound + ease) * (k in given) for k in range(size)]
        for f, bound, given in assessments
    ]
    found = set()
    for count in range(1, min(size, len(rows) + 1) + 1):
        supports = itertools.combinations(range(size), count)
        for support, tight in itertools.product(supports, itertools.combinations(rows, count - 1)):
            system = [[row[k] for k in support] + [0] for row in tight]
            x = _solve([*system, [Fraction(1)] * (count + 1)])
            if x is None or min(x) < 0:
                continue
            p = tuple(dict(zip(support, x, strict=True)).get(k, 0) for k in range(size))
            if all(np.dot(row, p) >= 0 for row in rows):
                found.add(p)
    return sorted(found)


def loses(assessments, size):
    return not all(map(any, zip([0] * size, *vertices(assessments, size, EASE), strict=True)))


def posteriors(points, likelihood):
    weighted = [[x * Fraction(w) for x, w in zip(p, likelihood, strict=True)] for p in points]
    return np.array([[float(x / sum(p)) for x in p] for p in weighted if any(p)])
