"""A table in a CSV file or a workbook: its titles, its rows of data, and what was passed over."""

import logging
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.tables import headers
from lteam.deploy.teamfile.tables.cells import (
    Cell,
    Line,
    as_text,
    filled,
    is_bare_number,
    quantity,
    tidy_cell,
)
from lteam.deploy.teamfile.tables.delimited import read_delimited
from lteam.deploy.teamfile.tables.headers import TOP
from lteam.deploy.teamfile.tables.non_data_rows import Notes
from lteam.deploy.teamfile.values.numerals import Numeral
from lteam.protocol.errors import LteamError, suggest

MAX_TABLE_BYTES = 64 << 20
MOST_CELLS = 5_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
HIDDEN = "hidden"

log = logging.getLogger("lteam")


class Sheet:
    """One table. Its header is found by the `known` names in it, or else by its shape."""

    def __init__(
        self,
        path: Path,
        lines: list[Line],
        known: Collection[str],
        separator: str = "",
        hidden: Collection[int] = (),
    ) -> None:
        self.path, self.separator, self.mistakes = path, separator, Mistakes(path)
        if not lines:
            raise LteamError(f"{path} is empty.")
        fields = [len(cells) for _, cells in lines]
        width = max(fields)
        if width * len(lines) > MOST_CELLS:
            raise _too_many_cells(path)
        for _, cells in lines:
            cells += [""] * (width - len(cells))
        start = headers.header_index(lines, known)
        self.passed_over: dict[int, str] = {}  # what each such row is, by its number
        heading, body, numeric = self._read_header(lines, start, known)
        if body:
            self.passed_over |= Notes(heading, numeric, bool(known)).find(body, self.mistakes)
        self.passed_over |= {n: HIDDEN for n, _ in body if n in hidden}
        body = [line for line in body if line[0] not in self.passed_over]
        if not body:
            raise LteamError(f"{path} has no {'visible ' * bool(hidden)}rows under its header.")
        self._check_outline(body, max(fields[start : start + len(heading)]))
        self.rows = [number for number, _ in body]
        self.columns: list[tuple[Cell, ...]] = list(zip(*(cells for _, cells in body), strict=True))
        self.quantities, self.marks = cache(self._quantities), cache(self._marks)

    def place(self, row: int, column: int) -> str:
        return f"row {row}, column {self.header[column] or column + 1!r}"

    def unit(self, column: int) -> str:
        """The unit in its title's brackets, or else in a row of units."""
        return headers.unit_in(self.header[column]) or self.units[column]

    def remark(self, kinds: Collection[str]) -> None:
        """Tell the user of rows that were passed over as one of these."""
        for kind in kinds:
            if rows := [row for row, what in self.passed_over.items() if what == kind]:
                log.warning(f"{self.path}: passed over {row_list(rows)} ({kind}).")

    def _quantities(self, column: int) -> dict[Cell, Numeral | None]:
        """The number, if any, in each different cell of a column."""
        return {cell: quantity(cell) for cell in dict.fromkeys(self.columns[column])}

    def _marks(self, column: int) -> str:
        """The decimal marks that a number such as 1.234 or 1,234 may have in this column."""
        return "".join(self._marks_in(column)) or self._file_marks

    def _marks_in(self, column: int) -> set[str]:
        return {one.mark for one in self.quantities(column).values() if one and one.mark}

    @cached_property
    def _file_marks(self) -> str:
        anywhere = set[str]().union(*map(self._marks_in, range(len(self.columns))))
        usual = {";": ",", "\t": "".join(anywhere)}.get(self.separator, ".")
        if anywhere == {usual}:
            return usual
        # Other columns may hold mere labels, such as "1,2", so they cannot overrule the separator.
        if "." in anywhere and (usual == "." or "," not in anywhere):
            return ""
        return "" if usual == "." and not anywhere else ".,"

    def _read_header(
        self, lines: list[Line], start: int, known: Collection[str]
    ) -> tuple[list[list[Cell]], list[Line], list[int]]:
        """Set the titles and units. Returns the header, the body, and its columns of numbers."""
        texts = [list(map(headers.as_title, cells)) for _, cells in lines[: 2 * TOP]]
        self.header_row, titles = lines[start][0], texts[start]
        above = texts[start - 1] if start and lines[start - 1][0] == self.header_row - 1 else []
        wanted = [n for n, title in enumerate(titles) if headers.loosely(title) in known]
        among = [n for n, title in enumerate(titles) if n in wanted or not (title and wanted)]
        numeric = headers.numeric_columns(lines[start + 1 :], among)
        further = list(
            takewhile(
                lambda n: headers.continues_header(titles, lines[n][1], numeric, not known),
                range(start + 1, min(start + TOP, len(lines) - 1)),
            )
        )
        rows = [texts[n] for n in further]
        if rows and not headers.is_units_label(rows[0][0]):
            titles, rows[0] = headers.join_tiers(titles, rows[0])
        self.header = headers.qualified(titles, above) if above else titles
        self.units = headers.units_among(self.header, rows)
        self.passed_over |= dict.fromkeys((n for n, _ in lines[:start]), "above the header")
        self.passed_over |= {lines[n][0]: "more of the header" for n in further}
        end = start + 1 + len(further)
        return [cells for _, cells in lines[start:end]], lines[end:], numeric

    def _check_outline(self, body: list[Line], fields: int) -> None:
        titles = [title for title in self.header if title]
        # "Size" over M8 and M10 is a title, even if the others are numbers.
        coded = [any(map(str.isdigit, str(cells[0]))) for _, cells in body[:TOP]]
        over_codes = all(coded) and not any(map(str.isdigit, self.header[0]))
        if not titles or (all(map(is_bare_number, titles[1:] or titles)) and not over_codes):
            self.mistakes.add(f"row {self.header_row}", "expected the names of the columns.")
            self.mistakes.raise_any()
        for row, cells in body if self.separator and fields < len(self.header) else ():
            if stray := next((cell for cell in cells[fields:] if cell != ""), None):
                self.mistakes.add(
                    f"row {row}",
                    f"{as_text(stray)!r} is under no column name. "
                    f"A cell that holds {self.separator!r} needs quotes around it.",
                )
        self.mistakes.raise_any()


