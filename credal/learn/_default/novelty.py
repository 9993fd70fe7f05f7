"""How much of a prediction is distrusted, because few held-out rows are as strange as its row.

If m of them have a score as low, that share is s / (s + m): the imprecision that the imprecise
Dirichlet model has after m observations (Walley, 1996). The greatest share over the three scores
of `Typicality` is taken. A few outliers among the held-out rows are not counted, or one mistyped
cell in training would keep every less strange row trusted.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from credal._core.stored import Stored
from credal._core.types import Floats, Ints

# The model's s. The usual 1 would distrust ordinary rows twice as much as they deserve, since the
# least of several counts is small by chance.
_STRENGTH = 0.5

# The most distrust for each deviation beyond the ranges, so that the next day is not strange.
_DISTRUST_BEYOND = 2.0

# Equal rows can get scores that differ by rounding, and must still count one another.
_TIE = 1e-9

# A trace of the pool always stays, so that the classes of the strangest row keep their order.
_MOST_DISTRUST = 1 - 1e-9

# The share of the scores, the lowest, that make the tail. It is clipped to fit a trend.
_TAIL = 0.02

# An outlier lies twice as far below the median as the tail starts. More of them than this number,
# or than this share, are a kind of row that the models have learnt from, and the others do count.
_MOST_OUTLIERS, _MOST_OUTLYING_SHARE = 5, 0.01


@dataclass(frozen=True, eq=False)
class Novelty(Stored):
    """One score of the held-out rows, sorted, less a `trend` in their number of missing cells.

    `below` has the number of counted observations before each of those `levels`, and their total.
    """

    trend: Floats
    levels: Floats
    below: Floats

    @classmethod
    def of(cls, trend: Floats, scores: Floats, n_missing: Ints, counts: Floats) -> Self:
        """Return the reference that some held-out rows make."""
        levels = scores - np.polyval(trend, n_missing)
        order = levels.argsort()
        levels, below = levels[order], np.r_[0, counts[order].cumsum()]
        tail, median = levels[below[1:].searchsorted(below[-1] * np.array([_TAIL, 0.5]))]
        n_outliers = below[levels.searchsorted(2 * tail - median)]
        n_ignored = min(n_outliers, _MOST_OUTLIERS, _MOST_OUTLYING_SHARE * below[-1])
        return cls(trend, levels, np.maximum(below - n_ignored, 0))

    def n_as_strange(self, scores: Floats, n_missing: Ints) -> Floats:
        """Return the (N,) mean counts, from the rows' scores under each of F folds, (F, N)."""
        levels = scores - np.polyval(self.trend, n_missing) + _TIE
        return self.below[self.levels.searchsorted(levels, "right")].mean(axis=0)


def distrust(references: list[Novelty], scores: Floats, n_missing: Ints, beyond: Floats) -> Floats:
    """Return the (N,) shares, from the (F, N, 3) scores and a reference for each of the three.

    `beyond` has the standard deviations by which each row lies beyond the ranges.
    """
    counts = [one.n_as_strange(scores[..., k], n_missing) for k, one in enumerate(references)]
    shares = _STRENGTH / (_STRENGTH + np.array(counts))
    shares[2] = np.minimum(shares[2], _DISTRUST_BEYOND * beyond)
    return np.minimum(shares.max(axis=0), _MOST_DISTRUST)


def missing_trend(scores: Floats, n_missing: Ints) -> Floats:
    """Return the quadratic in the number of missing cells that best fits the scores."""
    tamed = np.maximum(scores, np.quantile(scores, _TAIL))
    return np.linalg.lstsq(np.vander(n_missing.astype(float), 3), tamed)[0]
