"""What is asked of a file, and the cells of text that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from credal._cli.console import CommandError

# What a compressed file may unpack to. A plain text file shows its size, and has no limit.
MOST_BYTES, MOST_CELLS = 512 * 2**20, 50_000_000


@dataclass(frozen=True)
class Request:
    """A file and how to read it. `wanted` is a column that it should have, to find the header."""

    path: str
    wanted: str
    encoding: str
    decimal: str | None
    skip: int = 0
    has_header: bool = True
    sheet: str | None = None
    header_cure: str = (
        "If the table has no header, pass --no-header, and name columns by their numbers"
    )

    def limit(self, n_bytes: int = 0, n_cells: int = 0) -> None:
        """Refuse a file that unpacks to too much."""
        if n_bytes > MOST_BYTES or n_cells > MOST_CELLS:
            size = f"{MOST_CELLS:,} cells" if n_cells > MOST_CELLS else f"{MOST_BYTES >> 20} MiB"
            raise CommandError(
                f"{self.path} unpacks to more than {size}. If you trust it, save the table as a "
                "plain CSV file, which has no limit"
            )


@dataclass(frozen=True)
class Grid:
    """The records of a file that hold anything, the header included, with all cells as text.

    A cell is null where the file has NA without quotes. `numbers` has the line or the row on which
    each record begins. Only a text file has a `separator`.
    """

    cells: duckdb.DuckDBPyRelation
    numbers: Sequence[int]
    separator: str | None = None
    quotes_all: bool = False
    odd_quotes: int | None = None  # the first line that leaves a quote open

    def place(self, record: int) -> str:
        """Return where the user finds a record."""
        return f"{'line' if self.separator else 'row'} {self.numbers[record]}"