def read_sheet(
    path: Path, known: Collection[str] = (), sheet: str = "", all_formats: bool = False
) -> Sheet:
    """With `all_formats`, a workbook's numbers keep their fractions and their trailing zeros."""
    keys = {headers.loosely(name) for name in known}
    if path.suffix.casefold() not in WORKBOOKS:
        rows, separator = read_delimited(path, MAX_TABLE_BYTES)
        return Sheet(path, _lines(path, rows), keys, separator)
    from lteam.deploy.teamfile.tables.workbooks import Workbook

    book = Workbook(path, MAX_TABLE_BYTES, MOST_CELLS)
    if sheet and sheet not in book.sheets:
        raise LteamError(f"{path} has no sheet {sheet!r}.{suggest(sheet, book.sheets)}")
    sheet = sheet or _only_table(
        path, {name: _lines(path, book.top(name, 2 * TOP)) for name in book.sheets}, keys
    )
    grid, hidden = book.read(sheet, all_formats)
    return Sheet(path, _lines(path, grid), keys, hidden={row + 1 for row in hidden})


def row_list(rows: list[int]) -> str:
    more = f" and {len(rows) - 8:,} more" * (len(rows) > 8)
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:8]))}{more}"


def _only_table(path: Path, tops: dict[str, list[Line]], known: Collection[str]) -> str:
    tables = [
        name
        for name, lines in tops.items()
        if any(
            headers.matches(cells, known) if known else any(map(is_bare_number, cells[1:]))
            for _, cells in lines
        )
    ]
    if len(tables) > 1:
        fix = "Save the right one as a file of its own." if known else 'Name one: sheet = "...".'
        raise LteamError(f"{path} has tables in the sheets {', '.join(map(repr, tables))}. {fix}")
    for name in tables or [name for name, lines in tops.items() if lines] or tops:
        return name
    raise LteamError(f"{path} is empty.")


def _lines(path: Path, rows: Iterable[Iterable[object]]) -> list[Line]:
    """The rows that hold anything, without the empty columns at their left."""
    lines, count = [], 0
    for number, row in enumerate(rows, 1):
        cells = list(map(tidy_cell, row))
        if filled(cells):
            lines.append((number, cells))
            if (count := count + len(cells)) > MOST_CELLS:
                raise _too_many_cells(path)
    margin = min(
        (next(n for n, cell in enumerate(cells) if cell != "") for _, cells in lines[-TOP:]),
        default=0,
    )
    if margin and not any(filled(cells[:margin]) for _, cells in lines):
        return [(number, cells[margin:]) for number, cells in lines]
    return lines


def _too_many_cells(path: Path) -> LteamError:
    return LteamError(f"{path} has more than the limit of {MOST_CELLS:,} cells.")
