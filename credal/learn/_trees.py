"""Class counts in the leaves of scikit-learn's trees."""

from typing import Any

from sklearn.tree import DecisionTreeClassifier

from credal._core.errors import InputError
from credal._core.types import Floats


def trees_of(fitted: Any) -> list[DecisionTreeClassifier]:
    """Return the trees of a fitted forest, or a fitted tree alone, in the order of ``apply``."""
    trees = list(getattr(fitted, "estimators_", [fitted]))
    if not all(isinstance(tree, DecisionTreeClassifier) for tree in trees):
        raise InputError(
            "estimator must be a classification tree or a forest of them, such as "
            f"RandomForestClassifier, but is a {type(fitted).__name__}"
        )
    if trees[0].n_outputs_ != 1:
        raise InputError(f"estimator must have one output, but has {trees[0].n_outputs_}")
    return trees


def leaf_counts(tree: DecisionTreeClassifier) -> Floats:
    """Return the (nodes, K) weight of each class in each node, to be indexed by ``apply``."""
    nodes = tree.tree_
    return nodes.value[:, 0] * nodes.weighted_n_node_samples[:, None]  # value holds fractions
