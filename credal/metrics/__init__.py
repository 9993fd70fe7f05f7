"""Scores for predictions that are sets or intervals, and for their uncertainty."""

from credal._core.utilities import exponential, f_beta, logarithmic, quadratic, reject, top_k
from credal.metrics._intervals import interval_report
from credal.metrics._rejection import accuracy_rejection_curve
from credal.metrics._set_scores import set_report, set_utility

__all__ = [
    "accuracy_rejection_curve",
    "exponential",
    "f_beta",
    "interval_report",
    "logarithmic",
    "quadratic",
    "reject",
    "set_report",
    "set_utility",
    "top_k",
]
