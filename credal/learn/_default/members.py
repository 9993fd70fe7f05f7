"""A generative forest, gradient boosting and logistic regression, fitted to the same rows."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from credal._core.arrays import chunks
from credal._core.stored import Stored
from credal._core.types import Floats, Ints
from credal.learn._generative.circuit import Circuit, over_rows
from credal.learn._generative.growing import grow_circuit
from credal.learn._generative.posterior import POWER, posteriors
from credal.learn._samples.sample import Sample
from credal.learn._sklearn.private import QuickForest
from credal.learn._tables.normal_scores import NormalScores

N_FAMILIES, N_TREES, N_ROUNDS = 3, 100, 100

# A tree draws at most this many rows, which bounds the time and the size of the forest.
_MOST_DRAWS = 50_000

# On a table of fewer rows, half as many rounds of twice the step predict as well.
_SMALL_TABLE, _STEP = 500, 0.1

# Boosting allows no more bins, and keeps its weighted gradients in float32.
_MOST_BINS, _HEAVIEST = 255, 1e15

# Finer bins predict no better, and take most of a wide table's time. So many are always allowed.
_ROWS_A_BIN, _ENOUGH_BINS = 4, 32

# Each member is mixed with this much of the base rates, so that none has a veto. The uniform
# distribution would not do: it would raise the probability of a rare class several times.
_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Members(Stored):
    """The fitted models, which know the classes whose codes are in `known`.

    The last two read the one-hot columns in `varying`, and are None if there is nothing to learn.
    """

    scores: NormalScores
    known: Ints
    circuit: Circuit
    varying: Ints
    means: Floats
    boosting: Any = None
    logistic: Any = None

    def logs(self, cells: np.ndarray, base: Floats) -> Floats:
        """Return the members' (N, 3, K) log probabilities, given the logs of the base rates."""
        found = np.zeros((len(cells), N_FAMILIES, len(base)))
        found[:, :, self.known] = over_rows(posteriors, self.circuit, cells, POWER)[0][:, None]
        if self.boosting is not None:
            for rows in chunks(len(cells), self.scores.n_features):
                features = self.scores.one_hot(cells[rows])[:, self.varying]
                filled = _filled(features, self.means)
                found[rows, 1, self.known] = self.boosting.predict_proba(features)
                found[rows, 2, self.known] = self.logistic.predict_proba(filled)
        return np.log((1 - _FLOOR) * found + _FLOOR * softmax(base))


def fit_members(
    sample: Sample, scores: NormalScores, n_rows: int, seed: int, n_jobs: int | None, share: float
) -> Members:
    """Fit the three models to some of a table's `n_rows`, with a `share` of the forest's trees."""
    known, labels = np.unique(sample.y, return_inverse=True)
    weights, n_trees = sample.weights, math.ceil(share * N_TREES)
    draws = _MOST_DRAWS if len(sample) > _MOST_DRAWS else None
    forest = QuickForest(n_trees, max_samples=draws, random_state=seed, n_jobs=n_jobs)
    circuit = grow_circuit(forest, replace(sample, y=labels), scores)
    features = scores.one_hot(sample.X)
    varying = np.flatnonzero(np.fmin.reduce(features) < np.fmax.reduce(features))
    features = features[:, varying]
    members = Members(scores, known, circuit, varying, np.nanmean(features, 0, np.float64))
    if len(known) == 1 or len(varying) == 0:
        return members
    if weights is not None:
        weights = weights / max(1.0, weights.max() / _HEAVIEST)
    # Every node pays for every bin of every column, used or not.
    n_values = max([2, *(len(values) for values, _ in scores.knots)])
    n_bins = min(n_values, max(len(labels) // _ROWS_A_BIN, _ENOUGH_BINS), _MOST_BINS)
    stride = 2 if n_rows < _SMALL_TABLE else 1
    # Early stopping would hold out rows by itself, without regard to groups or rare classes.
    boosting = HistGradientBoostingClassifier(
        learning_rate=stride * _STEP,
        max_iter=math.ceil(N_ROUNDS / stride),
        max_bins=n_bins,
        early_stopping=False,
        random_state=seed,
    )
    if len(labels) < 2 * boosting.min_samples_leaf:  # no round could split a node
        boosting.set_params(max_iter=1)
    logistic = LogisticRegression(max_iter=1000)
    return replace(
        members,
        boosting=boosting.fit(features, labels, weights),
        logistic=logistic.fit(_filled(features, members.means), labels, weights),
    )


def _filled(features: np.ndarray, means: Floats) -> Floats:
    return np.where(np.isnan(features), means, features)
