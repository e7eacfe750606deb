"""A catalogue's column as values of one type, with gaps where its cells hold none."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from lteam.agents.models.worker.rows import GAP
from lteam.agents.spec import Conversion
from lteam.deploy.teamfile.tables.cells import ERROR, NO_VALUE, Cell, as_text, is_empty
from lteam.deploy.teamfile.tables.sheets import Sheet
from lteam.deploy.teamfile.values.numerals import CURRENCY, Numeral
from lteam.deploy.teamfile.values.units import SAME, conversion_if_any, is_unit, tidy
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.parameters import Value

Kind = Literal["int", "float", "bool", "text", "no values"]

_PERCENT: Conversion = (0.01, 0.0)
_MOST_MARKINGS = 8  # a column with more different endings than this holds codes
_SERIAL = re.compile(r"0\d+|\d{16,}")  # digits that a number would lose
_GRADE = re.compile(r"\d+|(?=.*\d)[A-Z][\w./-]*|\d{3,}-?[A-Z]\w*")  # 1018, A36, 316L
_RATIO = re.compile(r"\d+/\d+")
_STAINLESS = re.compile(r"(?:30[49]|31[067]|904)L")  # not litres
_LABELS = re.compile(
    r"(?:.*[\W_])?(?:alloy|class|code|designation|grade|id|material|model|name|part|ref|series|sku"
    r"|schedule|steel|type|part[\W_]*(?:no|number))\W*",
    re.IGNORECASE,
)
_PRICES = re.compile(r"price|cost|preis|prix", re.IGNORECASE)
# As spreadsheets save them in English, German, French, Spanish, Italian and Dutch.
_TRUTH = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar"), True)
_TRUTH |= dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False)


class Column(Struct):
    kind: Kind
    values: list[Value]
    unit: str = ""


def text_column(table: Sheet, index: int) -> Column:
    return Column("text", list(map(as_text, table.columns[index])))


def name_column(table: Sheet, index: int) -> Column:
    """Names such as `3.4` or `1/2 in` serve as numbers too, if all of them are."""
    found, names = table.quantities(index), text_column(table, index)
    numerals = [one for one in found.values() if one]
    if len(numerals) < len(found) or any(_SERIAL.fullmatch(as_text(cell)) for cell in found):
        return names
    if any(re.search(r"[-+eE']", one.text) and "/" not in one.text for one in numerals):
        return names
    with suppress(LteamError):
        column = _Typing(table, index).column()
        if column.kind in ("int", "float") and len(set(column.values)) == len(found):
            return names if str in map(type, column.values) else column
    return names


def typed_column(table: Sheet, index: int) -> Column:
    """A column with the type that its cells show, which never depends on its gaps."""
    try:
        return _Typing(table, index).column()
    except _Unclear as error:
        row = table.rows[table.columns[index].index(error.cell)]
        table.mistakes.add(table.place(row, index), f"{error} Or list the column in `text`.")
        return text_column(table, index)


class _Unclear(LteamError):
    cell: Cell


class _Typing:
    """Infers a column's type and unit. Each different cell is judged once."""

    def __init__(self, table: Sheet, index: int) -> None:
        self.table, self.index = table, index
        self.title, self.stated = table.header[index], table.unit(index)
        self.measures = bool(self.stated or _PRICES.search(self.title))
        self.labels = not self.measures and bool(_LABELS.fullmatch(self.title))
        self.counts = Counter(table.columns[index])
        found = table.quantities(index)
        self.numerals = {cell: one for cell, one in found.items() if one}
        self.odd = [str(cell) for cell, one in found.items() if not one and not is_empty(cell)]
        if any(_RATIO.fullmatch(cell) for cell in self.odd):  # 3/4 is no fraction beside 4/3
            self.odd += [str(cell) for cell, one in self.numerals.items() if "/" in one.text]
            self.numerals = {c: one for c, one in self.numerals.items() if "/" not in one.text}

    def column(self) -> Column:
        truths: dict[Cell, Value] = {
            cell: _TRUTH[cell.lower()] for cell in self.odd if cell.lower() in _TRUTH
        }
        if truths and 2 * self._count(truths) >= self._count([*self.odd, *self.numerals]):
            return self._filled("bool", truths)
        if not self.numerals and all(NO_VALUE.fullmatch(str(cell)) for cell in self.counts):
            return self._filled("no values", {})
        markings = self._markings()
        if self._holds_numbers(markings):
            return self._numbers(markings)
        texts = {cell: as_text(cell) for cell in self.counts}
        return self._filled("text", {c: t for c, t in texts.items() if not ERROR.fullmatch(t)})

    def _count(self, cells: Iterable[Cell]) -> int:
        return sum(self.counts[cell] for cell in cells)

    def _filled(self, kind: Kind, values: dict[Cell, Value], unit: str = "") -> Column:
        for cell in self.counts.keys() - values.keys():
            values[cell] = GAP + (f"is {as_text(cell)[:40]!r}" if cell != "" else "is empty")
        return Column(kind, [values[cell] for cell in self.table.columns[self.index]], unit)

    def _markings(self) -> list[str]:
        """The units and currencies in its cells. Cells with any other ending become odd."""
        marked: dict[str, list[Cell]] = {}
        for cell, one in self.numerals.items():
            if one.unit or one.currency:
                marked.setdefault(one.marking, []).append(cell)
        many = len(marked) > _MOST_MARKINGS
        few = 2 * self._count(self.numerals) < self._count([*self.numerals, *self.odd])
        for marking, cells in list(marked.items()):
            spaced = all(f" {marking}" in str(cell) for cell in cells)
            code = many or (self.labels and marking.isupper())
            # 12 pcs and 5.5kW, but not 6204 ZZ, nor 12A under "Series".
            if not (
                marking == "%"
                or CURRENCY.match(marking)
                or (spaced and not (marking.isupper() or many or self.labels))
                or (not few and (spaced or not code) and is_unit(marking))
            ):
                self.odd += map(str, marked.pop(marking))
                for cell in cells:
                    del self.numerals[cell]
        return list(marked)

    def _holds_numbers(self, markings: list[str]) -> bool:
        if all(_STAINLESS.fullmatch(str(cell)) for cell in self.numerals):  # or there are none
            return False
        bare = [as_text(cell) for cell, one in self.numerals.items() if not one.marking]
        if any(map(_SERIAL.fullmatch, bare)) and all(map(str.isdigit, bare)):
            return False
        if self.odd and self.labels and not markings and all(map(str.isdigit, bare)):
            return False
        if (self.odd or (markings and bare and not self.stated)) and all(
            _GRADE.fullmatch(as_text(cell)) for cell in (*self.odd, *self.numerals)
        ):
            return False
        if len(markings) > 1 and not any(
            " " in str(cell) or one.currency or one.unit == "%" or not one.unit
            for cell, one in self.numerals.items()
        ):  # 750W and 1.1kW, but not 10k and 1uF
            return all(conversion_if_any(marking, markings[0]) for marking in markings)
        if self._count(self.numerals) >= self._count(self.odd):
            return True
        # Among prices or measures, words stand for values that are missing.
        return bool(markings or self.measures) and not re.search(r"\d", "".join(self.odd))

    def _numbers(self, markings: list[str]) -> Column:
        unit, changes = self._changes(markings)
        if not changes:
            kinds = markings if len(markings) > 1 else [*markings, "bare numbers"]
            why = f"mixes {' and '.join(map(repr, kinds))}: make them agree, or list it in `text`"
            return Column("no values", [GAP + why] * len(self.table.rows))
        numbers: dict[Cell, float] = {}
        for cell, one in self.numerals.items():
            if change := changes.get(one.marking_under(self.stated)):
                number = self._value(cell, one)
                numbers[cell] = number if change == SAME else tidy(number * change[0] + change[1])
        # A workbook cannot tell 12 from 12.0, so neither does a CSV file.
        if all(number.is_integer() and abs(number) < 2**53 for number in numbers.values()):
            return self._filled("int", {cell: int(one) for cell, one in numbers.items()}, unit)
        return self._filled("float", {**numbers}, unit)

    def _changes(self, markings: list[str]) -> tuple[str, dict[str, Conversion]]:
        """The column's unit, and how the numbers under each marking come to it.

        It is the header's or else that of most cells. Cells that disagree with it are gaps.
        """
        stated = self.stated
        to_stated = {one: c for one in markings if (c := conversion_if_any(one, stated))}
        if not markings or ("%" not in markings and (to_stated or CURRENCY.match(stated))):
            return stated, {"": SAME} | to_stated
        counts = Counter[str]()
        for cell, one in self.numerals.items():
            counts[one.marking] += self.counts[cell]
        usual = max(markings, key=counts.__getitem__)
        alike = [one for one in markings if conversion_if_any(one, usual) == SAME]
        changes = dict.fromkeys(alike, _PERCENT if usual == "%" else SAME)
        if alike == markings and self._bare_agree(usual):
            changes[""] = SAME
        if 2 * sum(counts[one] for one in changes) > counts.total():
            return "" if usual == "%" else usual, changes
        return stated, {"": SAME} if 2 * counts[""] > counts.total() else {}

    def _bare_agree(self, marking: str) -> bool:
        """Any number may stand beside $5, 0.9 beside 85%, and 0 beside anything."""
        most = int(marking == "%" and self.stated != "%")
        bare = (self._value(cell, one) for cell, one in self.numerals.items() if not one.marking)
        return bool(CURRENCY.match(marking)) or all(abs(number) <= most for number in bare)

    def _value(self, cell: Cell, one: Numeral) -> float:
        try:
            return one.value(self.table.marks(self.index) if one.is_unclear else "")
        except LteamError as error:
            unclear = _Unclear(error)
            unclear.cell = cell
            raise unclear from None
