"""The column labels of a frame, which scikit-learn checks only if they are text."""

from typing import Any

import narwhals.stable.v2 as nw

from credal._core.class_labels import is_missing
from credal._core.errors import InputError


def check_column_labels(estimator: Any, X: Any, *, reset: bool) -> None:
    """Record the labels of X, or compare them with those recorded. X has the right width."""
    labels = None
    if nw.dependencies.is_pandas_like_dataframe(X) and not all(
        isinstance(label, str) for label in X.columns
    ):
        labels = [None if is_missing(label) else label for label in X.columns]
    if reset:
        estimator._column_labels = labels
    elif labels is not None and estimator._column_labels is not None:
        for j, (given, known) in enumerate(zip(labels, estimator._column_labels, strict=True)):
            if given != known:
                raise InputError(
                    f"X must have the columns of training, in order, but the one at position {j} "
                    f"is labelled {given!r} where training had {known!r}"
                )
