"""Classifiers that weigh each class by its plausibility under the normalised likelihood."""

from credal.learn._reliable.forest import ReliableForestClassifier
from credal.learn._reliable.logistic import ReliableClassifier
from credal.learn._reliable.parzen import ReliableParzenClassifier

__all__ = ["ReliableClassifier", "ReliableForestClassifier", "ReliableParzenClassifier"]
