"""Scores for predictions that are sets of classes."""

from credal._core.utilities import exponential, f_beta, logarithmic, quadratic, reject, top_k
from credal.metrics._set_scores import set_report, set_utility

__all__ = [
    "exponential",
    "f_beta",
    "logarithmic",
    "quadratic",
    "reject",
    "set_report",
    "set_utility",
    "top_k",
]
