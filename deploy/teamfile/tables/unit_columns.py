"""Columns that give the unit of another, row by row."""

import re
from collections.abc import Collection, Mapping

from lteam.agents.models.worker.rows import spellings
from lteam.deploy.teamfile.tables.cells import as_text, is_empty
from lteam.deploy.teamfile.tables.sheets import Sheet
from lteam.deploy.teamfile.values.numerals import CURRENCY
from lteam.deploy.teamfile.values.units import conversion_if_any, is_unit
from lteam.protocol.problem.parameters import Domain

_WORD = r"(?:units?(?:_of_measure(?:ment)?)?|uom|einheit|unité|currency)"
_BARE = re.compile(rf"|{_WORD}(?:[._]?\d+)?")  # untitled, or as a program numbers repeated titles
_NAMED = re.compile(
    rf"(.+?)[_.(\[]+{_WORD}[)\]]?|{_WORD}[_.(\[]+(?:of_|for_)?(.+?)[)\]]?", re.IGNORECASE
)


def stated_unit(table: Sheet, column: int, name: str) -> str:
    """The unit in the header, though the brackets of `pipe[3]` hold none."""
    whole = spellings(table.header[column])[0].casefold() == spellings(name)[0].casefold()
    return table.units[column] if whole else table.unit(column)


def first_unit(table: Sheet, column: int, name: str, beside: int | None) -> str:
    """The header's unit, or else the first that a row gives. A percentage is a plain number."""
    given = [one.unit for one in table.quantities(column).values() if one and not one.currency]
    given += [] if beside is None else [as_text(cell) for cell in table.columns[beside]]
    units = (unit for unit in given if not is_empty(unit) and unit != "%")
    return stated_unit(table, column, name) or next(units, "")


def unit_columns(
    table: Sheet, columns: Mapping[str, int], domains: Mapping[str, Domain]
) -> dict[str, int]:
    """The column of units for each of `domains` that has one. `columns` are those of all names."""
    found: dict[str, int] = {}
    bare = []
    for column in sorted(set(range(len(table.header))) - set(columns.values())):
        title = spellings(table.header[column])[0]
        if _BARE.fullmatch(title.casefold()):
            bare.append(column)
        elif named := _NAMED.fullmatch(title):
            for name in called(named[1] or named[2], domains):
                found[name] = column
    # Columns with no name in their title go by their place, or else by what their units measure.
    beside = {columns[name] + 1: name for name in domains if name not in found}
    for column in bare:
        units = {as_text(cell) for cell in table.columns[column] if not is_empty(cell)}
        fitting = [
            name
            for name, domain in domains.items()
            if name not in found
            and (beside.get(column) == name or columns[name] + 1 not in bare)
            and (beside.get(column) == name or not stated_unit(table, columns[name], name))
            and any(conversion_if_any(unit, domain.unit) for unit in sorted(units)[:20])
        ]
        if len(fitting) > 1:
            table.mistakes.add(
                f"row {table.header_row}",
                f"the column of units may belong to {' or '.join(map(repr, fitting))}. "
                f"Give each its own, titled like '{fitting[0]} unit'.",
            )
        elif fitting:
            found[fitting[0]] = column
        elif column in beside and table.header[column] and _meant(units, domains[beside[column]]):
            found[beside[column]] = column  # so that its cells are refused
    return found


def called(word: str, names: Collection[str]) -> list[str]:
    """The name that a word means, or all of its elements."""
    exact = [name for name in names if word in spellings(name)]
    return exact or [n for n in names if word.casefold() in map(str.casefold, spellings(n))]


def _meant(units: set[str], domain: Domain) -> bool:
    """Whether these are meant as units. "Unit 3" is a place, and a count may be in "pcs"."""
    if not units or any(re.search(r"(?:^|[ -])\d+$|^pcs?\.?$", unit) for unit in units):
        return False
    return bool(domain.unit) or all(is_unit(unit) or CURRENCY.match(unit) for unit in units)
