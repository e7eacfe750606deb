"""What a sheet shows besides its values, in each of the three kinds of workbook.

calamine reads the values fast, but knows nothing of formats, formulas or hidden rows.
"""

import html
import io
import re
import warnings
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from msgspec import Struct

from lteam.deploy.teamfile.tables.cells import ERROR
from lteam.deploy.teamfile.tables.number_formats import parse_format

Place = tuple[int, int]  # a row and a column, from 0

_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*\bhidden="[1t])[^>]*?\br="(\d+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_UNSAVED_FORMULA = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f [^>]*/>)(?!\s*<(?:\w+:)?v>[^<])")
_PERCENT_STYLE = re.compile(r'<(?:\w+:)?xf [^>]*numFmtId="(?:9|10)"')
_OFFICE, _TABLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{n}:1.0}}" for n in ("office", "table")
)


class Looks(Struct):
    formats: dict[Place, str] = {}
    formulas: list[Place] = []
    uncalculated: bool = False  # the file asks to be calculated, so a formula's 0 is a stand-in
    hidden: set[int] = set()
    merged: list[tuple[Place, Place]] = []  # those that calamine does not give
    words: dict[Place, str] = {}  # likewise: errors, and TRUE that is stored as 1


def read_looks(data: bytes, sheet: str, all_formats: bool) -> Looks:
    """Without `all_formats`, those that only round or group may be missing."""
    if not is_zipfile(io.BytesIO(data)):
        return _xls(data, sheet)
    with ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _ods(archive, sheet)
        return _xlsx(data, archive, sheet, all_formats)


def _xlsx(data: bytes, archive: ZipFile, name: str, all_formats: bool) -> Looks:
    def parts(word: str) -> Iterator[bytes]:
        return (archive.read(part) for part in archive.namelist() if word in part)

    looks = Looks()
    looks.uncalculated = any(re.search(rb'fullCalcOnLoad="[1t]', xml) for xml in parts("workbook"))
    doubtful = _FORMULA if looks.uncalculated else _UNSAVED_FORMULA
    # openpyxl takes ten times as long as calamine, so it is spared where it has nothing to add.
    if not (
        all_formats
        or any(_has_meaningful_format(xml.decode()) for xml in parts("styles.xml"))
        or any(doubtful.search(xml) or _HIDDEN_ROW.search(xml) for xml in parts("worksheets/"))
    ):
        return looks
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # of features that it would not save
        sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)[name]
        sheet.reset_dimensions()  # some programs state them wrongly
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
            if cell.data_type == "f":
                looks.formulas.append((cell.row - 1, cell.column - 1))
            if cell.data_type != "s" and cell.number_format != "General":
                looks.formats[cell.row - 1, cell.column - 1] = cell.number_format
    # Its reader of large sheets drops the rows' attributes.
    looks.hidden = {
        int(row) - 1 for row in _HIDDEN_ROW.findall(archive.read(sheet._worksheet_path))
    }
    return looks


def _has_meaningful_format(styles: str) -> bool:
    forms = (parse_format(html.unescape(one)) for one in re.findall('formatCode="(.*?)"', styles))
    return bool(_PERCENT_STYLE.search(styles)) or any(form and form.adds_meaning for form in forms)


def _xls(data: bytes, name: str) -> Looks:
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
    return Looks(formats, hidden={row for row, one in sheet.rowinfo_map.items() if one.hidden})


def _ods(archive: ZipFile, name: str) -> Looks:
    tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
    table, looks = next(one for one in tables if one.get(f"{_TABLE}name") == name), Looks()
    for rows, line in _repeated(table.iter(f"{_TABLE}table-row"), "rows"):
        if line.get(f"{_TABLE}visibility", "visible") != "visible":
            looks.hidden.update(rows)
        for columns, cell in _repeated(iter(line), "columns"):
            if not len(cell) and cell.get(f"{_TABLE}formula") is None:
                continue
            text = "".join(
                word for part in cell if part.tag[-2:] == "}p" for word in part.itertext()
            )
            for place in ((row, column) for row in rows for column in columns):
                if cell.get(f"{_TABLE}formula") and (text.isalpha() or ERROR.fullmatch(text)):
                    looks.words[place] = text
                elif cell.get(f"{_OFFICE}value"):
                    looks.formats[place] = _format_of(text)
                elif cell.get(f"{_TABLE}formula") and not len(cell):
                    looks.formulas.append(place)
                if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    looks.merged.append((place, (place[0] + span - 1, place[1])))
    return looks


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
    before, digits, after = found.groups()
    if re.fullmatch(r"-.*|\W*-|.*\(", before):  # the number has its own sign
        before, after = before.strip("-("), after.rstrip(")")
    zeros = re.sub(r"\d", "0", digits) if re.match(r"0\d|\d+-", digits) else "0"
    return re.sub(r"([^%0])", r"\\\1", before + zeros + after)
