"""A grid as named columns of text, whose cells know their place in the file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import pandas as pd

from credal._cli.console import CommandError, listed
from credal._cli.table.cells import fold
from credal._cli.table.containers import open_grid
from credal._cli.table.grid import Grid, Request
from credal._cli.table.numbers import decimal_mark, number

# The rows from which the decimal mark and a missing header are told.
_SAMPLE = 1000

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?")


class Sheet:
    """The cells of a file. Rows are counted from 1 below the header, and empty ones do not count.

    Columns are fetched one at a time, as Python's strings would take several times the file's size.
    """

    def __init__(self, request: Request, grid: Grid) -> None:
        self.path, self.grid, self._request = request.path, grid, request
        self._n_headers, self.width = int(request.has_header), len(grid.cells.columns)
        self.n_rows = len(grid.cells) - self._n_headers
        if not self.n_rows:
            raise CommandError(f"{self.path} has no rows")
        self._positions: dict[str, int] = {}
        for j, name in enumerate(self._record(0) if request.has_header else [""] * self.width):
            if name in self._positions:
                raise CommandError(
                    f"{self.path}, {grid.place(0)}: two columns are named {name!r}. Rename one, or "
                    f"pass --skip for any lines above the header. {request.header_cure}"
                )
            if name or not request.has_header or self._text(j).any():
                self._positions[name or f"column {j + 1}"] = j

    @property
    def names(self) -> list[str]:
        """The columns, in the file's order."""
        return list(self._positions)

    def rename(self, names: Sequence[str]) -> None:
        """Name all the columns of a table that has no header."""
        self._positions = {name: j for j, name in enumerate(names)}

    def column(self, name: str) -> pd.Series:
        """Return a column's cells without their padding, indexed by row.

        Beside an NA in quotes, a bare one is an empty cell.
        """
        bare_na = "" if self.quotes_na(name) else "NA"
        return self._text(self._positions[name], bare_na).rename(name)

    def quotes_na(self, name: str) -> bool:
        """Return whether a text file has NA in quotes in this column."""
        column = self.grid.cells.columns[self._positions[name]]
        return bool(self.grid.separator and len(self.grid.cells.filter(f"{column} = 'NA'")))

    def find(self, name: str) -> str | None:
        """Return the column that has this name, in any letter case, if there is one."""
        if name.isdecimal() and not self._request.has_header:
            name = f"column {name}"
        if name in self._positions:
            return name
        matches = [known for known in self._positions if fold(known) == fold(name)]
        if len(matches) > 1:
            raise CommandError(f"in {self.path}, {name!r} could be any of {listed(matches)}")
        return matches[0] if matches else None

    def require(self, *names: str) -> list[str]:
        """Return what `find` does for each name, or refuse the file."""
        found = {name: self.find(name) for name in names}
        if not (absent := [name for name in found if found[name] is None]):
            return [str(found[name]) for name in names]
        message = f"{self.path} has no column {listed(absent)}. Its columns are "
        message += listed(self.names)
        if self.width == 1 and self.grid.odd_quotes:
            message += f". Close the quote that opens on line {self.grid.odd_quotes}"
        elif self.width == 1:
            message += ". Separate cells with commas, semicolons or tabs, and quote only whole ones"
        elif self._request.has_header and len(absent) == len(found):
            message += f". {self._request.header_cure}"
        raise CommandError(message)

    def place(self, row: int) -> str:
        """Return words that name the file, and where a row is in it."""
        return f"{self.path}, {self.grid.place(row - 1 + self._n_headers)}"

    def cell(self, cells: pd.Series, row: int) -> str:
        """Return words that name a cell of a column, and say what it holds."""
        return f"{self.place(row)}: column {cells.name!r} holds {cells[row]!r}"

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, unless the file leaves it open. Commas between cells mean a point."""
        if self._request.decimal or self.grid.separator in (None, ","):
            return self._request.decimal or "."
        return decimal_mark(self._text(j, n_rows=_SAMPLE) for j in range(self.width))

    @cached_property
    def repeats(self) -> pd.Series:
        """Whether each row equals an earlier one in every cell."""
        cells = self.grid.cells
        keys = cells.project(f"hash({', '.join(cells.columns)}) AS key").fetchnumpy()["key"]
        return pd.Series(keys[self._n_headers :], pd.RangeIndex(1, self.n_rows + 1)).duplicated()

    def check_header(self, target: str) -> None:
        """Refuse a header that names the target by one of its classes, and is mostly data."""
        counted_off = [[str(j + first) for j in range(self.width)] for first in (0, 1)]
        if self.names in counted_off or not (self.column(target) == target).any():
            return
        n_like_data = 0
        for name, j in self._positions.items():
            cells = self._text(j)
            sample = cells[:_SAMPLE].map(number)
            n_like_data += (cells == name).any() or sample.min() <= number(name) <= sample.max()
        if 2 * (n_like_data - 1) >= len(self.names) - 1:
            raise CommandError(
                f"{self.path}, {self.grid.place(0)} is no header, or is repeated: its names are "
                f"among the values below them. Delete any repeats. {self._request.header_cure}"
            )

    def check_totals(self) -> None:
        """Refuse a last row that sums up the others."""
        j, first = next(((j, c) for j, c in enumerate(self._record(-1)) if c), (0, ""))
        if _TOTAL.fullmatch(fold(first)) and (self._text(j) == first).sum() == 1 < self.n_rows:
            raise CommandError(
                f"{self.place(self.n_rows)} begins with {first!r}. Delete it if it is a row of "
                "totals, and else move it up"
            )

    def _record(self, position: int) -> list[str]:
        cells = self.grid.cells.limit(1, position % len(self.grid.cells)).fetchall()[0]
        return ["NA" if cell is None else cell.strip() for cell in cells]

    def _text(self, j: int, bare_na: str = "NA", n_rows: int | None = None) -> pd.Series:
        cells = self.grid.cells if n_rows is None else self.grid.cells.limit(n_rows)
        found = cells.project(f"coalesce({cells.columns[j]}, '{bare_na}') AS cell").fetchnumpy()
        text = [cell.strip("\0").strip() for cell in found["cell"][self._n_headers :]]
        return pd.Series(text, pd.RangeIndex(1, len(text) + 1, name="row"), object)


@contextmanager
def open_sheet(request: Request) -> Iterator[Sheet]:
    """Read a file."""
    with open_grid(request) as grid:
        yield Sheet(request, grid)
