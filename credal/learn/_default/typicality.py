"""Three scores of how typical a row is of the rows of one fold. Higher is more typical.

The generative forest's log density sees categories and clusters. That of a normal distribution for
each class sees correlations, and several columns that are off together. The distance beyond the
range of training sees one such column. They are kept apart, because in a sum the noise of one
hides what another has found.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp

from credal._core.arrays import chunks
from credal._core.stored import Stored
from credal._core.types import Floats, Ints
from credal.learn._default.members import Members
from credal.learn._default.ranges import Ranges
from credal.learn._generative.circuit import Circuit, over_rows
from credal.learn._generative.leaves import LEAST_PROBABILITY
from credal.learn._generative.posterior import POWER, posteriors
from credal.learn._samples.sample import Sample
from credal.learn._tables.normal_scores import ScoredRows

# Only columns in the same block of this many are correlated, so the cost is linear in the columns.
_BLOCK = 32

# Added to each variance: a constant, and a multiple of the columns for each row.
_LEAST_VARIANCE, _SHRINKAGE = 0.002, 0.1

# The log density of a new category, which must be below that of any rare one.
_UNSEEN = 2 * math.log(LEAST_PROBABILITY)

# A column's mean and deviation leave out the cells past this normal score, 1.4% at each end.
_CENTRAL_SCORE = 2.2

# The most deviations that one cell counts for, or a long tail's ordinary rows would be strangest.
_FARTHEST = 3.0

# The least weight beside a greatest of 1, so that no class's share underflows.
_LIGHTEST = 1e-100


@dataclass(frozen=True, eq=False)
class Typicality(Stored):
    """A fold's forest, and a summary of its numeric columns in their own units.

    The normal distributions share one covariance. They read the standardised columns in `graded`,
    which have over two values: a rare 1 among zeros is no far number.
    """

    circuit: Circuit
    ranges: Ranges
    centres: Floats
    deviations: Floats
    graded: Ints
    shares: Floats  # of the classes
    means: Floats
    covariances: list[Floats]  # of each block of columns

    @classmethod
    def of(cls, members: Members, sample: Sample) -> Self:
        """Fit the rows that the members were fitted to. A missing number counts as the mean."""
        scores = members.scores
        weights = np.maximum(sample.weights_or_ones / sample.weights_or_ones.max(), _LIGHTEST)
        numbers = scores.numbers(sample.X)
        is_central = np.abs(sample.X[:, : scores.n_numbers]) <= _CENTRAL_SCORE
        central = np.where(is_central, numbers, np.nan)
        ranges = Ranges.of(numbers, central)
        centres, deviations = _moments(central, weights)
        # A column with one value in nearly all rows is measured by its longer tail.
        deviations = np.where(deviations > 0, deviations, ranges.tails.max(axis=0))
        graded = np.flatnonzero([len(values) > 2 for values, _ in scores.knots])
        standard = np.nan_to_num(_standardised(numbers - centres, deviations)[:, graded])
        normals = _normals(standard, members.known.searchsorted(sample.y), weights)
        return cls(members.circuit, ranges, centres, deviations, graded, *normals)

    def scores(self, rows: ScoredRows) -> Floats:
        """Return the (N, 3) scores of the forest, the normal distributions and the ranges."""
        found = np.zeros((len(rows.cells), 3))
        found[:, 0] = over_rows(posteriors, self.circuit, rows.cells, POWER)[1] / POWER
        found[:, 0] += _UNSEEN * rows.n_unseen
        for some in chunks(len(found), _BLOCK * (_BLOCK + len(self.means))):
            numbers = rows.numbers[some]
            found[some, 2] = -self.ranges.surprise(numbers)
            if self.covariances:
                found[some, 1] = self._normal_logs(numbers)
        return found

    def deviations_beyond(self, numbers: Floats) -> Floats:
        """Return each row's sum of standard deviations beyond the ranges."""
        excess = _standardised(self.ranges.excess(numbers), self.deviations)
        return np.nansum(np.abs(excess), axis=1)

    def _normal_logs(self, numbers: Floats) -> Floats:
        standard = _standardised(numbers - self.centres, self.deviations)[:, self.graded]
        squares = np.zeros((len(numbers), len(self.means)))
        for k, covariance in enumerate(self.covariances):
            block = slice(k * _BLOCK, (k + 1) * _BLOCK)
            squares += _squared_distances(standard[:, block], self.means[:, block], covariance)
        return logsumexp(-squares / 2, axis=1, b=self.shares)


def _moments(numbers: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return each column's weighted mean and standard deviation, or 0 for an empty column."""
    shares = weights[:, None] * ~np.isnan(numbers)
    shares /= np.maximum(shares.sum(axis=0), np.finfo(float).tiny)
    # In units of the range, the squares cannot overflow, and a constant has no rounding error.
    least = np.nan_to_num(np.fmin.reduce(numbers))
    offsets = np.nan_to_num(numbers - least)
    widths = offsets.max(axis=0)
    offsets /= np.where(widths > 0, widths, 1)
    means = (shares * offsets).sum(axis=0)
    return least + widths * means, widths * np.sqrt((shares * (offsets - means) ** 2).sum(axis=0))


def _standardised(offsets: Floats, deviations: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return (offsets / deviations).clip(-_FARTHEST, _FARTHEST)


def _normals(numbers: Floats, labels: Ints, weights: Floats) -> tuple[Floats, Floats, list[Floats]]:
    """Return the classes' shares and means, and the common covariance of each block of columns."""
    totals = np.bincount(labels, weights)
    means = np.zeros((len(totals), numbers.shape[1]))
    np.add.at(means, labels, numbers * (weights / totals[labels])[:, None])
    residuals = (numbers - means[labels]) * np.sqrt(weights / totals.sum())[:, None]
    covariances = []
    for start in range(0, numbers.shape[1], _BLOCK):
        block = residuals[:, start : start + _BLOCK]
        ridge = _LEAST_VARIANCE + _SHRINKAGE * block.shape[1] / len(block)
        covariances.append(block.T @ block + ridge * np.eye(block.shape[1]))
    return totals / totals.sum(), means, covariances


def _squared_distances(numbers: Floats, means: Floats, covariance: Floats) -> Floats:
    """Return the (N, K) squared Mahalanobis distances from the means, over the observed cells."""
    seen = ~np.isnan(numbers)
    offsets = np.nan_to_num(numbers[:, :, None] - means.T)
    solved, partial = np.linalg.inv(covariance) @ offsets, ~seen.all(axis=1)
    # A missing cell gets a row and a column of the identity, and so drops out.
    own = np.where(
        seen[partial, None] & seen[partial, :, None], covariance, np.eye(len(covariance))
    )
    solved[partial] = np.linalg.solve(own, offsets[partial])
    return np.einsum("njk,njk->nk", offsets, solved)
