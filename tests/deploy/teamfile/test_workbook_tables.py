"""A workbook gives what its user sees."""

import re
from pathlib import Path
from zipfile import ZipFile

import pytest
import xlsxwriter
from table_files import workbook
from team_files import refusal

from lteam.agents.models.worker.rows import GAP, is_gap
from lteam.deploy.teamfile.problem.catalogs import read_catalog
from lteam.deploy.teamfile.tables.records import read_records
from lteam.protocol.problem.parameters import Domain

SAVED = Path(__file__).parents[2] / "fixtures" / "workbooks"  # one sheet, by LibreOffice


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_formats_errors_and_hidden_rows_are_the_same_in_each_kind(suffix, caplog):
    catalog = read_catalog(SAVED / f"formats.{suffix}")
    assert list(catalog) == ["007", "012", "120"]
    assert "passed over row 4 (hidden)" in caplog.text
    shown = {"thread": "M10", "pn": "000-0089", "atex": False, "metal": "brass"}
    numbers = {"eff": 0.9, "price": 1.234, "usd": -3.5, "power": 7.5, "frac": 1.25, "calc": 2.468}
    assert repr({title: catalog["012"][title] for title in shown | numbers}) == repr(
        shown | numbers
    )
    assert [catalog[row]["err"] for row in ("007", "012")] == [
        f"{GAP}is '#DIV/0!'",
        f"{GAP}is '#N/A'",
    ]
    domains = {"eff": Domain(unit="%"), "power": Domain(unit="W")}
    first = read_records(SAVED / f"formats.{suffix}", domains, kind="requirement")[0]
    assert first.values == {"eff": 85.5, "power": 5500}


def test_a_name_keeps_its_format_and_a_value_all_its_digits(tmp_path):
    rows = [["size", "price"], [(1.1, "0.00"), (1.239, "0.0")], [(0.5, "# ?/?"), (2, '"€"0')]]
    assert read_catalog(workbook(tmp_path, parts=rows)) == {
        "1.10": {"size": 1.1, "price": 1.239},
        "1/2": {"size": 0.5, "price": 2},
    }


def test_currencies_that_differ_only_in_format_are_not_dropped(tmp_path):
    rows = [["name", "price"], ["A", (5, '"$"0')], ["B", (6, '"$"0')], ["C", (4, "0 [$€-407]")]]
    assert is_gap(read_catalog(workbook(tmp_path, parts=rows))["C"]["price"])


def test_a_formula_that_was_never_calculated_is_refused_by_cell(tmp_path):
    rows = [["name", "mass", "freight"], ["A", 2, 10], ["B", 3, "=B3*5"]]
    with xlsxwriter.Workbook(tmp_path / "zero.xlsx") as book:  # it saves a 0
        sheet = book.add_worksheet()
        for number, cells in enumerate(rows):
            sheet.write_row(number, 0, cells)
    for path in (tmp_path / "zero.xlsx", workbook(tmp_path, parts=rows)):
        assert "cell C3: its formula has no saved value" in refusal(read_catalog, path)


def test_formats_and_hidden_rows_are_found_where_cells_state_no_place(tmp_path):
    rows = [["name", "mass", "share"], *([f"P{n}", n, (n / 10, "0%")] for n in (1, 2, 3))]
    with ZipFile(workbook(tmp_path, parts=rows)) as old, ZipFile(tmp_path / "b.xlsx", "w") as new:
        for part in old.namelist():
            xml = old.read(part).replace(b'<row r="3"', b'<row hidden="true"')
            new.writestr(part, re.sub(rb' r="[A-Z]?\d"', b"", xml))
    domains = {"mass": Domain(), "share": Domain(unit="%")}
    records = read_records(tmp_path / "b.xlsx", domains, kind="requirement")
    assert [one.values for one in records] == [{"mass": 1, "share": 10}, {"mass": 3, "share": 30}]
