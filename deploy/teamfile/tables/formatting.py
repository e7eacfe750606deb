"""What a sheet shows besides its values, in each of the three kinds of workbook.

calamine reads the values fast, but knows nothing of formats, formulas or hidden rows.
"""

import html
import io
import posixpath
import re
from collections.abc import Iterator
from string import digits
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile, is_zipfile

from msgspec import Struct

from lteam.deploy.teamfile.tables.cells import ERROR
from lteam.deploy.teamfile.tables.number_formats import parse_format

Place = tuple[int, int]  # a row and a column, from 0

_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*\bhidden="[1t]')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_UNSAVED_FORMULA = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f [^>]*/>)(?!\s*<(?:\w+:)?v>[^<])")
_PERCENT_STYLE = re.compile(r'<(?:\w+:)?xf [^>]*numFmtId="(?:9|10)"')
_OFFICE, _TABLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{n}:1.0}}" for n in ("office", "table")
)


class Formatting(Struct):
    formats: dict[Place, str] = {}
    formulas: list[Place] = []
    uncalculated: bool = False  # the file asks to be calculated, so a formula's 0 is a stand-in
    hidden: set[int] = set()
    merged: list[tuple[Place, Place]] = []  # those that calamine does not give
    words: dict[Place, str] = {}  # likewise: errors, and TRUE that is stored as 1


def read_formatting(data: bytes, sheet: str, all_formats: bool) -> Formatting:
    """Without `all_formats`, those that only round or group may be missing."""
    if not is_zipfile(io.BytesIO(data)):
        return _xls(data, sheet)
    with ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _ods(archive, sheet)
        return _xlsx(archive, sheet, all_formats)


def _xlsx(archive: ZipFile, name: str, all_formats: bool) -> Formatting:
    def parts(word: str) -> Iterator[bytes]:
        return (archive.read(part) for part in archive.namelist() if word in part)

    uncalculated = any(re.search(rb'fullCalcOnLoad="[1t]', xml) for xml in parts("workbook"))
    doubtful = _FORMULA if uncalculated else _UNSAVED_FORMULA
    styles = next(parts("styles.xml"), b"<none/>")
    found = Formatting(uncalculated=uncalculated)
    # A second pass over the cells is spared where it has nothing to add.
    if (
        all_formats
        or _has_meaningful_format(styles.decode())
        or any(doubtful.search(xml) or _HIDDEN_ROW.search(xml) for xml in parts("worksheets/"))
    ):
        scanner = _SheetScanner(_format_codes(styles), found)
        parser = expat.ParserCreate()
        parser.StartElementHandler = scanner.start
        parser.Parse(archive.read(_sheet_part(archive, name)), True)
    return found


class _SheetScanner:
    """Reads the attributes of an xlsx sheet's rows and cells (ECMA-376, part 1, 18.3.1).

    openpyxl would make an object of each cell, which takes ten times as long as calamine.
    """

    def __init__(self, codes: dict[str, str], found: Formatting) -> None:
        from openpyxl.utils import column_index_from_string

        self._codes, self._found, self._column_number = codes, found, column_index_from_string
        self._name_tags("")
        self._row = -1
        self._stated, self._beyond = "A", -1  # a cell that states no place follows the one before

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == self._cell_tag:
            if "r" in attributes:
                self._stated, self._beyond = attributes["r"], 0
            else:
                self._beyond += 1
            if code := self._codes.get(attributes.get("s", "0")):
                self._found.formats[self._place()] = code
        elif tag == self._row_tag:
            self._row = int(attributes.get("r", self._row + 2)) - 1
            self._stated, self._beyond = "A", -1
            if attributes.get("hidden") in ("1", "true"):
                self._found.hidden.add(self._row)
        elif tag == self._formula_tag:
            self._found.formulas.append(self._place())
        elif tag.endswith(":sheetData"):
            self._name_tags(tag.removesuffix("sheetData"))

    def _name_tags(self, prefix: str) -> None:
        self._row_tag, self._cell_tag, self._formula_tag = (
            f"{prefix}row",
            f"{prefix}c",
            f"{prefix}f",
        )

    def _place(self) -> Place:
        return self._row, self._column_number(self._stated.rstrip(digits)) - 1 + self._beyond


