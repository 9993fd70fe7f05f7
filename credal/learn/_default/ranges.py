"""How far numbers lie beyond the ranges of training.

In an exponential tail, a new maximum exceeds the old one by the mean excess of the last few values
over the one before them. That is the unit here, so that long tails do not hide a bounded column.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from credal._core.stored import Stored
from credal._core.tolerances import HUGE
from credal._core.types import Floats

# So many numbers at each end make a tail.
_N_TAIL = 10

# A number that lies this many widths beyond a column's central part is mistyped, or as good as.
_FENCE = 3.0


@dataclass(frozen=True, eq=False)
class Ranges(Stored):
    """The (2, F) lower and upper `ends` of the numeric columns, and the lengths of their `tails`.

    Each end is moved out by the column's least step, so that the next year or count is in range.
    """

    ends: Floats
    tails: Floats

    @classmethod
    def of(cls, numbers: Floats, central: Floats) -> Self:
        """Return the ranges of (N, F) numbers. `central` has them without their tails."""
        found = np.full((2, 2, numbers.shape[1]), np.nan)
        for j, (column, middle) in enumerate(zip(numbers.T, central.T, strict=True)):
            low, high = np.fmin.reduce(middle), np.fmax.reduce(middle)
            reach = _FENCE * (high - low)
            is_kept = (low - reach <= column) & (column <= high + reach)
            if len(kept := np.sort(column[is_kept if reach > 0 else ~np.isnan(column)])):
                found[..., j] = _ends_and_tails(kept)
        return cls(*found)

    def excess(self, numbers: Floats) -> Floats:
        """Return each cell's signed distance beyond its range, which is 0 if either is missing."""
        return np.nan_to_num(numbers - numbers.clip(*self.ends))

    def surprise(self, numbers: Floats) -> Floats:
        """Return each row's sum of log(1 + excess / tail)."""
        excess = self.excess(numbers)
        with np.errstate(over="ignore"):
            lengths = np.abs(excess) / np.where(excess < 0, *self.tails)
        return np.nansum(np.log1p(np.minimum(lengths, HUGE)), axis=1)


def _ends_and_tails(rising: Floats) -> tuple[Floats, Floats]:
    gaps = np.diff(rising)
    if not gaps.any():
        return rising[[0, -1]], np.full(2, abs(rising[0]) or 1.0)
    step, n = gaps[gaps > 0].min(), min(_N_TAIL, len(gaps))
    tails = (rising[n] - rising[:n]).mean(), (rising[-n:] - rising[-n - 1]).mean()
    return rising[[0, -1]] + [-step, step], np.maximum(tails, step)
