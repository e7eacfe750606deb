"""Catalogues: tables whose first column names each row."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from lteam.agents.models.worker.rows import GAP, column_key, find_title, is_gap
from lteam.deploy.teamfile.sheets import NO_VALUE, Sheet, as_text, read_sheet
from lteam.deploy.teamfile.units import tidy
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Value, Values

_SERIAL = re.compile(r"0\d+|\d{16,}")  # digits that a number would lose
_GRADE = re.compile(r"\d+|(?=.*\d)[A-Z][\w./-]*|\d{3,}-?[A-Z]\w*")  # 1018, A36, 316L
_MEASURE = re.compile(r"[^\d\s-]\S{0,7}")
_KEEP = "If the column is not numbers, list it in the parameter's `text = [...]`."


class Catalog(dict[str, Values]):
    """Its rows by name. Every row has every title, though its cell may be a gap."""

    def title(self, name: str) -> str:
        """Of the column that `name` means."""
        titles = tuple(next(iter(self.values())))
        try:
            title = find_title(name, titles)
        except KeyError as error:
            raise LteamError(error.args[0]) from None
        if title is None:
            raise LteamError(f"the catalogue has no column {name!r}.{suggest(name, titles)}")
        return title

    def column(self, name: str) -> Values:
        """The values in a column by row, without the rows that have a gap there."""
        title = self.title(name)
        values = {row: cells[title] for row, cells in self.items() if not is_gap(cells[title])}
        if not values:
            raise LteamError(f"no row has a value: {next(iter(self.gaps(name).values()))}")
        return values

    def gaps(self, name: str) -> dict[str, str]:
        """What stands in place of a value, for each row that has a gap in this column."""
        title = self.title(name)
        return {
            row: f"{title!r} {str(cells[title]).removeprefix(GAP)}"
            for row, cells in self.items()
            if is_gap(cells[title])
        }


def read_catalog(
    path: Path, sheet: str = "", text: Collection[str] = (), key: Sequence[str] = ()
) -> Catalog:
    """Its rows by name. Each column is all numbers, all true or false, or all text."""
    table = read_sheet(path, sheet=sheet)
    mistakes = table.mistakes
    keys = [column_key(name) for name in table.header]
    for name in text:
        if column_key(name) not in keys:
            mistakes.add("", f"it has no column {name!r}.{suggest(name, table.header)}")
    kept = {column_key(name) for name in text}
    columns: dict[str, list[Value]] = {}
    for index, name in enumerate(table.header):
        texts: list[Value] = [as_text(cells[index]) for _, cells in table.rows]
        if name in columns:
            mistakes.add(f"row {table.header_row}", f"two columns are called {name!r}.")
        elif index == 0:  # names such as "3.4" serve as numbers too
            columns[name or "name"] = _names(table) if keys[0] not in kept else texts
        elif name and any(texts):
            columns[name] = texts if keys[index] in kept else _column(table, index)
    rows: dict[str, int] = {}
    naming = [
        table.header.index(Catalog({"": dict.fromkeys(table.header, "")}).title(k)) for k in key
    ]
    for row, cells in table.rows:
        if not (name := " ".join(as_text(cells[n]) for n in naming or [0])):
            mistakes.add(table.place(row, 0), "is empty, but the first column names the row.")
        elif rows.setdefault(name, row) != row:
            mistakes.add(table.place(row, 0), f"{name!r} already names row {rows[name]}.")
    mistakes.raise_any()
    values = zip(rows, zip(*columns.values(), strict=True), strict=True)
    return Catalog((name, dict(zip(columns, cells, strict=True))) for name, cells in values)


def _names(table: Sheet) -> list[Value]:
    texts = [as_text(cells[0]) for _, cells in table.rows]
    if all(re.fullmatch(r"[\d.,]+", text) and not _SERIAL.fullmatch(text) for text in texts):
        with suppress(LteamError):
            numbers = [one.value(table.marks(0)) for one in table.numerals[0] if one]
            if len(set(numbers)) == len(texts):
                return _whole_if_all(numbers)
    return [*texts]


def _column(table: Sheet, index: int) -> list[Value]:
    texts = [as_text(cells[index]) for _, cells in table.rows]
    if {text.casefold() for text in texts} <= {"true", "false"}:
        return [text.casefold() == "true" for text in texts]
    if not _meant_as_numbers(table, index, texts):
        return [*texts]
    numbers, marks = [], table.marks(index)
    for (row, _), text, found in zip(table.rows, texts, table.numerals[index], strict=True):
        try:
            if not found:
                raise LteamError(
                    f"{text!r} is not a number. {_KEEP}" if text else f"is empty. {_KEEP}"
                )
            if found.unit not in ("", "%"):
                raise LteamError(
                    f"{text!r} is not a bare number: a unit goes in the header. {_KEEP}"
                )
            numbers.append(tidy(found.value(marks) / 100) if found.unit else found.value(marks))
        except LteamError as error:
            table.mistakes.add(table.place(row, index), str(error))
    return _whole_if_all(numbers)


def _meant_as_numbers(table: Sheet, index: int, texts: list[str]) -> bool:
    """If so, a cell that is no number is a mistake, and does not turn the column into text."""
    given = [
        (text, found)
        for text, found in zip(texts, table.numerals[index], strict=True)
        if not NO_VALUE.fullmatch(text)
    ]
    bare = sum(bool(found and found.unit in ("", "%")) for _, found in given)
    if all(_GRADE.fullmatch(text) for text, _ in given) and (
        bare < len(given) or any(_SERIAL.fullmatch(text) for text, _ in given)
    ):
        return False
    measured = sum(
        bool(found and " " in text and _MEASURE.fullmatch(found.unit)) for text, found in given
    )
    return bool(given) and (2 * bare >= len(given) or bare + measured == len(given))


def _whole_if_all(numbers: list[float]) -> list[Value]:
    """A workbook cannot tell 12 from 12.0, so neither does a CSV file."""
    whole = all(number.is_integer() and abs(number) < 2**53 for number in numbers)
    return [int(number) if whole else number for number in numbers]
