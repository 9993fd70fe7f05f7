"""What a fitted default classifier says of one block of rows, with each step computed once."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr

from credal import measures
from credal._core.types import Floats, Ints
from credal.learn._default import novelty, pool
from credal.learn._default.members import Members
from credal.learn._tables.normal_scores import ScoredRows


class Answers(dict[str, np.ndarray]):
    """Attributes of blocks by their names, joined over all the rows of a table."""


class Block:
    """Rows, as `NormalScores.extended` gives them, and a `CredalClassifier`'s answers.

    `members` are those that the model fitted to all its rows. A model without folds has nothing to
    check its pool by. Its bounds are 0 and 1, and nothing is known to be noise.
    """

    def __init__(self, model: Any, members: Members, rows: ScoredRows) -> None:
        self._model, self._rows = model, rows
        self._cells = members.scores.clipped(rows.cells)
        missing = np.isnan(self._cells)
        # A row that lacks a cell which training seldom lacked is judged as the masked rows were.
        is_masked = missing[:, model._complete].any(axis=1)
        self._kinds, self._n_missing = is_masked.astype(np.intp), missing.sum(axis=1)
        self._weights = model.weights_[self._kinds]
        self._weights[is_masked & missing.all(axis=1)] = 1, 0, 0  # the other two could only guess
        self._pool = pool.pooled(model._base, self._evidence(members), self._weights)

    @property
    def best(self) -> Ints:
        """The position of each row's most probable class."""
        return self._pool.argmax(axis=1)

    @property
    def probabilities(self) -> Floats:
        """The (N, K) pool, with its distrusted share spread evenly over the classes."""
        return (1 - self._distrust) * self._pool + self._distrust / self._pool.shape[1]

    @property
    def bounds(self) -> Floats:
        """The (N, 2, K) lower and upper probabilities."""
        if not self._model._folds:
            return np.stack([np.zeros_like(self._pool), np.ones_like(self._pool)], axis=1)
        lower, upper = pool.bounds(self._pool, *self._voters, self._model._n_observations)
        share = self._distrust
        return np.stack([(1 - share) * lower, (1 - share) * upper + share], axis=1)

    @property
    def entropies(self) -> Floats:
        """The total and the aleatoric uncertainty, as (N, 2) bits."""
        total, noise = _bits(self.probabilities), np.zeros(len(self._pool))
        if self._model._folds:
            members, votes = self._voters
            dissent = measures.decompose_ensemble(members, weights=votes).epistemic
            noise = (1 - self._distrust[:, 0]) * (_bits(self._pool) - dissent)
        return np.column_stack([total, noise.clip(0, total)])

    @cached_property
    def _distrust(self) -> Floats:
        """The (N, 1) share of the pool that may go to any class."""
        model = self._model
        if not model._folds:
            return np.zeros((len(self._pool), 1))
        scores = np.array([fold.scores(self._rows) for fold in model._typicalities])
        numbers = self._rows.numbers
        beyond = np.mean([fold.deviations_beyond(numbers) for fold in model._typicalities], axis=0)
        shares = np.empty((len(self._pool), 1))
        for kind, references in enumerate(model._novelty):
            own = self._kinds == kind
            shares[own, 0] = novelty.distrust(
                references, scores[:, own], self._n_missing[own], beyond[own]
            )
        return shares

    @cached_property
    def _voters(self) -> tuple[Floats, Floats]:
        evidence = np.hstack([self._evidence(fold) for fold in self._model._folds])
        return pool.voters(self._model._base, evidence, self._weights)

    def _evidence(self, members: Members) -> Floats:
        return members.logs(self._cells, self._model._base) - self._model._base


def _bits(probabilities: Floats) -> Floats:
    return entr(probabilities).sum(axis=1) / np.log(2)
