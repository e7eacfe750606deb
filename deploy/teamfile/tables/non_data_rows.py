"""Rows among a table's data that are none: group headings, footnotes, and the header again."""

import re
from collections.abc import Iterator
from functools import cached_property
from statistics import median

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.tables.cells import (
    Cell,
    Line,
    as_text,
    filled,
    is_bare_number,
    is_empty,
    is_ruling,
    quantity,
)
from lteam.deploy.teamfile.tables.headers import TOP, could_be_titles, words_over_numbers

HEADING, NOTE = "a heading", "a note"

_MARKED = re.compile(
    r"(?:[*†‡§¹²³©]|# |//|\(?[\da-z]\) |(?:notes?|n\.?b|source|remarks?)\b.).*|.*:",
    re.IGNORECASE | re.DOTALL,
)
_DIGIT = re.compile(r"\d")
_TOTAL = re.compile(r"(?:(?:grand |sub[- ]?)?totals?|sum(?:me)?|gesamt|average):?", re.IGNORECASE)


class Notes:
    """Finds those rows.

    A row with a name and no values may be a heading, or data with gaps. Where `strict`, it is
    a heading only if it looks quite unlike the names around it.
    """

    def __init__(self, header: list[list[Cell]], numeric: list[int], strict: bool) -> None:
        self.header, self.numeric, self.strict = header, numeric, strict
        self._sample: list[list[Cell]] = []

    def find(self, body: list[Line], mistakes: Mistakes) -> dict[int, str]:
        """What each such row is, by its number."""
        self._sample = [cells for _, cells in body[:TOP] if self._has_data(cells)]
        last = next((n for n, cells in reversed(body) if self._has_data(cells)), body[-1][0])
        notes: dict[int, str] = {}
        above, apart = body[0][0] - 1, False
        for number, cells in body:
            below = number > last
            # Below the last number, all that follows an empty row or a note is set apart.
            apart = (apart and above > last) or number > above + 1 or above in notes
            above = number
            if cells in self.header:
                notes[number] = "the header again"
            elif str(cells[0]).endswith(":") and filled(cells) == 2 and self._wide:  # Edition: 4
                notes[number] = NOTE
            elif self._has_data(cells):
                continue
            elif self._is_remark(cells, below, apart):
                notes[number] = NOTE if below else HEADING
            elif not below and (words := words_over_numbers(cells, self.numeric)):
                shared = {*cells} & {*self.header[0]} - {""}
                if any(all(cells[n] == row[n] for n in self.numeric) for row in self.header):
                    notes[number] = HEADING
                elif (apart and could_be_titles(words)) or len(shared) > 1:
                    mistakes.add(f"row {number}", "begins another table. Give each its own file.")
        for number, text in _totals([line for line in body if line[0] not in notes]):
            mistakes.add(f"row {number}", f"{text} looks like a row of totals. Remove it.")
        return notes

    @cached_property
    def _wide(self) -> bool:
        return bool(self._sample) and median(map(filled, self._sample)) > 2

    def _has_data(self, cells: list[Cell]) -> bool:
        if not self.numeric:
            return filled(cells) > 1
        return any(quantity(cells[column]) for column in self.numeric)

    def _is_remark(self, cells: list[Cell], below: bool, apart: bool) -> bool:
        if len(cells) > 1 and is_ruling(cells):
            return True
        column = next(n for n, cell in enumerate(cells) if cell != "")
        text, *rest = (as_text(cell) for cell in cells if cell != "")
        lone = not rest and len(cells) > 1
        # A sentence with commas fills several cells, but none with a value or a gap.
        if not (lone or below) or any(is_empty(t) or is_bare_number(t) for t in (text, *rest)):
            return False
        if _MARKED.fullmatch(text):
            return True
        names = [as_text(row[column]) for row in self._sample if row[column] != ""]
        words = len(text.split())
        longer = words - max((len(name.split()) for name in names), default=0)
        sentence = self.numeric and longer > 1 and len(" ".join((text, *rest)).split()) > 4
        if below and (sentence or (apart and (longer > 0 or words > 2))):
            return True
        if lone and self._wide and not self.strict:
            return not self.numeric or words > 1 or _shape(text) not in map(_shape, names)
        among_codes = all(map(_DIGIT.search, names)) and not _DIGIT.search(text)
        return lone and bool(self.numeric) and (among_codes or longer > (1 if self.strict else 0))


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]", "A", name))


def _totals(rows: list[Line]) -> Iterator[tuple[int, str]]:
    for number, cells in rows:
        label = next(cell for cell in cells if cell != "")
        inside = label == "Total" and number != rows[-1][0]  # it may be a maker
        if isinstance(label, str) and _TOTAL.fullmatch(label) and not inside:
            yield number, repr(label)
