"""Credal sets from the disagreement among the members of an ensemble."""

from credal.learn._ensemble.classifier import CredalEnsembleClassifier

__all__ = ["CredalEnsembleClassifier"]
