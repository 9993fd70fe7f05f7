"""The naive credal classifier: from a caller's table to counts, and from counts to sets."""

from credal.learn._naive.classifier import NaiveCredalClassifier

__all__ = ["NaiveCredalClassifier"]
