"""Exact reasoning and classification under imprecise probability."""

from credal._core.config import config
from credal._core.errors import (
    CredalError,
    CredalWarning,
    IntractableError,
    SolverError,
    SureLossError,
)
from credal._core.results import Bracket, Uncertainty

__version__ = "0.1.0"
