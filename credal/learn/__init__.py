"""scikit-learn estimators that predict sets, and the functions that reach them in a pipeline."""

from credal.learn._discretizer import MDLDiscretizer
from credal.learn._naive import NaiveCredalClassifier
from credal.learn._routing import predict_credal_set, predict_set, predict_uncertainty
from credal.learn._scoring import set_labels, set_scorer

__all__ = [
    "MDLDiscretizer",
    "NaiveCredalClassifier",
    "predict_credal_set",
    "predict_set",
    "predict_uncertainty",
    "set_labels",
    "set_scorer",
]
