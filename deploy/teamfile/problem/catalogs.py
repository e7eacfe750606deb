"""Catalogues: tables of parts, each row with a name."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from lteam.agents.rules.symbols import column_title
from lteam.deploy.teamfile.tables.cells import as_text, filled, is_empty
from lteam.deploy.teamfile.tables.columns import Column, name_column, text_column, typed_column
from lteam.deploy.teamfile.tables.sheets import HIDDEN, Sheet, read_sheet
from lteam.protocol.problem.parameters import Value, Values


class Catalog(dict[str, Values]):
    """The rows by name. Every row has every title, though its cell may be a gap."""

    def __init__(self, table: Sheet, key: list[str], columns: dict[str, Column]) -> None:
        self.path, self.key = table.path, key
        self.types = {title: (column.kind, column.unit) for title, column in columns.items()}
        self.passed_over = table.passed_over  # what each such row is, by its number
        self.untitled = [
            n + 1 for n, title in enumerate(table.header) if not title and filled(table.columns[n])
        ]
        self.empty = [title for title in table.header if title and title not in columns]
        self.namesakes = 0  # rows that only their number tells apart


def read_catalog(
    path: Path, sheet: str = "", text: Collection[str] = (), key: Sequence[str] = ()
) -> Catalog:
    """`text` lists the columns to keep as they are written, and `key` those that name a row."""
    table = read_sheet(path, sheet=sheet)
    table.header = _distinct(table)
    kept, naming = _indexes(table, text), _indexes(table, key)
    if any(type(cell) is float and cell % 1 for n in naming or [0] for cell in table.columns[n]):
        formatted = read_sheet(path, sheet=sheet, all_formats=True)  # 1.10 is not named 1.1
        for index in naming or [0]:
            table.columns[index] = formatted.columns[index]
    table.remark([HIDDEN])
    naming = naming or [_default_key(table, kept)]
    columns: dict[str, Column] = {}
    for index, title in enumerate(table.header):
        if title and (index in naming or filled(table.columns[index])):
            read = name_column if [index] == naming else typed_column
            columns[title] = (text_column if index in kept else read)(table, index)
    _check_totals(table, naming, columns)
    table.mistakes.raise_any()
    catalog = Catalog(table, [table.header[n] for n in naming], columns)
    _name_rows(catalog, table, naming, columns)
    return catalog


def _indexes(table: Sheet, names: Collection[str]) -> list[int]:
    indexes = []
    for name in names:
        with table.mistakes.at(""):
            indexes.append(
                table.header.index(column_title(name, tuple(filter(None, table.header))))
            )
    table.mistakes.raise_any()
    return indexes


def _distinct(table: Sheet) -> list[str]:
    """Titles that repeat are told apart by their units or, failing that, by a count: W, W_2."""
    titles = [table.header[0] or "name", *table.header[1:]]
    counts, pairs = Counter(titles), Counter(zip(titles, table.units, strict=True))
    titles = [
        f"{title} ({unit})" if title and unit and counts[title] > pairs[title, unit] else title
        for title, unit in zip(titles, table.units, strict=True)
    ]
    taken, seen = set(titles), Counter[str]()
    for index, title in enumerate(titles):
        seen[title] += 1
        while title and seen[title] > 1 and titles[index] in taken:
            titles[index] = re.sub(
                r"(?= *(?:[\[(][^\[(]*[\])])?$)", f"_{seen[title]}", title, count=1
            )
            seen[title] += titles[index] in taken
        taken.add(titles[index])
    return titles


def _default_key(table: Sheet, kept: list[int]) -> int:
    """The first column or, if that repeats, the first column of text whose cells all differ."""
    if len(set(table.columns[0])) == len(table.rows):
        return 0
    count = len(set(zip(*table.columns, strict=True)))  # identical rows count once
    for index, cells in enumerate(map(set, table.columns)):
        differ = table.header[index] and len(cells) == count and not any(map(is_empty, cells))
        if differ and (index in (0, *kept) or typed_column(table, index).kind == "text"):
            return index
    return 0


def _check_totals(table: Sheet, naming: list[int], columns: dict[str, Column]) -> None:
    """A last row with no name may hold sums, and must not pass for a part."""
    if len(table.rows) > 2 and all(table.columns[index][-1] == "" for index in naming):
        for column in columns.values():
            *above, last = (0 if isinstance(one, str) else one for one in column.values)
            if last and column.kind != "bool" and math.isclose(sum(above), last):
                table.mistakes.add(
                    f"row {table.rows[-1]}", "looks like a row of totals. Remove it."
                )


def _name_rows(
    catalog: Catalog, table: Sheet, naming: list[int], columns: dict[str, Column]
) -> None:
    """Identical rows count once. Other rows with one name are told apart by their numbers."""
    keys = zip(*(map(as_text, table.columns[index]) for index in naming), strict=True)
    names = [" ".join(filter(None, key)) for key in keys]
    values = zip(*(column.values for column in columns.values()), strict=True)
    rows: dict[tuple[str, tuple[Value, ...]], int] = {}
    for number, row in zip(table.rows, zip(names, values, strict=True), strict=True):
        if rows.setdefault(row, number) != number:
            catalog.passed_over[number] = "the same as an earlier row"
    counts = Counter(name for name, _ in rows)
    for (name, cells), number in rows.items():
        if not name or counts[name] > 1:
            catalog.namesakes += 1
            name = f"{name} (row {number})" if name else f"row {number}"
        while name in catalog:
            name += "'"
        catalog[name] = dict(zip(columns, cells, strict=True))
