"""Tables whose columns are named values: orders, load cases, starts and histories."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from lteam.agents.models.worker.rows import column_key, titles_like
from lteam.deploy.teamfile.domains import read_value
from lteam.deploy.teamfile.sheets import NO_VALUE, Sheet, as_text, read_sheet
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Domain, Values

_HEADER_UNIT = re.compile(r"\s*[\[(]([^\[(]*)[\])]$")


class Record(Struct, frozen=True):
    row: int  # as a spreadsheet numbers it
    label: str
    values: Values


def read_records(
    path: Path | str,
    domains: Mapping[str, Domain],
    needed: Collection[str] = (),
    *,
    kind: str,
    labels: Sequence[str] = (),
    sparse: Collection[str] = (),
    others: Collection[str] = (),
) -> list[Record]:
    """Each row's values, in the units and types of `domains`. A number may lie outside its range.

    The `needed` names must have a column. A gap is refused, but under a `sparse` name the value is
    just absent. The first of `labels` that has a column labels the rows; else they count from 1.
    Other columns are passed over, unless one is not among `others` and resembles a name that has
    no column. `kind` is what messages call a name, such as "requirement".
    """
    table = read_sheet(Path(path), [*labels, *domains])
    columns = _columns(table, [*domains, *labels])
    _check_missing(table, columns, domains, needed, kind, others)
    rows: list[Values] = [{} for _ in table.rows]
    for name, domain in domains.items():
        if (column := columns.get(name)) is None:
            continue
        in_header = _HEADER_UNIT.search(table.header[column].removeprefix(name))
        unit = in_header[1].strip(" -") if in_header else table.units[column]
        marks = table.marks(column)
        for values, (row, cells) in zip(rows, table.rows, strict=True):
            try:
                values[name] = read_value(cells[column], domain, unit, marks)
            except LteamError as error:
                if not (name in sparse and NO_VALUE.fullmatch(as_text(cells[column]))):
                    table.mistakes.add(table.place(row, column), str(error))
    names = _labels(table, next((columns[name] for name in labels if name in columns), None))
    table.mistakes.raise_any()
    return list(map(Record, (row for row, _ in table.rows), names, rows))


def _columns(table: Sheet, names: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for any_case in (False, True):
        free = {n: title for n, title in enumerate(table.header) if n not in columns.values()}
        for name in [name for name in names if name not in columns]:
            alike = titles_like(name, free.values(), any_case)
            if len(alike) > 1:
                table.mistakes.add(f"row {table.header_row}", f"two columns give {name!r}.")
            if alike:
                columns[name] = table.header.index(alike[0])
    return columns


def _check_missing(
    table: Sheet,
    columns: dict[str, int],
    names: Collection[str],
    needed: Collection[str],
    kind: str,
    others: Collection[str],
) -> None:
    place = f"row {table.header_row}"
    unused = [t for n, t in enumerate(table.header) if t and n not in columns.values()]
    unused = [t for t in unused if t not in others and _HEADER_UNIT.sub("", t) not in others]
    missing = [name for name in names if name not in columns]
    for name in missing:
        # A default must not stand in for a column whose name is misspelt.
        if alike := [title for title in unused if _resembles(title, name)]:
            table.mistakes.add(place, f"{alike[0]!r} is no {kind}. Did you mean {name!r}?")
        elif name in needed:
            table.mistakes.add(place, f"it needs a column {name!r}.")
    if missing and len(missing) == len(names) and not table.mistakes.found:
        table.mistakes.add(place, f"no column names a {kind}: {', '.join(missing)}.")
    table.mistakes.raise_any()


def _resembles(title: str, name: str) -> bool:
    shorter, longer = sorted((set(column_key(one).split("_")) for one in (title, name)), key=len)
    return shorter <= longer or bool(suggest(column_key(title), [name]))


def _labels(table: Sheet, column: int | None) -> list[str]:
    if column is None:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    rows: dict[str, int] = {}
    for row, cells in table.rows:
        if not (name := as_text(cells[column])):
            table.mistakes.add(table.place(row, column), "is empty.")
        elif rows.setdefault(name, row) != row:
            table.mistakes.add(table.place(row, column), f"{name!r} is also in row {rows[name]}.")
    return list(rows)
