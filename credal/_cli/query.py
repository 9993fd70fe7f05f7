"""``credal query``: bound the posterior probabilities in a network file."""

import argparse
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import credal as cr
from credal._cli.console import CommandError, counted, listed, notice, print_json
from credal._cli.options import count

if TYPE_CHECKING:
    import pandas

    from credal._cli.table.sheet import Sheet
    from credal.networks import CredalNetwork

# A bracket that is no wider than this is closed.
_CLOSED = 1e-9


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    """Add the subcommand."""
    summary = "bound the probability of each state of a network's variables, given some evidence"
    parser = subparsers.add_parser("query", help=summary, description=summary)
    add = parser.add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("network", metavar="NETWORK", help="a BIF, UAI, XMLBIF, xdsl or Hugin file, or its .gz")
    add("--target", metavar="NAME", **several, help="the variables to report (default: all)")
    add("--given", metavar="NAME=STATE", **several, help="the observed states")
    add("--cases", metavar="FILE", help="a table with a case in each row, and variables as columns")
    add("--id", metavar="NAME", **several, help="columns of --cases that name a case")
    add("--skip", metavar="N", type=count, default=0, help="the lines above the header of --cases")
    add("--sheet", metavar="NAME", help="of --cases, if it is a workbook")
    add("--tolerance", metavar="T", type=float, help="stop once each bound is known this closely")
    add("--epsilon", metavar="E", type=float, default=0.0, help="the share of each row to distrust")
    add("--row-order", choices=["uai", "crema", "agrum"], help="of a UAI or an xdsl file")
    add("--encoding", default="utf-8", help="of the files that are read (default: utf-8)")
    add("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Run the subcommand."""
    net = _read(options).contaminated(options.epsilon)
    targets = [
        _named(name, net.variables, "--target: there is no variable") for name in options.target
    ]
    given = _evidence(options.given, net)
    if options.id and not options.cases:
        raise CommandError("--id names columns of --cases, which is not given")
    evidence = _read_cases(options, net, given) if options.cases else given
    try:
        summary = net.summary(targets or None, given=evidence, tolerance=options.tolerance)
    except cr.TotalConflictError as error:
        raise CommandError(str(error).replace(" of given:", f" of {options.cases}:")) from None
    gaps = summary.lower_attained - summary.lower, summary.upper - summary.upper_attained
    n_open = sum(int((gap > max(_CLOSED, options.tolerance or 0)).sum()) for gap in gaps)
    rows = summary.reset_index().to_dict("records")
    if n_open:
        notice(
            f"{counted(n_open, 'bound')} did not close. Each true bound lies between the outer one "
            "and the attained one."
        )
    if options.json:
        asked = {"given": given, "epsilon": options.epsilon, "tolerance": options.tolerance}
        print_json(asked | {"closed": not n_open, "bounds": rows})
    else:
        print("\n".join(_lines(rows, list(rows[0])[: None if n_open else -2])))


def _read(options: argparse.Namespace) -> "CredalNetwork":
    try:
        return cr.networks.read(
            options.network, row_order=options.row_order, encoding=options.encoding
        )
    except cr.InputError as error:
        message = re.sub(r"encoding='([\w-]+)'", r"--encoding \1", str(error))
        raise CommandError(message.replace(": row_order ", ": --row-order ")) from None


def _named(word: str, labels: Sequence[Any], failure: str) -> Any:
    """Return the label that is written so. Those of a UAI file are numbers."""
    by_text = {str(label): label for label in labels}
    if word not in by_text:
        raise CommandError(f"{failure} {word!r}. Choose from {listed(by_text)}")
    return by_text[word]


def _evidence(words: list[str], net: "CredalNetwork") -> dict[Any, Any]:
    given: dict[Any, Any] = {}
    for word in words:
        if "=" not in word:
            raise CommandError(f"--given needs NAME=STATE, but has {word!r}")
        # Either part may hold an equals sign, as the state ">=7.5" does.
        names = [name for name in map(str, net.variables) if word.startswith(f"{name}=")]
        name = max(names, key=len, default=word.partition("=")[0])
        variable = _named(name, net.variables, "--given: there is no variable")
        state = _named(
            word[len(name) + 1 :], net.states(variable), f"--given: {name!r} has no state"
        )
        if given.setdefault(variable, state) != state:
            raise CommandError(f"--given has two states for {name!r}")
    return given


def _read_cases(
    options: argparse.Namespace, net: "CredalNetwork", given: dict[Any, Any]
) -> "pandas.DataFrame":
    """Return the cases of a table, each with the evidence of ``--given`` too."""
    import pandas as pd

    from credal._cli.table.grid import Request
    from credal._cli.table.sheet import open_sheet

    wanted = options.id[0] if options.id else ""
    request = Request(
        options.cases,
        wanted,
        options.encoding,
        None,
        options.skip,
        sheet=options.sheet,
        header_cure="The table needs a header that names the variables",
    )
    with open_sheet(request) as sheet:
        ids, columns = sheet.require(*options.id), {}
        for name in (name for name in sheet.names if name not in ids):
            if not (found := _spelt(name, net.variables)):
                raise CommandError(
                    f"{sheet.path} has the column {name!r}, which is no variable. Pass it to --id, "
                    f"or rename it to one of {listed(map(str, net.variables))}"
                )
            if (variable := found[0]) in given or variable in columns:
                raise CommandError(f"{variable!r} is in two columns, or in one and in --given")
            columns[variable] = _states(sheet, name, net.states(variable))
        names = [" ".join(cells) for cells in zip(*map(sheet.column, ids), strict=True)]
        index = pd.Index(names) if ids else pd.RangeIndex(1, sheet.n_rows + 1)
    columns |= {variable: [state] * len(index) for variable, state in given.items()}
    return pd.DataFrame(columns, index, dtype=object)


def _states(sheet: "Sheet", name: str, states: Sequence[Any]) -> list[Any]:
    """Return the state in each cell of a column, or None. A state may look like a missing mark."""
    from credal._cli.table.cells import DASHES, MISSING

    cells, meanings = sheet.column(name), {}
    for row, cell in cells.drop_duplicates().items():
        if not (found := _spelt(cell, states)) and cell not in MISSING | DASHES:
            raise CommandError(
                f"{sheet.cell(cells, row)}, which is no state. Leave the cell empty, or choose "
                f"from {listed(map(str, states))}"
            )
        meanings[cell] = found[0] if found else None
    return [meanings[cell] for cell in cells]


def _spelt(text: str, labels: Sequence[Any]) -> list[Any]:
    """Return the one label that a cell spells, even in another case or as 1.0, or else nothing."""
    from credal._cli.table.cells import fold

    for spelling in (str, fold, lambda word: re.sub(r"(?<=\d)\.0+$", "", word)):
        if found := [x for x in labels if spelling(str(x)) == spelling(text)]:
            return found if len(found) == 1 else []
    return []


def _lines(rows: list[dict[str, Any]], columns: list[str]) -> Iterator[str]:
    cells = [columns, *([_cell(row[column]) for column in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        yield "  ".join(map(str.ljust, line, widths)).rstrip()


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return repr(value) if 1 - 1e-6 < value < 1 else f"{value:.6g}"  # never 1 unless it is
