"""Version space learning: the estimator, and one module for each kind of hypothesis."""

from credal.learn._version_space.classifier import VersionSpaceClassifier

__all__ = ["VersionSpaceClassifier"]
