"""Numbers as people type them, and as spreadsheets save them."""

import math
import re
import unicodedata
from collections.abc import Collection

from msgspec import Struct

from lteam.protocol.errors import LteamError

_DIGITS = r"(?:\d(?:[\d.,]|[ '](?=\d{3}(?!\d)))*|[.,]\d+)"
_QUANTITY = re.compile(rf"([-+]?)[$€£¥]? ?([-+]?{_DIGITS}(?:[eE][-+]?\d+)?) *(.*)", re.ASCII)
_SIMPLE = re.compile(r"-?\d{1,20}(?:\.(?:\d{1,2}|\d{4,20}))?", re.ASCII)
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\u2019": "'"})


class Numeral(Struct, frozen=True):
    """A number's text, which may mean one thing with a decimal point and another with a comma."""

    text: str
    readings: dict[str, float]  # by decimal mark
    unit: str = ""

    @property
    def mark(self) -> str:
        """The decimal mark that it shows its writer to use, if it shows one."""
        return next(iter(self.readings)) if len(self.readings) == 1 else ""

    def value(self, marks: Collection[str] = ()) -> float:
        """`marks` are those that its writer is known to use. By default, a point is decimal."""
        if len(meant := set(self.readings.values())) > 1:
            meant = {self.readings[mark] for mark in marks or ("." if "." in self.text else ".,")}
        if len(meant) > 1:
            small, large = sorted(meant)
            raise LteamError(
                f"{self.text!r} may mean {small:g} or {large:.0f}. "
                f"Write {small:.4f} or {large:.0f}."
            )
        return meant.pop()


def numeral(cell: object) -> Numeral | None:
    """The finite number at the start of a cell, with whatever follows it as its unit."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        finite = cell == cell and abs(cell) < 1e308
        return Numeral(str(cell), dict.fromkeys(".,", float(cell))) if finite else None
    if not isinstance(cell, str):
        return None
    if _SIMPLE.fullmatch(cell):  # most cells, so they skip the rest
        return Numeral(cell, dict.fromkeys("." if "." in cell else ".,", float(cell)))
    # Full-width digits and no-break spaces become plain ones, but 10² must not become 102.
    text = "".join(map(_plain, cell)).translate(_TYPOGRAPHY) if not cell.isascii() else cell
    if not (found := _QUANTITY.fullmatch(text.strip())):
        return None
    digits = found[1] + found[2]
    readings = {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", digits).replace(",", "."))
        for mark, form in _FORMS.items()
        if form.fullmatch(digits)
    }
    if not readings or not all(map(math.isfinite, readings.values())):
        return None
    return Numeral(digits, readings, "" if found[3] in ("$", "€", "£", "¥") else found[3])


def _plain(character: str) -> str:
    spaced_or_wide = unicodedata.decomposition(character).startswith(("<wide>", "<noBreak>"))
    return unicodedata.normalize("NFKC", character) if spaced_or_wide else character
