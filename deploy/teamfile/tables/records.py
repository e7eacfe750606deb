"""Tables whose columns are named values: orders, load cases, starts and histories."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import repeat
from pathlib import Path

from msgspec import Struct

from lteam.agents.models.worker.rows import GAP, is_gap, spellings
from lteam.deploy.teamfile.mistakes import MAX_MISTAKES_SHOWN
from lteam.deploy.teamfile.tables.cells import Cell, as_text, filled, is_bare_number, is_empty
from lteam.deploy.teamfile.tables.columns import text_column, typed_column
from lteam.deploy.teamfile.tables.headers import loosely
from lteam.deploy.teamfile.tables.non_data_rows import HEADING, NOTE
from lteam.deploy.teamfile.tables.sheets import HIDDEN, Sheet, read_sheet
from lteam.deploy.teamfile.tables.unit_columns import called, first_unit, stated_unit, unit_columns
from lteam.deploy.teamfile.values.domains import ChoiceIndex, read_value, why_no_choice
from lteam.deploy.teamfile.values.numerals import CURRENCY, same_money
from lteam.protocol.errors import LteamError, some_of, suggest
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.parameters import Domain, Value, Values

_ELEMENT = re.compile(r"(.*?\S)((?:\[\d+\])+)")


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
    lenient: Collection[str] = (),
    lists: Collection[str] = (),
    others: Collection[str] = (),
) -> list[Record]:
    """Each row's values, in the units and types of `domains`. A number may lie outside its range.

    The `needed` names must have a column. A gap is refused, but under a `sparse` name the value is
    just absent. So is any cell that cannot be read under a `lenient` name, unless none can.
    A name among `lists` may have a column for each element, and then gives `pressure[3]` and so on.
    The first of `labels` that has a column labels the rows; else they count from 1.
    Other columns are passed over, unless one is not among `others` and resembles a name that has
    no column. `kind` is what messages call a name, such as "requirement".
    """
    table = read_sheet(Path(path), [*labels, *domains])
    _prefer_values(table, domains)
    origins = {name: name for name in domains} | _elements(table, lists)
    listed = {name for element, name in origins.items() if element != name}
    origins = {element: name for element, name in origins.items() if element not in listed}
    columns = _columns(table, [*origins, *labels])
    found = {name: domains[origin] for name, origin in origins.items() if name in columns}
    units = unit_columns(table, columns, {name: one for name, one in found.items() if one.numeric})
    missing = [name for name in origins if name not in columns]
    _check_missing(table, {*columns.values(), *units.values()}, missing, needed, kind, others)
    if missing and not found and not table.mistakes.found:
        what = f"no column names a {kind}: {some_of(missing)}."
        table.mistakes.add(f"row {table.header_row}", what)
    table.mistakes.raise_any()
    rows: list[Values] = [{} for _ in table.rows]
    for name, domain in found.items():
        column = columns[name]
        values, errors = _values(table, column, name, domain, units.get(name))
        for index, value in values.items():
            rows[index][name] = value
        if origins[name] in sparse or origins[name] in lenient:
            errors = {n: e for n, e in errors.items() if not is_empty(table.columns[column][n])}
        for index, error in () if values and origins[name] in lenient else errors.items():
            table.mistakes.add(table.place(table.rows[index], column), error)
    return _records(table, next((columns[name] for name in labels if name in columns), None), rows)


def read_open_records(
    path: Path, known: Mapping[str, str], text: Collection[str]
) -> tuple[list[Record], dict[str, str]]:
    """A table in which the first column labels the rows, and every other gives a name.

    `known` has the unit, if any, of each name that a title may spell loosely. Those in `text` stay
    text, and the rest are typed by their cells. Also returns the unit of each name's numbers.
    """
    table = read_sheet(path, known)
    columns = _every_column(table, known)
    stems = {name: stem(name) for name in columns}
    typed = {
        name: (text_column if stems[name] in text else typed_column)(table, column)
        for name, column in columns.items()
    }
    numeric = {
        name: Domain(unit=known.get(stems[name], ""))
        for name, column in typed.items()
        if column.kind not in ("text", "bool")
    }
    beside = unit_columns(table, {name: columns[name] for name in numeric}, numeric)
    for column in sorted({*range(1, len(table.header))} - {*columns.values(), *beside.values()}):
        if title := table.header[column]:
            table.mistakes.add(f"row {table.header_row}", f"two columns give {title!r}.")
    rows: list[Values] = [{} for _ in table.rows]
    units: dict[str, str] = {}
    for name, column in columns.items():
        if not filled(table.columns[column]) and name not in known:
            continue
        if name in numeric:
            unit = numeric[name].unit or first_unit(table, column, name, beside.get(name))
            domain = Domain(unit=units.setdefault(stems[name], unit))
            values, errors = _values(table, column, name, domain, beside.get(name))
            if all(float(one).is_integer() and abs(float(one)) < 2**53 for one in values.values()):
                values = {index: int(value) for index, value in values.items()}
        elif column not in beside.values():
            values = dict(enumerate(typed[name].values))
            errors = {
                n: f"{str(one).removeprefix(GAP) or 'is empty'}."
                for n, one in values.items()
                if is_gap(one) or one == ""
            }
        else:
            continue
        for index, value in values.items():
            rows[index][name] = value
        for index, error in errors.items():
            table.mistakes.add(table.place(table.rows[index], column), error)
    return _records(table, 0, rows), {name: unit for name, unit in units.items() if unit}


def _records(table: Sheet, labelling: int | None, rows: list[Values]) -> list[Record]:
    labels = _labels(table, labelling)
    table.mistakes.raise_any()
    table.remark([HIDDEN, HEADING, NOTE])
    return list(map(Record, table.rows, labels, rows))


def _prefer_values(table: Sheet, names: Collection[str]) -> None:
    """`--out` titles a parameter `status (value)` where `status` is a column of its own."""
    titles = set(table.header)
    doubled = {f"{name} (value)": name for name in names if {name, f"{name} (value)"} <= titles}
    table.header = [doubled.get(it, "" if it in doubled.values() else it) for it in table.header]


def _elements(table: Sheet, lists: Collection[str]) -> dict[str, str]:
    """The elements that have a column, each with the name of its list."""
    elements = (_ELEMENT.match(title) for title in table.header)
    return {
        name + element[2]: name
        for element in filter(None, elements)
        for name in called(spellings(element[1])[0], lists)
    }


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


def _every_column(table: Sheet, known: Collection[str]) -> dict[str, int]:
    """Each column by name. A title that is no `known` name is a name itself, but for the first."""
    columns = _columns(table, [*known, *_elements(table, known)])
    for column, title in enumerate(table.header):
        if title and column and column not in columns.values():
            name = element[0] if (element := _ELEMENT.match(title)) else spellings(title)[-1]
            columns.setdefault(name, column)
    return columns


def _values(
    table: Sheet, column: int, name: str, domain: Domain, unit_column: int | None
) -> tuple[dict[int, Value], dict[int, str]]:
    """The values that can be read, and what is wrong with the other cells, by the row's index."""
    if domain.choices and not domain.numeric:
        return _choices(table.columns[column], domain)
    values, errors = dict[int, Value](), dict[int, str]()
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
            values[index] = read_value(cell, domain, unit, marks)
        except LteamError as error:
            errors[index] = str(error)
    return values, errors


def _choices(cells: Sequence[Cell], domain: Domain) -> tuple[dict[int, Value], dict[int, str]]:
    """As `_values`, for a column of words, each of which may be one of a long catalogue's rows."""
    values, errors = dict[int, Value](), dict[int, str]()
    choices, explained = ChoiceIndex(domain.choices), 0
    for index, cell in enumerate(cells):
        if (found := choices.find(cell)) is not None:
            values[index] = found
        elif cell == "":
            errors[index] = "is empty."
        elif (explained := explained + 1) > MAX_MISTAKES_SHOWN:  # a near match is slow to find
            errors[index] = "is none of its choices."
        else:
            errors[index] = why_no_choice(cell, domain)
    return values, errors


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
