"""Lines of text as a grid. A title is passed over, no row is lost, and each knows its line."""

import csv
import glob
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import duckdb
import numpy as np

from credal._cli.console import CommandError, notice
from credal._cli.table.cells import fold
from credal._cli.table.grid import Grid, Request

# The header is looked for in this many lines.
HEAD_LINES = 500

_SEPARATORS = ",;\t|"
# Bare separators, or the code fence of a table that was copied from Markdown.
_EMPTY_ROW = re.compile(r'(?:[\s,;|]|"")*+|```\w*\s*')
# How a file tells Excel its separator.
_SEPARATOR_LINE = re.compile(r'"?sep=([,;|:\t])"?[\s,;|]*', re.IGNORECASE)

# A cell of several lines seldom has exactly the separators of whole rows, if they are this many.
_BEYOND_CHANCE = 6

# The options after the types keep DuckDB from passing over rows as notes, comments or errors.
_READ = """
CREATE TABLE cells AS FROM read_csv(
    ?, {} quote = '"', escape = '"', hive_partitioning = false,
    all_varchar = true, nullstr = 'NA', allow_quoted_nulls = false,
    header = false, skip = 0, comment = '', store_rejects = true, rejects_limit = 1
)"""

Line = tuple[int, str]


def read_text(request: Request, file: Path, database: duckdb.DuckDBPyConnection) -> Grid:
    """Read a delimited file."""
    try:
        with open(file, encoding=request.encoding) as lines:
            return read_lines(request, lines, file.with_name("table.csv"), database, is_text=True)
    except UnicodeError:
        raise CommandError(
            f"{request.path} is not {request.encoding} text. Save the input files as CSV in UTF-8, "
            "or name the encoding that they share, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except LookupError:
        raise CommandError(f"--encoding {request.encoding} is not a known encoding") from None


def read_lines(
    request: Request,
    source: Iterable[str],
    copy: Path,
    database: duckdb.DuckDBPyConnection,
    is_text: bool,
) -> Grid:
    """Have DuckDB split a UTF-8 copy of the lines. A workbook's are whole rows, with commas."""
    lines = _filled(source, request.skip)
    head, separator = list(islice(lines, HEAD_LINES)), None if is_text else ","
    if head and is_text and (declared := _SEPARATOR_LINE.fullmatch(head[0][1])):
        head, separator = head[1:], declared[1]
    head = _from_header(request, head)
    numbers, odd_quotes = array("q"), None
    with open(copy, "w", encoding="utf-8", newline="") as out:
        for number, line in chain(head, lines):
            if odd_quotes is None and line.count('"') % 2:
                odd_quotes = number
            numbers.append(number)
            out.write(line)
    try:
        query = _READ.format(f"delim = '{separator}'," if separator else "")
        cells = database.execute(query, [glob.escape(str(copy))]).table("cells")
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        cure = "Look for a quote that does not enclose a whole cell, or a line of megabytes"
        if odd_quotes:
            cure = f"Close the quote that opens on line {odd_quotes}"
        raise CommandError(f"{request.path} cannot be split into cells. {cure}") from error
    grid = Grid(cells, numbers)
    if is_text:
        fitting = (s for s in _SEPARATORS if len(_split(head[0][1], s)) == len(cells.columns))
        separator = separator or next(fitting, ",")
        quoted = re.compile(rf'\s*"[^"]*"(?:\s*[{separator}]?\s*"[^"]*")*+\s*')
        quotes_all = all(quoted.fullmatch(line) for _, line in head[1:])
        starts = _record_starts(request, cells, numbers, separator)
        grid = Grid(cells, starts, separator, quotes_all, odd_quotes)
    _check_rejects(request, database, grid)
    return grid


def _filled(source: Iterable[str], skip: int) -> Iterator[Line]:
    for number, line in enumerate(source, 1):
        line = line.removeprefix("\ufeff")
        if number > skip and not _EMPTY_ROW.fullmatch(line):
            yield number, line


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a huge cell, which is DuckDB's to judge
        return [line]


def _from_header(request: Request, head: list[Line]) -> list[Line]:
    """Drop a title: the lines above the one that names the wanted column, if all are shorter."""
    if not head:
        raise CommandError(f"{request.path} is empty")
    texts, wanted = [fold(line) for _, line in head], fold(request.wanted)
    if any(text.startswith("@relation") for text in texts):
        raise CommandError(
            f"{request.path} is an ARFF file. Convert it to CSV: replace all up to @data with one "
            "line of the attributes' names, separated by commas"
        )

    def width(k: int, separator: str) -> int:
        return sum(bool(cell.strip()) for cell in _split(head[k][1], separator))

    named = [
        (width(k, separator), k, separator)
        for k, text in enumerate(texts)
        for separator in _SEPARATORS
        if wanted in text and wanted in map(fold, _split(head[k][1], separator))
    ]
    if not (request.has_header and wanted and named):
        return head
    n_names, k, separator = max(named, key=lambda found: found[0])
    # A header may lack the name of its index, so a row of data can be one cell fuller.
    is_first = any(first == 0 and n >= min(n_names, max(2, n_names - 1)) for n, first, _ in named)
    if is_first or head[0][1].count('"') % 2:
        return head
    start, title = head[k][0], head[0][1].strip()[:60]
    if any(width(above, separator) >= n_names for above in range(k)):
        raise CommandError(
            f"{request.path} begins with {title!r}, but {request.wanted!r} first stands on line "
            f"{start}. If that is the header, pass --skip {start - 1}. {request.header_cure}"
        )
    notice(f"{request.path}: the header is on line {start}, and what is above it is left out.")
    return head[k:]


def _record_starts(
    request: Request, cells: duckdb.DuckDBPyRelation, numbers: array, separator: str
) -> array:
    """Return the line on which each record begins, and refuse quotes that swallow whole rows."""
    if len(cells) == len(numbers):
        return numbers
    joined = f"concat({', '.join(cells.columns)})"
    counts = cells.project(
        f"len(string_split({joined}, chr(10))) - 1 AS breaks, "
        f"len(string_split({joined}, '{separator}')) - 1 AS separators"
    ).fetchnumpy()
    breaks, separators = counts["breaks"], counts["separators"]
    positions = np.r_[0, np.cumsum(1 + breaks)]
    starts = array("q", np.asarray(numbers)[positions[positions < len(numbers)]].tolist())
    like_rows = (breaks > 0) & (separators == breaks * (len(cells.columns) - 1))
    if 2 * like_rows.sum() < np.count_nonzero(breaks):  # free text, of which some fits by chance
        like_rows &= separators >= _BEYOND_CHANCE
    if like_rows.any():
        raise CommandError(
            f"{request.path}: the quotes that open on line {starts[like_rows.argmax()]} join whole "
            "rows into one cell. Remove them, or if that is one cell, save the table as xlsx"
        )
    return starts


def _check_rejects(request: Request, database: duckdb.DuckDBPyConnection, grid: Grid) -> None:
    rejected = database.sql("SELECT line, error_type FROM reject_errors ORDER BY line").fetchall()
    if not len(grid.cells) or (rejected and rejected[0][0] == 1):
        raise CommandError(f"{request.path}, {grid.place(0)}: the header cannot be read")
    if rejected:
        record, kind = rejected[0]
        first = "the header" if request.has_header else "the row"
        header = f"{first} on {grid.place(0)}, which has {len(grid.cells.columns)}"
        fault = {
            "TOO MANY COLUMNS": f"has more cells than {header}",
            "MISSING COLUMNS": f"has fewer cells than {header}",
            "UNQUOTED VALUE": "has a quote that is not closed at the end of its cell",
        }.get(kind, f"cannot be read ({kind.lower()})")
        raise CommandError(
            f"{request.path}, {grid.place(min(record, len(grid.numbers)) - 1)} {fault}. Mend or "
            "delete that row, or pass --skip for any lines above the real header"
        )
