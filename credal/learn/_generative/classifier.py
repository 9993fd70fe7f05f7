"""The generative forest as a scikit-learn classifier."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from credal._core.inputs.validation import as_integer, as_number
from credal._core.stored import Stored
from credal._core.types import Floats, Mask
from credal.learn._generative.circuit import over_rows
from credal.learn._generative.dominance import BISECTIONS, robustness, undominated
from credal.learn._generative.growing import grow_circuit
from credal.learn._generative.leaves import LEAST_PROBABILITY
from credal.learn._generative.posterior import POWER, posteriors
from credal.learn._samples.targets import classes_array
from credal.learn._sklearn.answers import ProbabilisticClassifierMixin
from credal.learn._sklearn.fitting import TakesGroups, refuse_one_class, whole_or_unfitted
from credal.learn._sklearn.private import QuickForest
from credal.learn._sklearn.wrapping import copy_features, with_raw_frame_tags
from credal.learn._tables.normal_scores import read_scored


class GenerativeForestClassifier(TakesGroups, ProbabilisticClassifierMixin, Stored, BaseEstimator):
    """A random forest as a credal sum-product network, which sums over missing cells.

    Each leaf gets a density for every column, so each tree is a joint distribution of the row and
    its class. The weights of the trees, of each split's children and of each leaf's classes are
    contaminated, and a class is ruled out if another is more probable under all of those weights.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    epsilon : float, default 0.02
        The share of each sum's weight that may go anywhere. Sets grow with it, and hold every class
        from 0.5. Only `predict_set` reads it, so it can be changed without a new fit.
    min_samples_leaf : int, default 1
        The fewest rows in a leaf. Raise it if labels are noisy, or to make the model smaller.
    categorical_features : "auto", "all" or list, default "auto"
        As in `NaiveCredalClassifier`: text, booleans and categories are categorical anyway, and a
        list of names or positions, or a mask, adds columns of numbers that are codes.
    random_state : int or RandomState, optional
        It seeds the forest.
    n_jobs : int, optional
        The threads that grow the trees. Predictions use those of `credal.config`.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
        The classes, sorted.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        Their names, if X had any.

    See Also
    --------
    CredalEnsembleClassifier : A forest that tells ignorance from noise.

    References
    ----------
    Correia et al. (2020), Joints in random forests.

    Mauá et al. (2017), Credal sum-product networks.

    Examples
    --------
    >>> from credal import learn
    >>> X, y = [["sun", 25], ["rain", 10]] * 20, ["go", "stay"] * 20
    >>> model = learn.GenerativeForestClassifier(20, random_state=0).fit(X, y)
    >>> model.predict([["sun", None], [None, 10]]).tolist()
    ['go', 'stay']
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        epsilon: float = 0.02,
        min_samples_leaf: int = 1,
        categorical_features: Any = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.epsilon = epsilon
        self.min_samples_leaf = min_samples_leaf
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    @whole_or_unfitted
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Grow the forest, and give its leaves their densities.

        Parameters
        ----------
        X : array-like or frame of shape (N, F)
            Numbers, text, categories and dates, any of which may be missing.
        y : array-like of shape (N,)
            The classes.
        sample_weight : array-like of shape (N,), optional
            How many rows each row stands for.
        groups : array-like of shape (N,), optional
            A label for each row, such as its patient. Each tree then draws whole groups.

        Raises
        ------
        IntractableError
            If the model would take more than 3 GB, which one tree is grown to find out.

        Examples
        --------
        >>> model = GenerativeForestClassifier(20, random_state=0)
        >>> model.fit([[0], [0]], ["a", "b"], sample_weight=[90, 10]).predict_proba([[0]]).round(1)
        array([[0.9, 0.1]])
        """
        self._checked_epsilon()
        forest = QuickForest(
            as_integer(self.n_estimators, "n_estimators", least=1),
            min_samples_leaf=as_integer(self.min_samples_leaf, "min_samples_leaf", least=1),
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        scores, sample, classes = read_scored(
            X, y, sample_weight, groups, self.categorical_features
        )
        refuse_one_class(classes)
        self._scores, self._circuit = scores, grow_circuit(forest, sample, scores)
        copy_features(self, scores.encoder)
        self.classes_ = classes_array(classes)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the (N, K) probabilities given each row's observed cells, without contamination.

        A category that training never saw counts as missing, with a warning.

        Examples
        --------
        >>> X, y = [["sun"]] * 30 + [["rain"]] * 10, ["go"] * 30 + ["stay"] * 10
        >>> model = GenerativeForestClassifier(20, random_state=0).fit(X, y)
        >>> model.predict_proba([["sun"], ["rain"]])
        array([[1., 0.],
               [0., 1.]])
        """
        cells = self._cells(X)
        return over_rows(posteriors, self._circuit, cells, POWER)[0]

    def predict_set(self, X: Any) -> Mask:
        """Return the classes that no other dominates, as an (N, K) mask over ``classes_``.

        Examples
        --------
        >>> model = GenerativeForestClassifier(100, random_state=0)
        >>> model.fit([[1], [9]] * 50, ["low", "high"] * 50).predict_set([[2], [None]])
        array([[False,  True],
               [ True,  True]])
        """
        cells, epsilon = self._cells(X), self._checked_epsilon()
        passes = len(self.classes_)
        return over_rows(undominated, self._circuit, cells, POWER, epsilon, passes=passes)

    def predict_robustness(self, X: Any) -> Floats:
        """Return the (N,) `epsilon` up to which each row's set is its most probable class alone.

        It is right to 1e-9. It is 0 for a tie, at most 0.5, and 1 if the model knows one class.

        Examples
        --------
        >>> model = GenerativeForestClassifier(100, random_state=0)
        >>> model = model.fit([[1], [9]] * 50, ["low", "high"] * 50)
        >>> model.predict_robustness([[2], [None]]).round(1)
        array([0.5, 0. ])
        """
        cells = self._cells(X)
        passes = BISECTIONS + len(self.classes_)
        return over_rows(robustness, self._circuit, cells, POWER, passes=passes)

    def score_samples(self, X: Any) -> Floats:
        """Return the (N,) log densities of the rows' observed cells. A novel row has a low one.

        Numbers are measured in normal scores, so their units do not count. Compare only rows that
        lack the same cells. A category that training never saw has a probability of 1e-12.

        Examples
        --------
        >>> model = GenerativeForestClassifier(20, random_state=0)
        >>> model = model.fit([[1], [2], [8], [9]] * 5, ["low", "low", "high", "high"] * 5)
        >>> usual, far = model.score_samples([[2], [50]])
        >>> bool(far < usual - 10)
        True
        """
        check_is_fitted(self)
        cells, _, n_unseen = self._scores.extended(X)
        logs = over_rows(posteriors, self._circuit, cells, 1.0)[1]
        return logs + math.log(LEAST_PROBABILITY) * n_unseen

    def _checked_epsilon(self) -> float:
        return as_number(self.epsilon, "epsilon", 0, 1)

    def _cells(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._scores.cells(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        return with_raw_frame_tags(super().__sklearn_tags__())
