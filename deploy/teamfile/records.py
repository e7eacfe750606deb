"""Tables whose columns are named values: orders, load cases, starts and histories."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path

from msgspec import Struct

from lteam.agents.models.worker.rows import spellings
from lteam.deploy.teamfile.domains import read_value
from lteam.deploy.teamfile.numerals import CURRENCY, same_money
from lteam.deploy.teamfile.tables.cells import as_text, is_bare_number, is_empty
from lteam.deploy.teamfile.tables.headers import loosely
from lteam.deploy.teamfile.tables.notes import HEADING, NOTE
from lteam.deploy.teamfile.tables.sheets import HIDDEN, Sheet, read_sheet
from lteam.deploy.teamfile.tables.unit_columns import stated_unit, unit_columns
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Domain, Value, Values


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
    numeric = {n: one for n, one in domains.items() if n in columns and one.numeric}
    units = unit_columns(table, columns, numeric)
    missing = [name for name in domains if name not in columns]
    _check_missing(table, {*columns.values(), *units.values()}, missing, needed, kind, others)
    if missing and len(missing) == len(domains) and not table.mistakes.found:
        what = f"no column names a {kind}: {', '.join(missing[:20])}."
        table.mistakes.add(f"row {table.header_row}", what)
    table.mistakes.raise_any()
    rows: list[Values] = [{} for _ in table.rows]
    for name, domain in domains.items():
        if name in columns:
            read = _values(table, columns[name], name, domain, units.get(name), name in sparse)
            for index, value in read:
                rows[index][name] = value
    names = _labels(table, next((columns[name] for name in labels if name in columns), None))
    table.mistakes.raise_any()
    table.remark([HIDDEN, HEADING, NOTE])
    return list(map(Record, table.rows, names, rows))


def _columns(table: Sheet, names: list[str]) -> dict[str, int]:
    """Letter case is ignored only among the titles and names that find no match with it."""
    columns: dict[str, int] = {}
    for fold in (str, str.casefold):
        free: dict[str, list[str]] = {}
        for name in dict.fromkeys(name for name in names if name not in columns):
            free.setdefault(fold(spellings(name)[0]), []).append(name)
        for column in sorted(set(range(len(table.header))) - set(columns.values())):
            title = table.header[column]
            alike = next(filter(None, (free.get(fold(one)) for one in spellings(title))), [])
            if len(alike) > 1:
                what = f"{title!r} may mean {' or '.join(map(repr, alike))}."
                table.mistakes.add(f"row {table.header_row}", what)
            elif alike and columns.setdefault(alike[0], column) != column:
                table.mistakes.add(f"row {table.header_row}", f"two columns give {alike[0]!r}.")
    return columns


def _values(
    table: Sheet, column: int, name: str, domain: Domain, unit_column: int | None, sparse: bool
) -> Iterator[tuple[int, Value]]:
    """By the row's index."""
    stated = stated_unit(table, column, name)
    units = repeat(stated) if unit_column is None else table.columns[unit_column]
    marks = table.marks(column) if domain.numeric else ""
    if domain.numeric and not domain.unit:  # then any currency serves, but only one
        signs = {one.currency for one in table.quantities(column).values() if one}
        signs |= {stated, *map(as_text, () if unit_column is None else units)}
        money = sorted(filter(CURRENCY.fullmatch, signs))
        if not all(same_money(money[0], other) for other in money):
            table.mistakes.add(f"column {table.header[column]!r}", f"mixes {' and '.join(money)}.")
    for index, (cell, unit) in enumerate(zip(table.columns[column], units, strict=False)):
        unit = stated if is_empty(unit) else as_text(unit)
        try:
            if not unit and unit_column is not None and domain.unit and is_bare_number(cell):
                raise LteamError(f"has no unit in the column {table.header[unit_column]!r}.")
            yield index, read_value(cell, domain, unit, marks)
        except LteamError as error:
            if not (sparse and is_empty(cell)):
                table.mistakes.add(table.place(table.rows[index], column), str(error))


def _check_missing(
    table: Sheet,
    used: set[int],
    missing: list[str],
    needed: Collection[str],
    kind: str,
    others: Collection[str],
) -> None:
    place = f"row {table.header_row}"
    spelt = {spellings(name)[0] for name in others}
    unused = [t for n, t in enumerate(table.header) if t and n not in used]
    unused = [t for t in unused if spelt.isdisjoint(spellings(t))]
    for name in missing:
        # A default must not stand in for a column whose name is misspelt.
        if alike := [title for title in unused if _resembles(title, name)]:
            table.mistakes.add(place, f"{alike[0]!r} is no {kind}. Did you mean {name!r}?")
        elif name in needed:
            table.mistakes.add(place, f"it needs a column {name!r}.")


def _resembles(title: str, name: str) -> bool:
    shorter, longer = sorted((set(loosely(one).split("_")) for one in (title, name)), key=len)
    return shorter <= longer or bool(suggest(loosely(title), [name]))


def _labels(table: Sheet, column: int | None) -> list[str]:
    if column is None:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    rows: dict[str, int] = {}
    for row, cell in zip(table.rows, table.columns[column], strict=True):
        if not (name := as_text(cell)):
            table.mistakes.add(table.place(row, column), "is empty.")
        elif rows.setdefault(name, row) != row:
            table.mistakes.add(table.place(row, column), f"{name!r} is also in row {rows[name]}.")
    return list(rows)
