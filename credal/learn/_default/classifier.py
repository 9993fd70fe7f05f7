"""The default classifier as a scikit-learn estimator."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from credal._core.arrays import chunks
from credal._core.errors import InputError
from credal._core.results import Uncertainty
from credal._core.runtime.threads import progress
from credal._core.stored import Stored
from credal._core.tolerances import EPS
from credal._core.types import Floats, Mask
from credal._core.utilities import Utility, as_utility, utility_table
from credal._sets.kinds.intervals import ProbabilityIntervals
from credal.decision._best_set import best_prefixes
from credal.learn._default import pool
from credal.learn._default.block import Answers, Block
from credal.learn._default.folds import N_FOLDS, HeldOut, held_out, split
from credal.learn._default.members import N_FAMILIES, Members, fit_members
from credal.learn._default.novelty import Novelty, missing_trend
from credal.learn._default.typicality import Typicality
from credal.learn._samples.targets import classes_array
from credal.learn._sklearn.answers import ProbabilisticClassifierMixin
from credal.learn._sklearn.fitting import TakesGroups, refuse_one_class, whole_or_unfitted
from credal.learn._sklearn.wrapping import copy_features, known_classes, with_raw_frame_tags
from credal.learn._tables.normal_scores import ScoredRows, read_scored

# A column that training lacked less often than this has taught the members nothing about its gaps.
_SELDOM_MISSING = 0.05


class CredalClassifier(TakesGroups, ProbabilisticClassifierMixin, Stored, BaseEstimator):
    """Probabilities, bounds on them, sets of classes, and noise apart from ignorance, for a table.

    It pools a generative forest, gradient boosting and logistic regression, with weights that it
    learns on three inner folds. The bounds widen where the folds' nine models disagree. A row that
    is unlike those of training gets probabilities near uniform, bounds near 0 and 1, and a full
    set. The bounds are estimates, with no guarantee.

    Parameters
    ----------
    utility : {"u65", "u80", "discounted", "f1", "recall"} or callable, default "u65"
        What a set that holds the true class is worth, by its size, as in `decision.best_set`. Only
        `predict_set` reads it, so it can be changed without a new fit.
    categorical_features : "auto", "all" or list, default "auto"
        As in `NaiveCredalClassifier`: text, booleans and categories are categorical anyway, and a
        list of names or positions, or a mask, adds columns of numbers that are codes.
    n_jobs : int, optional
        The threads of the forest and of boosting: one by default, and all cores for -1.
    random_state : int or RandomState, optional
        It seeds the folds and the models.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
        The classes, sorted.
    weights_ : ndarray of shape (2, 3)
        The exponents of the forest, boosting and logistic regression in the pool. The second row
        serves the rows that lack a cell which training lacked less than 5% of the time.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        Their names, if X had any.

    References
    ----------
    Correia et al. (2020), Joints in random forests.

    Walley (1996), Inferences from multinomial data.

    Examples
    --------
    >>> from credal import learn
    >>> X, y = [[-1], [0], [0], [1]] * 50, ["low", "low", "high", "high"] * 50
    >>> model = learn.CredalClassifier(random_state=0).fit(X, y)
    >>> learn.set_labels(model.predict_set([[-1], [0], [50]]), model.classes_)
    [('low',), ('high', 'low'), ('high', 'low')]
    >>> model.predict_uncertainty([[-1], [0], [50]]).epistemic.round()
    array([0., 0., 1.])
    """

    def __init__(
        self,
        *,
        utility: Utility = "u65",
        categorical_features: Any = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.utility = utility
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    @whole_or_unfitted
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the three models to all rows and to each fold, and calibrate them out of fold.

        Inside ``credal.config(progress=True)``, a bar counts these four fits.

        Parameters
        ----------
        X : array-like or frame of shape (N, F)
            Numbers, text, categories and dates, any of which may be missing.
        y : array-like of shape (N,)
            The classes.
        sample_weight : array-like of shape (N,), optional
            How much each row counts. A heavy row is still one observation, unless the weights are
            the counts of a frequency table, which has a row for each class of each kind of case.
        groups : array-like of shape (N,), optional
            A label for each row, such as its patient. Rows that repeat one another need it, or
            their noise is taken for signal. The folds and the forest's trees take whole groups.

        Raises
        ------
        IntractableError
            If the forest would take more than 3 GB, which one tree is grown to find out.

        Examples
        --------
        >>> model = CredalClassifier(random_state=0)
        >>> model.fit([[0], [0]], ["a", "b"], sample_weight=[90, 10]).predict_proba([[0]]).round(1)
        array([[0.9, 0.1]])
        """
        as_utility(self.utility)
        scores, sample, classes = read_scored(
            X, y, sample_weight, groups, self.categorical_features
        )
        refuse_one_class(classes)
        rng, relative = check_random_state(self.random_state), sample.weights_or_ones
        relative = relative / relative.max()
        if sample.weights is not None and sample.weights.max() * relative.mean() < 1:
            # The models' priors and penalties would outweigh rows that are lighter than 1.
            sample = replace(sample, weights=relative / relative.mean())
        self._base = np.log(np.maximum(np.bincount(sample.y, relative) / relative.sum(), EPS))
        self._complete = relative @ np.isnan(sample.X) < _SELDOM_MISSING * relative.sum()
        folds, self._n_observations = split(sample, rng)
        self._folds: list[Members] = []
        self._typicalities: list[Typicality] = []
        answers = []
        with self._threads():
            # All the rows first, so that a table that is too large is refused at once.
            for train, test in progress([(sample, None), *folds], 1 + len(folds), "fits"):
                seed, share = rng.randint(2**31 - 1), 1 if test is None else 1 / N_FOLDS
                members = fit_members(train, scores, len(sample), seed, self.n_jobs, share)
                if test is None:
                    self._members = members
                    continue
                self._folds.append(members)
                self._typicalities.append(typicality := Typicality.of(members, train))
                answers.append(held_out(members, typicality, train, test, self._base, rng))
        self._calibrate([HeldOut.joined(list(kind)) for kind in zip(*answers, strict=True)])
        copy_features(self, scores.encoder)
        self.classes_ = classes_array(classes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row. Ties go to the first.

        Examples
        --------
        >>> model = CredalClassifier(random_state=0).fit([[1], [9]] * 15, ["low", "high"] * 15)
        >>> model.predict([[2], [8]]).tolist()
        ['low', 'high']
        """
        best = self._ask(X, "best")["best"]
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        """Return the (N, K) probabilities, which near the uniform ones as a row gets stranger.

        Examples
        --------
        >>> model = CredalClassifier(random_state=0).fit([[1], [9]] * 15, ["low", "high"] * 15)
        >>> model.predict_proba([[1], [500]]).round(1)
        array([[0. , 1. ],
               [0.5, 0.5]])
        """
        return self._ask(X, "probabilities")["probabilities"]

    def predict_set(self, X: Any) -> Mask:
        """Return the sets of greatest expected `utility`, as an (N, K) mask over ``classes_``.

        They follow from `predict_proba`, and are mostly smaller than `decision.maximal` of
        `predict_credal_set`.

        Examples
        --------
        >>> model = CredalClassifier(random_state=0).fit([[1], [9]] * 15, ["low", "high"] * 15)
        >>> model.predict_set([[1], [None]])
        array([[False,  True],
               [ True,  True]])
        """
        probabilities = self.predict_proba(X)
        worth = utility_table(as_utility(self.utility), len(self.classes_))
        return best_prefixes(probabilities, worth)

    def predict_credal_set(self, X: Any) -> ProbabilityIntervals:
        """Return bounds for each row, which aim to hold its true probabilities nine times in ten.

        They always hold `predict_proba`.

        Examples
        --------
        >>> model = CredalClassifier(random_state=0).fit([[1], [9]] * 99, ["low", "high"] * 99)
        >>> model.predict_credal_set([[1], [500]]).lower_probability("low").round(1)
        array([0.9, 0. ])
        """
        ends = self._ask(X, "bounds")["bounds"]
        return ProbabilityIntervals(ends[:, 0], ends[:, 1], outcomes=known_classes(self))

    def predict_uncertainty(self, X: Any) -> Uncertainty:
        """Split the entropy of `predict_proba` into noise and ignorance, in bits.

        The aleatoric part is the pool's entropy less the mutual information of the folds' models,
        times the share of the pool that is trusted. The epistemic part is the rest. They are right
        on average over rows, and rough for any one.

        Examples
        --------
        >>> model = CredalClassifier(random_state=0).fit([[1]] * 200, ["heads", "tails"] * 100)
        >>> parts = model.predict_uncertainty([[1], [500]])
        >>> parts.aleatoric.round(1), parts.epistemic.round(1)
        (array([1., 0.]), array([0., 1.]))
        """
        total, noise = self._ask(X, "entropies")["entropies"].T.copy()
        return Uncertainty(total, noise, total - noise)

    def _calibrate(self, kinds: list[HeldOut]) -> None:
        """Learn the weights and the usual scores, for whole rows and then for masked ones."""
        self.weights_ = np.full((2, N_FAMILIES), 1 / N_FAMILIES)
        self._novelty: list[list[Novelty]] = []
        if not kinds:
            return
        both = HeldOut.joined(kinds)
        trends = [missing_trend(scores, both.n_missing) for scores in both.typicalities.T]
        for weights, held in zip(self.weights_, kinds, strict=True):
            known = held.is_known  # a class that only the fold lacks would count against all three
            evidence, labels = held.logs[known] - self._base, held.labels[known]
            weights[:] = pool.pool_weights(self._base, evidence, labels, held.counts[known])
            each = zip(trends, held.typicalities.T, strict=True)
            self._novelty.append([Novelty.of(*pair, held.n_missing, held.counts) for pair in each])

    def _answer_once(self, X: Any) -> Answers:
        """Return what all the methods need, from one pass. Each takes it in place of X."""
        return self._ask(X, "best", "probabilities", "bounds", "entropies")

    def _ask(self, X: Any, *names: str) -> Answers:
        """Return the named attributes of a `Block`, for all the rows."""
        check_is_fitted(self)
        if isinstance(X, Answers):
            return X
        table = self._members.scores.extended(X)
        results, blocks = [], list(chunks(len(table.cells), N_FAMILIES * len(self.classes_)))
        with self._threads():
            for rows in progress(blocks, len(blocks), "blocks"):
                block = Block(self, self._members, ScoredRows._make(part[rows] for part in table))
                results.append([getattr(block, name) for name in names])
        return Answers(zip(names, map(np.concatenate, zip(*results, strict=True)), strict=True))

    def _threads(self) -> Any:
        """Hold boosting to `n_jobs`. It would take every core, and crawl if any is busy."""
        n_jobs = 1 if self.n_jobs is None else self.n_jobs
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
        return threadpool_limits(n_jobs if n_jobs > 0 else None, "openmp")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        return with_raw_frame_tags(super().__sklearn_tags__())
