"""Numbers as people type them, and as spreadsheets save them."""

import math
import re
import unicodedata
from collections.abc import Collection

from msgspec import Struct

from lteam.protocol.errors import LteamError

CURRENCY = re.compile(
    r"[A-Z]{0,2}\$|[€£¥₹₩₽₺]|(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|SGD|HKD|TWD|INR|KRW|SEK|NOK"
    r"|DKK|PLN|CZK|HUF|RON|BRL|MXN|ZAR|AED|[Ee]uros?|dollars?|S?Fr\.|kr\.?|zł|Kč)(?![A-Za-z])"
)
_CODES = {
    "dollar": "$",
    "dollars": "$",
    "€": "EUR",
    "euro": "EUR",
    "euros": "EUR",
    "£": "GBP",
    "₹": "INR",
    "us$": "USD",
}
_DIGITS = r"(?:\d(?:[\d.,]|[ '](?=\d{3}(?!\d)))*|[.,]\d+)"
_FRACTION = r"(?:(\d{1,6})[ -])?([1-9]\d?)/([1-9]\d{0,2})(?![\d.,/])"
_QUANTITY = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<currency>{CURRENCY.pattern})(?<![A-Z](?=-)) *)?"
    rf"(?P<digits>[-+]?(?:{_FRACTION}|{_DIGITS}(?:[eE][-+]?\d+)?))"
    r"(?:(?<=[.,])--?)? *(?P<unit>.*)",  # 950,- is 950
    re.ASCII,
)
_UNIT = re.compile(
    r"""["'\u2033\u201d]|''|(?![kMG]$)(?:[^\W\d_]|[%°]|1?/[^\W\d_])\S{0,14}(?: [^\W\d_]{1,3})?"""
)
_SIMPLE = re.compile(r"(?!-?[1-9]\d{0,2}\.\d{3}$)-?\d{1,20}(?:\.\d{1,20})?", re.ASCII)
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\u2019": "'", "\u2044": "/"}
)


class Formatted(str):
    """A workbook's number as its format shows it, such as `85%` or `007`."""

    number: float  # what its digits stand for, whichever decimal mark the sheet's text has


class Numeral(Struct, frozen=True, gc=False):
    """A number's text, which may mean one thing with a decimal point and another with a comma."""

    text: str
    readings: dict[str, float]  # by decimal mark
    unit: str = ""
    currency: str = ""

    @property
    def is_quantity(self) -> bool:
        """Whether what follows it could be a unit, as in `5 kg` but not in `5-10` or `5k`."""
        return not self.unit or bool(_UNIT.fullmatch(self.unit))

    @property
    def is_unclear(self) -> bool:
        return len(self.readings) > 1 and self.readings["."] != self.readings[","]

    @property
    def marking(self) -> str:
        """Its currency and its unit, as one: `EUR/m`."""
        return self.currency + self.unit

    @property
    def mark(self) -> str:
        """The decimal mark that it shows its writer to use, if it shows one."""
        return next(iter(self.readings)) if len(self.readings) == 1 else ""

    def marking_under(self, unit: str) -> str:
        """What it adds to its column's unit. `€5` adds nothing to EUR/m."""
        money = self.currency and CURRENCY.match(unit)
        return "" if money and same_money(self.marking, money[0]) else self.marking

    def value(self, marks: Collection[str] = ()) -> float:
        """`marks` are those that its writer is known to use. By default, a point is decimal."""
        if not self.is_unclear:
            return next(iter(self.readings.values()))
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
    if _SIMPLE.fullmatch(cell) and type(cell) is not Formatted:  # most cells, so they skip the rest
        return Numeral(cell, dict.fromkeys("." if "." in cell else ".,", float(cell)))
    # Full-width digits and no-break spaces become plain ones, but 10² must not become 102.
    text = "".join(map(_plain, cell)).translate(_TYPOGRAPHY) if not cell.isascii() else cell
    if not (found := _QUANTITY.fullmatch(" ".join(text.split()))):
        return None
    digits, unit, currency = found["sign"] + found["digits"], found["unit"], found["currency"] or ""
    if not currency and (after := CURRENCY.match(unit)):
        currency, unit = after[0], unit[after.end() :].strip()
    readings = dict.fromkeys(".,", cell.number) if type(cell) is Formatted else _readings(digits)
    if not readings or not all(map(math.isfinite, readings.values())):
        return None
    return Numeral(digits, readings, unit, _code(currency))


def same_money(*units: str) -> bool:
    """`€/m` is EUR/m, and `$` is whichever dollar the other names."""
    one, other = sorted(CURRENCY.sub(lambda sign: _code(sign[0]), unit) for unit in units)
    return other == one or re.sub(r"\b[A-Z]{2}D\b", "$", other) == one


def _code(currency: str) -> str:
    return _CODES.get(currency.casefold(), currency)


def _readings(digits: str) -> dict[str, float]:
    if "/" in digits and (fraction := re.fullmatch(rf"([-+]?){_FRACTION}", digits)):
        whole, over, under = (int(part or 0) for part in fraction.groups()[1:])
        # Sizes and ratings, but not 50/60 Hz or a 5/2 valve.
        usual = over == 1 or under == 3 or (over % 2 == 1 and under.bit_count() == 1)
        number = math.copysign(whole + over / under, -1 if fraction[1] == "-" else 1)
        return dict.fromkeys(".,", number) if usual and over < under else {}
    return {
        mark: float(digits.translate(_PLAIN[mark]))
        for mark, form in _FORMS.items()
        if form.fullmatch(digits)
    }


def _plain(character: str) -> str:
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if kind not in ("<wide>", "<noBreak>", "<fraction>"):
        return character
    return " " * (kind == "<fraction>") + unicodedata.normalize("NFKC", character)
