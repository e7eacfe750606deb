"""Catalogues, problem tables and tables of designs, as people save and open them."""

import csv
import re

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_files import saved, workbook
from team_files import refusal

from lteam.deploy.reports.table_files import DesignTable, write_table
from lteam.deploy.teamfile.problem.catalogs import read_catalog
from lteam.deploy.teamfile.problem.requirements import read_problems, requirements_from
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.team_spec import TeamSpec

CLEAN = {
    "007": {"id": "007", "price": 1.5, "weight": 1200},
    "L20": {"id": "L20", "price": 1850.25, "weight": 40},
}
SPEC = TeamSpec(
    "skid",
    requirements={
        "capacity": Domain(50, 2000, unit="kW"),
        "max_sag": Domain(0, 1, default=0.5),
        "bays": Domain(1, 9, 1, default=2),
        "site": Domain(choices=("north", "south"), default="north"),
    },
)


@pytest.mark.parametrize(
    "text",
    [
        "id,price,weight\n007,1.5,1200\nL20,1850.25,40",
        "\ufeffPumps;;\r\n\r\nid;price;weight\r\n007;1,5;1.200\r\nL20;1.850,25;40\r\n;;\r\n\r\n",
        'id, price, weight,\r007, "$1.50", "1,200",\r \rL20, "$1,850.25", 40.0,\r',
        "sep=|\nid|price|weight\n007|15e-1|1\xa0200\nL20|1'850.25|\uff14\uff10\n",
        "Exported\t2024-01-02\nid\tprice\tweight\n\tUSD\t[kg]\n007\t1.5\t1200\nL20\t1850.25\t40",
        "Maker,Acme,pumps\nValid,until,revoked\n\nid,price,weight\n007,1.5,1200\nL20,1850.25,40",
        "id,price,weight\nUnits,$,kg\n[0],p_price,p_weight\n007,1.5,1200\nL20,1850.25,40",
        "id,Offer,\n,price,weight\n,USD,kg\n007,1.5,1200\nL20,1850.25,40",
        "id,price,weight\nLight series,,\n007,1.5,1200\nHeavy,,\nL20,1850.25,40\n* ex works",
        "id,price,weight\n007,1.5,1200\n\nid,price,weight\nL20,1850.25,40\nEdition:,4",
        "id,price,weight\n007,1.5,1200\nL20,1850.25,40\nPrices exclude tax, packing, or post, alas",
        "| id | price | weight |\n|---|---|---|\n| 007 | 1.5 | 1200 |\n| L20 | 1850.25 | 40 |",
        "id,price,weight,\n007,1.5,1200,new\nL20,1850.25,40,\n007,1.50,1200,",
        "id;price;weight\r\n007;1,50 €;1200 kg\r\nL20;1850,25 €;40 kg\r\n".encode("cp1252"),
        "id\tprice\tweight\r\n007\t1.5\t1200\r\nL20\t1850.25\t40\r\n".encode("utf-16"),
        ",,Sizes,\n,id,price,weight\n,007,1.5,1200\n,L20,1850.25,40",
    ],
)
def test_a_catalogue_is_the_same_however_it_is_saved(tmp_path, text):
    assert repr(read_catalog(saved(tmp_path, text))) == repr(CLEAN)


def test_a_workbook_gives_what_its_csv_gives(tmp_path):
    rows = [["Pumps"], [], ["id", "price", "weight"], ["007", 1.5, 1200], ["L20", "1850.25", 40]]
    assert repr(read_catalog(workbook(tmp_path, notes=[["Hello"]], pumps=rows))) == repr(CLEAN)
    two = workbook(tmp_path, old=rows[:4], new=rows)
    assert "sheets 'old', 'new'" in refusal(read_catalog, two)
    assert read_catalog(two, sheet="new") == CLEAN


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("id;price\nA;1.234", "row 2, column 'price': '1.234' may mean 1.234 or 1234"),
        ('id,price\nA,"1,234"', "row 2, column 'price': '1,234' may mean 1.234 or 1234"),
        ("id,price\nA,1,5\nB,2,5\nC,3,5", "row 2: '5' is under no column name"),
        ("id,price\nA,1\nTotal,1", "row 3: 'Total' looks like a row of totals"),
        ("id,d,price\nA,1,3\nB,2,4\n,3,7", "row 4: looks like a row of totals"),
        ("id,d,price\nA,1,3\n\nid,price,d\nB,2,4", "row 4: begins another table"),
        ("A,1\nB,2", "expected the names of the columns"),
        ('id,price\n"A,1\nB,2', "quote left open"),
        ("id,price\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_what_is_unclear_in_a_catalogue_is_named(tmp_path, text, told):
    assert told in refusal(read_catalog, saved(tmp_path, text))


def test_each_column_has_one_type(tmp_path):
    text = "size,grade,code,stock,share,note\n3.4,1018,08,TRUE,85%,2\n5,A36,10,false,7%,\n"
    assert read_catalog(saved(tmp_path, text), text=["note"])["3.4"] == {
        "size": 3.4,
        "grade": "1018",
        "code": "08",
        "stock": True,
        "share": 0.85,
        "note": "2",
    }


def test_a_cell_merged_over_rows_holds_for_each(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "metal", "price"], [None, None, "USD"], ["A", "brass", 1], ["B", None, 2]):
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2", "B3:B4"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    assert [row["metal"] for row in read_catalog(tmp_path / "t.xlsx").values()] == ["brass"] * 2


