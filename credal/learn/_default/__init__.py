"""The default classifier: three unlike models, pooled, with bounds and a split of uncertainty.

`classifier` is the estimator. `members` fits the three models, and `pool` weighs them. They are
fitted again to the `folds`, whose disagreement gives the bounds, and whose `typicality`, with its
`ranges`, measures the `novelty` of a row. `block` joins all these into the answers for some rows.
"""

from credal.learn._default.classifier import CredalClassifier

__all__ = ["CredalClassifier"]
