"""The inner folds, and what their models say about the rows that they did not see."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from credal._core.types import Floats, Ints, Mask
from credal.learn._default.members import Members
from credal.learn._default.typicality import Typicality
from credal.learn._samples.groups import deal_folds, group_codes, in_proportion
from credal.learn._samples.sample import Sample
from credal.learn._tables.normal_scores import ScoredRows

N_FOLDS = 3

# The folds share a third of the rows, so that they cost less than the fit to all, or this many.
_LEAST_ROWS = 10_000

# So many of a fold's held-out rows are copied, and each copy loses up to this share of its cells.
_N_MASKED, _MOST_MASKED = 400, 0.8


class HeldOut(NamedTuple):
    """Answers on held-out rows. `counts` is the number of observations that each row is worth."""

    logs: Floats
    typicalities: Floats
    n_missing: Ints
    labels: Ints
    counts: Floats
    is_known: Mask  # whether the fold has seen the row's class

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """Return the rows of all the parts."""
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


def split(sample: Sample, rng: np.random.RandomState) -> tuple[list[tuple[Sample, Sample]], float]:
    """Return each fold's training and held-out rows, and the number of independent observations.

    The weights of held-out rows are numbers of observations. One row alone has no folds.
    """
    if _is_frequency_table(sample):
        return list(_split_counts(sample, rng)), float(sample.weights_or_ones.sum())
    relative = sample.weights_or_ones / sample.weights_or_ones.max()
    n_observations = _effective_size(np.bincount(_units(sample), relative))
    counted = replace(sample, weights=relative * _effective_size(relative) / relative.sum())
    rows = in_proportion(rng.permutation(len(sample)), sample.y)
    rows = rows[: max(_LEAST_ROWS, len(rows) // N_FOLDS)]
    units = np.unique(_units(sample)[rows], return_inverse=True)[1]
    folds = deal_folds(units, sample.y[rows], N_FOLDS, rng)
    pairs = [(rows[train], rows[test]) for train, test in folds if len(train) and len(test)]
    return [(_training(sample, train), counted.take(test)) for train, test in pairs], n_observations


def held_out(
    members: Members,
    typicality: Typicality,
    train: Sample,
    test: Sample,
    base: Floats,
    rng: np.random.RandomState,
) -> tuple[HeldOut, HeldOut]:
    """Return a fold's answers on its held-out rows, and on copies of some with cells masked."""
    unseen = _unseen_categories(train, test, members.scores.n_numbers)

    def answers(rows: Ints, masked: Mask) -> HeldOut:
        cells, labels = np.where(unseen[rows] | masked, np.nan, test.X[rows]), test.y[rows]
        n_unseen = (unseen[rows] & ~masked).sum(axis=1)
        return HeldOut(
            members.logs(cells, base),
            typicality.scores(ScoredRows(cells, members.scores.numbers(cells), n_unseen)),
            np.isnan(cells).sum(axis=1),
            labels,
            test.weights_or_ones[rows],
            np.isin(labels, members.known),
        )

    some = rng.permutation(len(test))[:_N_MASKED]
    masked = rng.rand(len(some), unseen.shape[1]) < _MOST_MASKED * rng.rand(len(some), 1)
    return answers(np.arange(len(test)), np.zeros_like(unseen)), answers(some, masked)


def _units(sample: Sample) -> Ints:
    return np.arange(len(sample)) if sample.groups is None else group_codes(sample.groups)


def _training(sample: Sample, rows: Ints) -> Sample:
    """Return some rows, without groups if they have one only, from which no tree can draw."""
    taken = sample.take(rows)
    is_single = taken.groups is not None and (taken.groups == taken.groups[0]).all()
    return replace(taken, groups=None) if is_single else taken


def _effective_size(weights: np.ndarray) -> float:
    """Return the number of equal weights whose mean is as precise as the mean under these."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _is_frequency_table(sample: Sample) -> bool:
    """Return whether the weights count the classes of each combination of cells.

    They do if they are whole, no row repeats with its class, and most recur with another class.
    Held out whole, such a row would be judged by a model that saw only its rival classes.
    """
    weights = sample.weights
    if weights is None or sample.groups is not None or not 1 < weights.max() < 2**53:
        return False
    if (weights % 1).any():
        return False
    cells = np.nan_to_num(sample.X, nan=np.inf)
    _, kinds, sizes = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    is_distinct = len(np.unique(kinds + len(sizes) * sample.y)) == len(sample)
    return is_distinct and bool(np.average(sizes[kinds] > 1, weights=weights) > 0.5)


def _split_counts(sample: Sample, rng: np.random.RandomState) -> Iterator[tuple[Sample, Sample]]:
    """Deal the observations in each row of a frequency table among the folds."""
    totals = sample.weights_or_ones.astype(np.int64)
    dealer = np.random.default_rng(rng.randint(2**31 - 1))
    for held in dealer.multinomial(totals, np.full(N_FOLDS, 1 / N_FOLDS)).T:
        if held.any() and (totals - held).any():
            yield _with_counts(sample, totals - held), _with_counts(sample, held)


def _with_counts(sample: Sample, counts: Ints) -> Sample:
    return replace(sample, weights=counts.astype(float)).take(np.flatnonzero(counts))


def _unseen_categories(train: Sample, test: Sample, n_numbers: int) -> Mask:
    """Return the held-out cells whose category is in no other row, or in no other group.

    They show how often a new row brings a new category, which is no surprise in a long tail.
    """
    unseen = np.zeros(test.X.shape, bool)
    units = np.arange(len(test)) if test.groups is None else test.groups
    for j in range(n_numbers, test.X.shape[1]):
        rows = np.flatnonzero(~np.isin(test.X[:, j], train.X[:, j]) & ~np.isnan(test.X[:, j]))
        _, first, codes = np.unique(test.X[rows, j], return_index=True, return_inverse=True)
        unseen[rows, j] = np.bincount(codes, units[rows] != units[rows[first]][codes])[codes] == 0
    return unseen
