"""Conformal prediction: sets and intervals that hold the truth at a chosen rate."""

from credal.learn._conformal.classifier import ConformalClassifier
from credal.learn._conformal.regressor import ConformalRegressor

__all__ = ["ConformalClassifier", "ConformalRegressor"]