def _format_codes(styles: bytes) -> dict[str, str]:
    """The number format of each cell style that has one, by the style's number."""
    from openpyxl.styles.numbers import BUILTIN_FORMATS

    root = ElementTree.fromstring(styles)
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items() if number}
    for one in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[one.attrib["numFmtId"]] = one.attrib["formatCode"]
    used = (codes.get(style.get("numFmtId", "")) for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): code for number, code in enumerate(used) if code and code != "General"}


def _sheet_part(archive: ZipFile, name: str) -> str:
    """The path in the archive of the sheet with this name."""
    book, links = (
        ElementTree.fromstring(archive.read(part))
        for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    sheet = next(one for one in book.iterfind("{*}sheets/*") if one.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _has_meaningful_format(styles: str) -> bool:
    forms = (parse_format(html.unescape(one)) for one in re.findall('formatCode="(.*?)"', styles))
    return bool(_PERCENT_STYLE.search(styles)) or any(form and form.adds_meaning for form in forms)


def _xls(data: bytes, name: str) -> Formatting:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    sheet = book.sheet_by_name(name)
    codes = [book.format_map[style.format_key].format_str for style in book.xf_list]
    formats = {
        (row, column): codes[cell.xf_index] or "General"
        for row, cells in enumerate(sheet.get_rows())
        for column, cell in enumerate(cells)
        if cell.ctype == xlrd.XL_CELL_NUMBER
    }
    return Formatting(formats, hidden={row for row, one in sheet.rowinfo_map.items() if one.hidden})


def _ods(archive: ZipFile, name: str) -> Formatting:
    tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
    table, found = next(one for one in tables if one.get(f"{_TABLE}name") == name), Formatting()
    for rows, line in _repeated(table.iter(f"{_TABLE}table-row"), "rows"):
        if line.get(f"{_TABLE}visibility", "visible") != "visible":
            found.hidden.update(rows)
        for columns, cell in _repeated(iter(line), "columns"):
            if not len(cell) and cell.get(f"{_TABLE}formula") is None:
                continue
            text = "".join(
                word for part in cell if part.tag[-2:] == "}p" for word in part.itertext()
            )
            for place in ((row, column) for row in rows for column in columns):
                if cell.get(f"{_TABLE}formula") and (text.isalpha() or ERROR.fullmatch(text)):
                    found.words[place] = text
                elif cell.get(f"{_OFFICE}value"):
                    found.formats[place] = _format_of(text)
                elif cell.get(f"{_TABLE}formula") and not len(cell):
                    found.formulas.append(place)
                if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    found.merged.append((place, (place[0] + span - 1, place[1])))
    return found


def _repeated(
    elements: Iterator[ElementTree.Element], what: str
) -> Iterator[tuple[range, ElementTree.Element]]:
    """Equal neighbours are stored once, with a count."""
    start = 0
    for element in elements:
        count = int(element.get(f"{_TABLE}number-{what}-repeated", 1))
        yield range(start, start + count), element
        start += count


def _format_of(text: str) -> str:
    """A format that shows a number as this text."""
    if not (found := re.fullmatch(r"(\D*)(\d(?:[-\d.,'\s]*\d)?)(\D*)", text)):
        return "General"
    before, number, after = found.groups()
    if re.fullmatch(r"-.*|\W*-|.*\(", before):  # the number has its own sign
        before, after = before.strip("-("), after.rstrip(")")
    zeros = re.sub(r"\d", "0", number) if re.match(r"0\d|\d+-", number) else "0"
    return re.sub(r"([^%0])", r"\\\1", before + zeros + after)
