"""Predicted sets, checked and counted by size and by whether they hold the true class."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from credal._core.class_labels import encode_labels, plain_label
from credal._core.errors import InputError, warn
from credal._core.types import Floats, Mask
from credal._core.utilities import Utility, utility_table
from credal._core.validation import as_finite


class Tally(NamedTuple):
    """At each size from 0 to K, the rows with a set of that size, and those that it is right on."""

    rows: Floats
    hits: Floats

    def mean_utility(self, utility: Utility) -> float:
        """Return the mean over the rows of the utility, which is 0 for a miss."""
        return float(self.hits @ utility_table(utility, len(self.hits) - 1) / self.rows.sum())


def as_sets(sets: Any, classes: Any) -> tuple[Mask, list[Any]]:
    """Return the sets as a boolean (N, K) array, and the label of each column."""
    if isinstance(classes, set | frozenset):
        raise InputError("classes must be in the order of the columns of sets, but a set has none")
    distinct, codes = encode_labels(classes, "classes")
    if len(distinct) < len(codes):
        raise InputError(f"classes repeats {distinct[np.bincount(codes).argmax()]!r}")
    rule = "sets must be a boolean array with a column for each class, as predict_set gives"
    try:
        masks = np.asarray(sets)
    except ValueError:
        raise InputError(f"{rule}, but its rows differ in length") from None
    if masks.ndim != 2 or masks.shape[1] != len(codes):
        raise InputError(f"{rule}, but has shape {masks.shape} for {len(codes)} classes")
    # Zeros and ones could as well be labels, so they are not taken for a mask.
    if masks.dtype != bool:
        raise InputError(f"{rule}, but its type is {masks.dtype}")
    labels = [distinct[code] for code in codes]
    return _by_label(masks, list(getattr(sets, "columns", ())), labels), labels


def _by_label(masks: Mask, names: list[Any], classes: list[Any]) -> Mask:
    """Put a frame's columns in the order of the classes, if its labels name them all."""
    if not all(isinstance(name, Hashable) for name in names):
        return masks
    position = {name: column for column, name in enumerate(names)}
    # polars can name a column only with text.
    for keys in (classes, [str(label) for label in classes]):
        if position.keys() == set(keys) and len(position) == len(classes):
            return masks[:, [position[key] for key in keys]]
    return masks


def tally(y: Any, sets: Any, classes: Any, sample_weight: Any = None) -> Tally:
    """Count the sets against the true labels. A label that has no column is a miss."""
    masks, columns = as_sets(sets, classes)
    labels, codes = encode_labels(y)
    if len(codes) != len(masks):
        raise InputError(f"y has {len(codes)} rows, but sets has {len(masks)}")
    weights = np.ones(len(codes))
    if sample_weight is not None:
        weights = as_finite(sample_weight, "sample_weight", 0, ndim=(1,))
        if len(weights) != len(codes):
            raise InputError(f"y has {len(codes)} rows, but sample_weight has {len(weights)}")
    if not weights.any():
        raise InputError("there are no rows to score")

    position = {label: column for column, label in enumerate(columns)}
    strangers = [label for label in labels if label not in position]
    _warn_of_types(strangers, columns, none_known=len(strangers) == len(labels))
    truth = np.array([position.get(label, -1) for label in labels])[codes]
    known = np.flatnonzero(truth >= 0)
    right = known[masks[known, truth[known]]]
    sizes = masks.sum(axis=1)
    return Tally(
        np.bincount(sizes, weights, len(columns) + 1).astype(float),
        np.bincount(sizes[right], weights[right], len(columns) + 1).astype(float),
    )


def _warn_of_types(strangers: list[Any], classes: list[Any], *, none_known: bool) -> None:
    """Warn if labels seem to be misses for their type alone, as "1" is where the class is 1."""
    by_text = {str(label): label for label in classes}
    for label in strangers:
        if str(label) in by_text:
            warn(
                f"y holds {label!r} where classes holds {by_text[str(label)]!r}. "
                "Their types differ, so those rows count as misses"
            )
            return
    if none_known and classes and _types(strangers).isdisjoint(_types(classes)):
        warn(
            f"no label of y is in classes, and their types differ: y holds {strangers[0]!r} and "
            f"classes holds {classes[0]!r}. Every row counts as a miss"
        )


def _types(labels: list[Any]) -> set[type]:
    return {type(plain_label(label)) for label in labels}
