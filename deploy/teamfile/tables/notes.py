"""Rows among a table's data that are none: group headings, footnotes, and the header again."""

import re
from collections.abc import Iterator
from functools import cache
from statistics import median

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.tables.cells import Cell, Line, as_text, filled, is_empty, quantity
from lteam.deploy.teamfile.tables.headers import TOP, words_over_numbers

HEADING, NOTE = "a heading", "a note"

_MARKED = re.compile(
    r"(?:[*†‡§¹²³©]|# |//|\(?[\da-z]\) |(?:notes?|n\.?b|source|remarks?)\b.).*|.*:",
    re.IGNORECASE | re.DOTALL,
)
_TOTAL = re.compile(r"(?:(?:grand |sub[- ]?)?totals?|sum(?:me)?|gesamt|average):?", re.IGNORECASE)


def find_notes(
    header: list[list[Cell]], body: list[Line], numeric: list[int], strict: bool, mistakes: Mistakes
) -> dict[int, str]:
    """What each such row is, by its number. `header` holds the header's rows.

    A row with a name and no values may be a heading, or data with gaps. Where `strict`, it is a
    heading only if it looks unlike the names around it.
    """
    data = [cells for _, cells in body[:TOP] if filled(cells) > 1]
    wide = bool(data) and median(map(filled, data)) > 2

    @cache
    def names(column: int) -> list[str]:
        return [as_text(cells[column]) for cells in data if cells[column] != ""]

    notes: dict[int, str] = {}
    last = max((n for n, cells in body if _has_data(cells, numeric)), default=body[-1][0])
    above, apart = body[0][0] - 1, False
    for number, cells in body:
        # Below the last number, all that follows an empty row or a note is set apart.
        apart = (apart and number > last) or number > above + 1 or above in notes
        above = number
        if cells in header:
            notes[number] = "the header again"
        if number in notes or _has_data(cells, numeric):
            continue
        column, text = next((n, as_text(cell)) for n, cell in enumerate(cells) if cell != "")
        lone, below = filled(cells) == 1 and len(cells) > 1, number > last
        if is_empty(text) or (quantity(text) and " " not in text):
            continue
        marked = _MARKED.fullmatch(text) and (lone or below)
        if marked or (below and apart and (_unlike(text, names(column)) or text.count(" ") > 1)):
            notes[number] = NOTE
        elif lone and ((wide and not strict) or (numeric and _unlike(text, names(column)))):
            notes[number] = NOTE if below else HEADING
        elif words_over_numbers(cells, numeric) and not below:
            if any(all(cells[n] == row[n] for n in numeric) for row in header):
                notes[number] = HEADING
            elif sum(cell != "" and cell in header[0] for cell in cells) > 1 or (
                apart and words_over_numbers(cells, numeric) > 1
            ):
                mistakes.add(f"row {number}", "begins another table. Give each a file or a sheet.")
    for number, text in _totals([line for line in body if line[0] not in notes]):
        mistakes.add(f"row {number}", f"{text} looks like a row of totals. Remove it.")
    return notes


def _has_data(cells: list[Cell], numeric: list[int]) -> bool:
    return any(quantity(cells[column]) for column in numeric) if numeric else filled(cells) > 1


def _unlike(text: str, names: list[str]) -> bool:
    """Whether it is a phrase among codes, or longer than any of the names."""
    words = len(text.split())
    if all(re.search(r"\d", name) for name in names) and not re.search(r"\d", text):
        return True
    return words > max((len(name.split()) for name in names), default=0)


def _totals(rows: list[Line]) -> Iterator[tuple[int, str]]:
    for number, cells in rows:
        label = next(cell for cell in cells if cell != "")
        inside = label == "Total" and number != rows[-1][0]  # it may be a maker
        if isinstance(label, str) and _TOTAL.fullmatch(label) and not inside:
            yield number, repr(label)
