"""Split conformal intervals around any regressor."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from credal._core.inputs.validation import as_number, as_option
from credal._core.stored import Stored
from credal._core.tolerances import TIE
from credal._core.types import Floats
from credal.learn._conformal import bands
from credal.learn._conformal.quantiles import has_quantile_loss, set_quantile
from credal.learn._samples.held_out import conformal_threshold, held_out_rows, hold_out
from credal.learn._samples.sample import Sample, read_sample
from credal.learn._samples.targets import read_values
from credal.learn._samples.ties import measured_factor
from credal.learn._sklearn.fitting import TakesGroups, whole_or_unfitted
from credal.learn._sklearn.labels import LabelledRegressorMixin
from credal.learn._sklearn.wrapping import (
    copy_features,
    fresh_copy,
    innermost,
    is_frozen,
    require_method,
    with_input_tags,
)
from credal.learn._tables.inputs import count_rows

# The share of a frozen model's rows that calibrates, when the others train an error model.
_FROZEN_SHARE = 0.5


class ConformalRegressor(TakesGroups, LabelledRegressorMixin, Stored, BaseEstimator):
    """Intervals that hold the true value with at least a chosen probability.

    Held-out rows calibrate their width. The probability is over those rows and the query, which
    must be exchangeable. It is a mean over all rows: with the default score, noisy rows are covered
    less often than quiet ones.

    Parameters
    ----------
    estimator : regressor
        X reaches it untouched. A fitted one inside a ``FrozenEstimator`` is calibrated on all the
        rows given to `fit`, which it must not have been trained on.
    confidence_level : float, default 0.9
        The probability, strictly between 0 and 1.
    nonconformity : {"absolute", "normalized", "quantile"}, default "absolute"
        The score to calibrate. Absolute errors give every interval one width. ``"normalized"``
        divides them by the estimator's own standard deviation, if it has one, and else by what a
        forest expects from its errors in three folds. A frozen estimator gives half of the rows
        to that forest. ``"quantile"`` stretches the estimator's own ``predict_interval``, or else
        the interval between two clones with a quantile loss, in proportion to its width.
    calibration_size : float or int, default 0.25
        The share of the rows, rounded up, or the number of rows, to hold out at random.
    random_state : int or RandomState, optional
        It draws the split and, if given, replaces the estimator's.
    n_jobs : int, optional
        If given, it replaces the estimator's.

    Attributes
    ----------
    estimator_ : estimator
        The fitted regressor.
    calibration_scores_ : ndarray
        The absolute errors on the held-out rows, or each one's distance from the middle of its
        interval in units of its spread.
    threshold_ : float
        Half the width of an interval, in those units. It is infinite, with a warning, if rows are
        too few.
    n_features_in_ : int
        The number of columns, if the estimator knows it.
    feature_names_in_ : ndarray
        Their names, if X had any.

    References
    ----------
    Lei et al. (2018), Distribution-free predictive inference for regression.
    Romano et al. (2019), Conformalized quantile regression.
    Lee et al. (2023), Distribution-free inference with hierarchical data.

    Examples
    --------
    >>> from sklearn.frozen import FrozenEstimator
    >>> from sklearn.linear_model import LinearRegression
    >>> from credal import learn
    >>> line = FrozenEstimator(LinearRegression().fit([[0], [1]], [0, 1]))
    >>> model = learn.ConformalRegressor(line).fit([[0]] * 9, [1, -2, 3, -4, 5, -6, 7, -8, 9])
    >>> model.predict_interval([[100]])
    array([[ 91., 109.]])
    """

    _band: bands.Band | None

    def __init__(
        self,
        estimator: Any,
        *,
        confidence_level: float = 0.9,
        nonconformity: str = "absolute",
        calibration_size: float = 0.25,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.confidence_level = confidence_level
        self.nonconformity = nonconformity
        self.calibration_size = calibration_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    @whole_or_unfitted
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the estimator on some rows, unless it is frozen, and calibrate on the others.

        Parameters
        ----------
        X : whatever the estimator takes, with N rows
            The features.
        y : array-like of shape (N,)
            The targets.
        sample_weight : array-like of shape (N,), optional
            Weights for training the estimator. In calibration each row counts once, unless its
            weight is 0.
        groups : array-like of shape (N,), optional
            A label for each row, such as its patient. Whole groups are held out and count
            once each, so that the level holds for a row of a new group.

        Examples
        --------
        >>> from sklearn.dummy import DummyRegressor
        >>> from credal import learn
        >>> model = learn.ConformalRegressor(DummyRegressor()).fit([[0]] * 40, [7] * 40)
        >>> len(model.calibration_scores_), model.threshold_
        (10, 0.0)
        """
        level = as_number(self.confidence_level, "confidence_level", 0, 1, strict=True)
        score = as_option(
            self.nonconformity, "nonconformity", ("absolute", "normalized", "quantile")
        )
        require_method(self.estimator, "predict", "LinearRegression")
        sample = read_sample(X, read_values(y, count_rows(X, y)), sample_weight, groups)
        train, held = hold_out(
            self.estimator, sample, self.calibration_size, self.random_state, stratify=False
        )
        if score == "quantile":
            self.estimator_, self._band = self._fit_quantiles(train, level)
        else:
            self.estimator_, self._band = train.fit(self._copy()), None
        if score == "normalized":
            self._band, held = self._fit_spread(train, held)
        copy_features(self, self.estimator_)
        centres, spreads = self._centres_and_spreads(held.X)
        with np.errstate(over="ignore"):  # an error where the model has no spread
            self.calibration_scores_ = np.abs(held.y - centres) / spreads
        self.threshold_ = conformal_threshold(
            self.calibration_scores_, self.confidence_level, held.groups
        )
        # A prediction near 0 is a difference of terms of this size, and has their rounding.
        sizes = np.abs(held.y[held.y != 0])
        self._usual_size = float(np.quantile(sizes, 0.5, method="lower")) if len(sizes) else 0.0
        self._factor = 1.0
        if self.threshold_ < np.inf:
            ends, slack = self._ends(centres, spreads)
            self._factor = measured_factor(
                self.estimator_,
                lambda X: self._ends(*self._centres_and_spreads(X))[0],
                held.X,
                ends,
                slack,
            )
        return self

    def predict(self, X: Any) -> Floats:
        """Return the estimator's prediction for each row.

        With the quantile score, one that lies outside its interval is moved to the nearer end.

        Examples
        --------
        >>> from sklearn.dummy import DummyRegressor
        >>> from credal import learn
        >>> learn.ConformalRegressor(DummyRegressor()).fit([[0]] * 40, [7] * 40).predict([[0]])
        array([7.])
        """
        check_is_fitted(self)
        predictions = bands.point_predictions(self.estimator_, X)
        if isinstance(self._band, bands.TwoQuantiles | bands.OwnInterval):
            return predictions.clip(*self.predict_interval(X).T)
        return predictions

    def predict_interval(self, X: Any) -> Floats:
        """Return the (N, 2) lower and upper ends, which both belong to the interval.

        Examples
        --------
        >>> from sklearn.dummy import DummyRegressor
        >>> from credal import learn
        >>> zero = DummyRegressor(strategy="constant", constant=0)
        >>> learn.ConformalRegressor(zero).fit([[0]] * 40, [-2, 2] * 20).predict_interval([[0]])
        array([[-2.,  2.]])
        """
        check_is_fitted(self)
        ends, slack = self._ends(*self._centres_and_spreads(X))
        # A value that ties with the threshold must stay inside, however the model rounds.
        # Column by column, since NumPy broadcasts slowly along an axis of two.
        margin = self._factor * slack[:, 0]
        ends[:, 0] -= margin
        ends[:, 1] += margin
        return ends

    def _ends(self, centres: Floats, spreads: Floats | float) -> tuple[Floats, Floats]:
        """Return the (N, 2) ends, and the (N, 1) rounding of a float64 model in them."""
        with np.errstate(over="ignore"):
            radius = self.threshold_ * spreads
            slack = TIE * np.abs(centres) + (TIE * self._usual_size + TIE * radius)
            return np.column_stack([centres - radius, centres + radius]), slack[:, None]

    def _centres_and_spreads(self, X: Any) -> tuple[Floats, Floats | float]:
        if self._band is None:
            return bands.point_predictions(self.estimator_, X), 1.0
        return self._band(self.estimator_, X)

    def _copy(self, **settings: Any) -> Any:
        return fresh_copy(
            self.estimator, random_state=self.random_state, n_jobs=self.n_jobs, **settings
        )

    def _fit_quantiles(self, train: Sample, level: float) -> tuple[Any, bands.Band]:
        """Return the model that predicts, and the band that is to be stretched."""
        if hasattr(innermost(self.estimator), "predict_interval"):
            return train.fit(self._copy(confidence_level=level)), bands.OwnInterval()
        model, tail = self._copy(), (1 - level) / 2
        if has_quantile_loss(model):
            set_quantile(model, 0.5)
        low, high = set_quantile(self._copy(), tail), set_quantile(self._copy(), 1 - tail)
        return train.fit(model), bands.TwoQuantiles.fit(low, high, train)

    def _fit_spread(self, train: Sample, held: Sample) -> tuple[bands.Band, Sample]:
        """Return the band around ``estimator_``, and the rows that are left to calibrate it."""
        if bands.has_own_spread(self.estimator_):
            return bands.OwnSpread(), held
        if is_frozen(self.estimator):
            kept = held_out_rows(held, _FROZEN_SHARE, self.random_state, stratify=False)
            train, held = held.take(np.flatnonzero(~kept)), held.take(np.flatnonzero(kept))
            train = replace(train, weights=None)
            predictions = bands.point_predictions(self.estimator_, train.X)
        else:
            predictions = bands.out_of_fold(self._copy, train, self.random_state)
        band = bands.LearnedSpread.fit(
            self.estimator_, train, predictions, self.random_state, self.n_jobs
        )
        return band, held

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "threshold_")

    def __sklearn_tags__(self) -> Tags:
        return with_input_tags(super().__sklearn_tags__(), self.estimator)
