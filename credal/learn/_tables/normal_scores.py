"""A raw table as normal scores and one-hot categories, for models that need a scale."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from credal._core.stored import Stored
from credal._core.tolerances import EPS, HUGE
from credal._core.types import Floats, Ints
from credal.learn._samples.sample import Sample, read_labelled
from credal.learn._tables.cells import CATEGORY
from credal.learn._tables.encoder import TableEncoder

# An extended score stops here, so that its square is finite.
_FARTHEST = 1e6

_UNSEEN = -1.0


class ScoredRows(NamedTuple):
    """Cells, the numeric ones as they were given, and each row's count of unseen categories."""

    cells: np.ndarray
    numbers: Floats
    n_unseen: Ints


@dataclass(frozen=True, eq=False)
class NormalScores(Stored):
    """Turns a table into cells: the numbers' normal scores, and then the categories' codes.

    `order` has the table's column for each column of the cells, `knots` each number's distinct
    values with their scores, and `sizes` the number of categories in each of the other columns.
    Cells are float32, as trees read them, and NaN where missing.
    """

    encoder: TableEncoder
    order: Ints
    knots: list[tuple[Floats, Floats]]
    sizes: Ints

    @property
    def n_numbers(self) -> int:
        """The number of columns that are not categorical."""
        return len(self.knots)

    @property
    def n_features(self) -> int:
        """The number of columns of `one_hot`."""
        return self.n_numbers + int(self.sizes.sum())

    def cells(self, X: Any) -> np.ndarray:
        """Return the (N, F) cells. A number beyond the range of training is taken for that end."""
        return self.scored(self.encoder.transform(X, warn_of_unseen=True, largest=HUGE))

    def extended(self, X: Any) -> ScoredRows:
        """Return rows whose scores go on beyond the range of training, at their mean slope."""
        matrix = self.encoder.transform(X, unseen=_UNSEEN, largest=HUGE)
        cells = self.scored(matrix)
        for j, (values, scores) in enumerate(self.knots):
            if len(values):
                column = matrix[:, self.order[j]]
                beyond = column - column.clip(values[0], values[-1])
                with np.errstate(over="ignore"):
                    steps = beyond / (np.ptp(values) or 1.0) * (np.ptp(scores) or 1.0)
                cells[:, j] += steps.clip(-_FARTHEST, _FARTHEST)
        codes = cells[:, self.n_numbers :]
        unseen = codes == _UNSEEN
        codes[unseen] = np.nan
        return ScoredRows(cells, matrix[:, self.order[: self.n_numbers]], unseen.sum(axis=1))

    def numbers(self, cells: np.ndarray) -> Floats:
        """Return the numbers behind the scores of training rows."""
        numbers = np.full((len(cells), self.n_numbers), np.nan)
        for found, column, (values, scores) in zip(numbers.T, cells.T, self.knots, strict=False):
            seen = ~np.isnan(column)
            found[seen] = values[scores.astype(np.float32).searchsorted(column[seen])]
        return numbers

    def clipped(self, extended: np.ndarray) -> np.ndarray:
        """Return what `cells` gives, from the cells of `extended`."""
        cells = extended.copy()
        for column, (_, scores) in zip(cells.T, self.knots, strict=False):
            if len(scores):
                column[:] = column.clip(*scores[[0, -1]].astype(np.float32))
        return cells

    def scored(self, matrix: Floats) -> np.ndarray:
        """Return the cells of the encoder's matrix."""
        cells = np.empty(matrix.shape, np.float32, order="F")
        cells[:, self.n_numbers :] = matrix[:, self.order[self.n_numbers :]]
        for found, j, (values, scores) in zip(cells.T, self.order, self.knots, strict=False):
            if len(values) == 0:  # training says nothing about it
                found[:] = np.nan
                continue
            column = matrix[:, j]
            rising = column.argsort()  # so that each search starts near its end
            # A slope overflows between subnormal values, and one knot would fill missing cells.
            found[rising] = np.interp(column[rising], values, scores).clip(scores[0], scores[-1])
            found[np.isnan(column)] = np.nan
        return np.ascontiguousarray(cells)

    def one_hot(self, cells: np.ndarray) -> np.ndarray:
        """Return the scores and a column for each category, which is NaN for a missing cell."""
        features = np.empty((len(cells), self.n_features), np.float32, order="F")
        start = self.n_numbers
        features[:, :start] = cells[:, :start]
        for codes, size in zip(cells.T[start:].copy(), self.sizes, strict=True):
            own = features.T[start : start + size]
            np.equal(codes, np.arange(size, dtype=codes.dtype)[:, None], out=own)
            own += 0 * codes  # NaN where they are
            start += size
        return features


def read_scored(
    X: Any, y: Any, sample_weight: Any, groups: Any, categorical_features: Any = "auto"
) -> tuple[NormalScores, Sample, list[Any]]:
    """Return the scores of a training table, its cells with the classes' codes, and the classes."""
    encoder = TableEncoder(categorical_features)
    matrix = encoder.fit(X).transform(X, largest=HUGE)
    sample = read_labelled(matrix, y, sample_weight, groups)
    encoder.forget_unseen(sample.X)  # which are only declared, or have no weight
    is_category = np.array(encoder.kinds_) == CATEGORY
    weights = sample.weights_or_ones
    scores = NormalScores(
        encoder,
        order=np.argsort(is_category, kind="stable"),
        knots=[_knots(sample.X[:, j], weights) for j in np.flatnonzero(~is_category)],
        sizes=np.array(
            [max(len(encoder.categories_[j]), 1) for j in np.flatnonzero(is_category)], np.intp
        ),
    )
    return scores, replace(sample, X=scores.scored(sample.X), classes=None), sample.classes


def _knots(column: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the distinct numbers, and the normal quantiles of their weighted mid-ranks."""
    seen = ~np.isnan(column)
    values, positions = np.unique(column[seen], return_inverse=True)
    masses = np.bincount(positions, weights[seen])
    ranks = (np.cumsum(masses) - masses / 2) / masses.sum()
    return values, ndtri(ranks.clip(EPS, 1 - EPS))
