"""Aleatoric and epistemic uncertainty from scikit-learn's Bayesian models."""

from credal.learn._bayesian.classifier import BayesianClassifier
from credal.learn._bayesian.regressor import BayesianRegressor

__all__ = ["BayesianClassifier", "BayesianRegressor"]
