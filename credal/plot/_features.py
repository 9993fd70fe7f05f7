"""The feature space of a picture, and the rows at which a model is asked about it."""

from collections.abc import Sized
from typing import Any

import narwhals as nw
import numpy as np
from matplotlib.axes import Axes

from credal._core.errors import InputError
from credal._core.inputs.validation import Argument, as_finite, as_floats
from credal._core.types import Floats
from credal.plot._canvas import as_axes, text


class Features:
    """The rows X (N, 1) or (N, 2), whose columns lie along the x and the y axis.

    A missing cell is NaN, and matplotlib leaves its row out.
    """

    def __init__(self, X: Any, count: int) -> None:
        self._frame = nw.from_native(X, eager_only=True, pass_through=True)
        is_frame = isinstance(self._frame, nw.DataFrame)
        self._columns = self._frame.columns if is_frame else None
        self.values = as_floats(self._frame.to_numpy() if is_frame else X, "X")
        is_missing = np.isnan(self.values)
        as_finite(np.where(is_missing, 0, self.values), Argument("X", X))
        if self.values.shape[1:] != (count,) or not len(self.values):
            raise InputError(
                f"X must have shape (N, {count}), with at least one row, "
                f"but has shape {self.values.shape}"
            )
        if (is_empty := is_missing.all(axis=0)).any():
            raise InputError(f"column {is_empty.argmax()} of X has only missing cells")

    def require_as_many(self, y: Sized) -> None:
        """Refuse targets for other rows."""
        if len(y) != len(self.values):
            raise InputError(f"y has {len(y)} rows, but X has {len(self.values)}")

    def name(self, column: int) -> str:
        """Return the label of a feature's axis."""
        return text(self._columns[column]) if self._columns else f"feature {column}"

    def span(self, column: int, ax: Axes | None) -> tuple[float, float]:
        """Return the limits that the axis was given, or else those of the rows with a margin."""
        if ax is not None and not (as_axes(ax).get_autoscalex_on, ax.get_autoscaley_on)[column]():
            return (ax.get_xlim, ax.get_ylim)[column]()
        low, high = np.nanmin(self.values[:, column]), np.nanmax(self.values[:, column])
        margin = 0.1 * ((high - low) or abs(high) or 1)
        return low - margin, high + margin

    def rows(self, *columns: Floats) -> Any:
        """Return new rows as the same kind of table as X, since a model may select by name."""
        if not self._columns:
            return np.column_stack(columns)
        table = dict(zip(self._columns, columns, strict=True))
        return nw.from_dict(table, backend=self._frame.implementation).to_native()
