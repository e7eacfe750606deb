"""A table in a CSV file or a workbook: where it starts, and what its cells say."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from lteam.agents.models.worker.rows import column_key
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.numerals import Numeral, numeral
from lteam.deploy.teamfile.paths import read_text
from lteam.protocol.errors import LteamError, suggest

MAX_TABLE_BYTES = 64 << 20  # bytes
MOST_CELLS = 5_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
NO_VALUE = re.compile(r"|\W+|#.*|n[/.]?a\.?|nan|null|none|tb[acd]|[-+]?inf(inity)?", re.IGNORECASE)
_TOP = 50  # rows in which the header is looked for
_NO_UNIT = ("", "-", "\N{EN DASH}", "unit", "units")
_TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|average):?", re.IGNORECASE)

Cell = str | float | bool
Line = tuple[int, list[Cell]]  # a row, with its number as a spreadsheet shows it


class Sheet:
    """`known` are names that the header may hold. Without them, it is found by its shape."""

    def __init__(self, path: Path, lines: list[Line], separator: str, known: Collection[str]):
        self.separator = separator
        self.mistakes = Mistakes(path)
        if not lines:
            raise LteamError(f"{path} is empty.")
        start = _header_index(lines[:_TOP], known)
        self.header_row, self.rows = lines[start][0], lines[start + 1 :]
        width = max(len(cells) for _, cells in lines[start:])
        if width * len(lines) > MOST_CELLS:
            raise LteamError(f"{path} has more than the limit of {MOST_CELLS:,} cells.")
        for _, cells in lines[start:]:
            cells += [""] * (width - len(cells))
        self.header = [" ".join(as_text(cell).split()) for cell in lines[start][1]]
        self.units = self._take_units(named=not known)
        if not self.rows:
            raise LteamError(f"{path} has no rows under its header.")
        self._check_outline()

    def place(self, row: int, column: int) -> str:
        return f"row {row}, column {self.header[column] or column + 1!r}"

    @cached_property
    def numerals(self) -> list[list[Numeral | None]]:
        """By column."""
        columns = zip(*(cells for _, cells in self.rows), strict=True)
        return [list(map(numeral, column)) for column in columns]

    def marks(self, column: int) -> str:
        """The decimal marks that a number such as 1.234 or 1,234 may have in this column."""
        own, anywhere = self._marks[column], set[str]().union(*self._marks)
        if own:
            return "".join(own)
        usual = {";": ",", "\t": "".join(anywhere)}.get(self.separator, ".")
        if anywhere == {usual}:
            return usual
        # Other columns may hold mere labels, such as "1,2", so they cannot overrule the separator.
        if "." in anywhere and (usual == "." or "," not in anywhere):
            return ""
        return "" if usual == "." and not anywhere else ".,"

    @cached_property
    def _marks(self) -> list[set[str]]:
        return [{one.mark for one in column if one and one.mark} for column in self.numerals]

    def _take_units(self, named: bool) -> list[str]:
        """Remove a row of units from under the header."""
        if len(self.rows) > 1:
            (_, first), (_, second) = self.rows[:2]
            units = [
                "" if cell == title or str(cell).casefold() in _NO_UNIT else str(cell)
                for cell, title in zip(first, self.header, strict=True)
            ]
            pairs = [(unit, below) for unit, below in zip(units, second, strict=True) if unit]
            over_numbers = all(numeral(below) and _is_unit(unit) for unit, below in pairs)
            if over_numbers and not (named and units[0]):
                del self.rows[0]
                return [re.sub(r"^[\[(](.*)[\])]$", r"\1", unit) for unit in units]
        return [""] * len(self.header)

    def _check_outline(self) -> None:
        named = [column for column, name in enumerate(self.header) if name]
        if all(_is_number(self.header[column]) for column in named[1:] or named):
            self.mistakes.add(f"row {self.header_row}", "expected the names of the columns.")
            self.mistakes.raise_any()
        for row, cells in self.rows:
            if stray := next((cell for cell in cells[named[-1] + 1 :] if cell != ""), None):
                self.mistakes.add(
                    f"row {row}",
                    f"{as_text(stray)!r} is under no column name. "
                    f"A cell that holds {self.separator or ','!r} needs quotes around it.",
                )
        row, cells = self.rows[-1]
        if _TOTAL.fullmatch(as_text(cells[0])):
            self.mistakes.add(f"row {row}", f"{cells[0]!r} looks like a row of totals. Remove it.")
        self.mistakes.raise_any()


def read_sheet(path: Path, known: Collection[str] = (), sheet: str = "") -> Sheet:
    keys = {column_key(name) for name in known}
    if path.suffix.casefold() in WORKBOOKS:
        return Sheet(path, _workbook_lines(path, keys, sheet), "", keys)
    text = read_text(path, MAX_TABLE_BYTES)
    if told := re.match(r'"?sep=(.)"?.*', text, re.IGNORECASE):
        text = text[told.end() :]
    try:
        separator = told[1] if told else _separator(text)
        return Sheet(path, _lines(_split(text, separator, strict=True)), separator, keys)
    except csv.Error as error:
        raise LteamError(f"{path} is not CSV: {error}. Is a quote left open?") from None


def as_text(cell: Cell) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _split(text: str, separator: str, strict: bool = False) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str) -> str:
    """The one that splits most rows alike. Commas come last, since they are also decimal marks."""

    def fit(separator: str) -> int:
        rows = list(islice(_split(text[: 1 << 16], separator), _TOP))
        split = [row for row in rows if len(row) > 1]
        if not split or all(map(_is_number, split[0])):  # one column, with decimal commas
            return 0
        return max(Counter(map(len, split)).values())

    best = max("\t;|,", key=fit)
    return best if fit(best) else ";" if "," in text else ","


def _lines(rows: Iterable[Iterable[object]]) -> list[Line]:
    lines = ((number, [_tidy(cell) for cell in row]) for number, row in enumerate(rows, 1))
    filled = [(number, cells) for number, cells in lines if _filled(cells)]
    margin = min(
        (next(n for n, cell in enumerate(cells) if cell != "") for _, cells in filled[-_TOP:]),
        default=0,
    )
    if margin and not any(_filled(cells[:margin]) for _, cells in filled):
        return [(number, cells[margin:]) for number, cells in filled]
    return filled


def _tidy(cell: object) -> Cell:
    if isinstance(cell, float | bool):
        return cell
    text = unicodedata.normalize("NFC", str(cell)).strip().strip("\0\u200b\ufeff")
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def _filled(cells: list[Cell]) -> int:
    return len(cells) - cells.count("")


def _is_number(cell: Cell) -> bool:
    found = numeral(cell)
    return found is not None and not found.unit


def _is_unit(text: str) -> bool:
    return text.startswith("1/") or not (
        numeral(text) or (NO_VALUE.fullmatch(text) and text not in "%°$€£¥")
    )


def _header_index(lines: list[Line], known: Collection[str]) -> int:
    """Titles and export details above a table are narrower than its rows."""
    rows = [cells for _, cells in lines]
    if any(matches := [_matches(cells, known) for cells in rows]):
        return matches.index(max(matches))
    widths = Counter(map(_filled, rows))
    usual = max(widths, key=lambda width: (width * widths[width], width))
    index = next(n for n, cells in enumerate(rows) if _filled(cells) >= usual)
    if any(map(_is_number, rows[index])):  # data already: the header lacks a name
        worded = [n for n in range(index) if not any(map(_is_number, rows[n]))]
        return max(worded, key=lambda n: _filled(rows[n]), default=index)
    return index


def _matches(cells: list[Cell], known: Collection[str]) -> int:
    # A row such as "capacity, 500" above the table is a note, not its header.
    count = sum(column_key(as_text(cell)) in known for cell in cells)
    return count and 2 * count - any(map(_is_number, cells))


def _workbook_lines(path: Path, known: Collection[str], wanted: str) -> list[Line]:
    from lteam.deploy.teamfile.workbooks import read_workbook

    sheets = {
        name: _lines(rows)
        for name, rows in read_workbook(path, MAX_TABLE_BYTES, MOST_CELLS).items()
    }
    if wanted:
        if wanted not in sheets:
            raise LteamError(f"{path} has no sheet {wanted!r}.{suggest(wanted, sheets)}")
        return sheets[wanted]
    tables = [
        name
        for name, lines in sheets.items()
        if any(
            _matches(cells, known) if known else any(map(_is_number, cells[1:]))
            for _, cells in lines[:_TOP]
        )
    ]
    if len(tables) > 1:
        fix = "Save the right one as a file of its own." if known else 'Name one: sheet = "...".'
        raise LteamError(f"{path} has tables in the sheets {', '.join(map(repr, tables))}. {fix}")
    return sheets[tables[0]] if tables else next(filter(None, sheets.values()), [])