def test_one_far_cell_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ20000"] = "x"
    book.save(tmp_path / "t.xlsx")
    assert "reaches ZZ20000" in refusal(read_catalog, tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        "capacity\n1200\n1.5",
        "capacity\n1200\n1,5",
        "capacity\n1.2 MW\n1500 W",
        "Orders, by date\ncustomer,Capacity [MW]\nAda,1.2\nBo,0.0015",
        "customer;capacity\n;MW\nAda;1,2\nBo;0,0015",
    ],
)
def test_problems_take_units_from_cells_headers_or_a_row_of_units(tmp_path, text):
    defaults = {"max_sag": 0.5, "bays": 2, "site": "north"}
    assert read_problems(saved(tmp_path, text), SPEC) == [
        ("1", {"capacity": 1200, **defaults}),
        ("2", {"capacity": 1.5, **defaults}),
    ]


def test_problems_keep_their_ids(tmp_path):
    rows = [["Site", "ID", "capacity", "bays"], ["South", "007", 1.234, 3], ["north", 8, 9e3, 4]]
    problems = read_problems(workbook(tmp_path, orders=rows), SPEC)
    assert repr(problems[0]) == repr(
        ("007", {"capacity": 1.234, "max_sag": 0.5, "bays": 3, "site": "south"})
    )
    assert problems[1][0] == "8"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("capacity,max_sga\n1,1", "'max_sga' is no requirement. Did you mean 'max_sag'?"),
        ("capacity,sag\n1,1", "Did you mean 'max_sag'?"),
        ("id,bays\n1,1", "needs a column 'capacity'"),
        ("capacity,bays\n1,\n", "row 2, column 'bays': is empty"),
        ("capacity\nn/a\n5", "row 2, column 'capacity': must be a number"),
        ("capacity,bays\n1,2.5", "must be a whole number"),
        ("capacity\n5 kg", "'kg' cannot be converted to 'kW'"),
        ("id,capacity\na,1\na,2", "row 3, column 'id': 'a' is also in row 2"),
    ],
)
def test_what_is_unclear_in_a_problem_table_is_named(tmp_path, text, told):
    assert told in refusal(read_problems, saved(tmp_path, text), SPEC)


def test_requirements_come_as_plain_values_in_the_teams_units():
    given = {"capacity": "3.2 MW", "max_sag": np.float32(0.25), "bays": np.int64(3)}
    expected = {"capacity": 3200.0, "max_sag": 0.25, "bays": 3, "site": "north"}
    assert repr(requirements_from(SPEC, given)) == repr(expected)
    told = refusal(requirements_from, SPEC, {"capcity": 1, "max_sag": np.nan, "bays": True})
    assert "Did you mean 'capacity'?" in told
    assert told.count("must be a number") == 2


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.floats(-1e300, 1e300))
def test_a_number_that_python_prints_is_read_back_exactly(number):
    assert requirements_from(SPEC, {"capacity": str(number)})["capacity"] == number


def test_each_design_is_on_disk_at_once_and_text_stays_text(tmp_path):
    with DesignTable(tmp_path / "out.csv", ["@part", "cost", "note"]) as table:
        table.write({"@part": "=1+1", "cost": -2.5})
        rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
        assert rows == [["'@part", "cost", "note"], ["'=1+1", "-2.5", ""]]


@pytest.mark.parametrize("text", ["a;=1+1", "a; @x", 'a;"=1', "a\n-1", "a\t+1", "=1;=2"])
def test_text_stays_text_where_semicolons_separate_and_is_read_back(tmp_path, text):
    write_table(tmp_path / "out.csv", ["cost", "note"], [{"cost": 1, "note": text}])
    pieces = re.split(r"[;,\t\n]", (tmp_path / "out.csv").read_text())
    assert not [piece for piece in pieces if piece.lstrip(' "').startswith(tuple("=+-@"))]
    assert read_catalog(tmp_path / "out.csv")["1"]["note"] == text


def test_each_element_and_case_has_a_column(tmp_path):
    row = {"pipe": ["a", None], "speed": {"winter": [50]}}
    write_table(tmp_path / "out.csv", ["pipe[0]", "pipe[1]", "speed[winter][0]"], [row])
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "a,,50"


def test_a_workbook_of_designs_holds_no_formulas(tmp_path):
    with DesignTable(tmp_path / "out.xlsx", ["part", "cost"]) as table:
        for part in ("=1+1", "{=2}", "007"):
            table.write({"part": part, "cost": -2.5})
    rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2)
    assert [(part.value, part.data_type, cost.value) for part, cost in rows] == [
        ("=1+1", "s", -2.5),
        ("{=2}", "s", -2.5),
        ("007", "s", -2.5),
    ]
    assert "cannot be written" in refusal(DesignTable, tmp_path / "none" / "out.xlsx", ["part"])
