"""What one cell says: a value, or that there is none."""

import re
import unicodedata
from collections.abc import Sequence

from lteam.deploy.teamfile.values.numerals import Formatted, Numeral, numeral

Cell = str | float
Line = tuple[int, list[Cell]]  # a row, with its number as a spreadsheet shows it

ERROR = re.compile(r"#(?:N/[ADV]|NV|[^\W\d][\w/]*[!?]|[¡¿].+|#+)|Err:\d{3}")
NO_VALUE = re.compile(
    rf"[-\u2010-\u2015\u2212?.…/ ]*|{ERROR.pattern}|n[/.]? ?a\.?|nan|null|t\.?b\.?[acd]\.?"
    r"|p\.?o\.?[ar]\.?|rfq|(price )?(up)?on (request|application)|not (available|applicable)"
    r"|[ak]\. ?a\.|auf anfrage|sur demande",
    re.IGNORECASE,
)
# Among numbers, these too say that there is none. By themselves, they may be a column of text.
_NO_NUMBER = re.compile(
    rf'{NO_VALUE.pattern}|[^\w%°$€£¥"]+|none|[-+]?inf(inity)?|n[/.]?d\.?|unknown|no (data|price)'
    r"|(call|ask|contact|consult|[ei]nquire)( \D*)?|discontinued|obsolete|sold out|out of stock",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"""(^|[;,\t\r\n])'(?=[ "]*[-=+@])""")  # as `reports.out` keeps text text


def tidy_cell(cell: object) -> Cell:
    if type(cell) is float or type(cell) is Formatted:
        return cell
    text = "" if cell is None else str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    text = text.strip().strip("\0\u200b\ufeff")
    return _ESCAPE.sub(r"\1", text) if "'" in text else text


def as_text(cell: Cell) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def is_empty(cell: Cell) -> bool:
    """Whether it is blank, or says that there is no value."""
    return isinstance(cell, str) and bool(_NO_NUMBER.fullmatch(cell))


def quantity(cell: Cell) -> Numeral | None:
    """Its number, if nothing but a unit or a currency stands with it."""
    found = numeral(cell)
    return found if found and found.is_quantity else None


def is_bare_number(cell: Cell) -> bool:
    found = numeral(cell)
    return found is not None and not found.unit


def is_ruling(cells: list[Cell]) -> bool:
    """Whether a row only draws a line."""
    return all(re.fullmatch(r"[-\u2013\u2014:=_`*]*", str(cell)) for cell in cells)


def filled(cells: Sequence[Cell]) -> int:
    return len(cells) - cells.count("")
