"""What a model gets from a supplier's table: its types, its gaps and its rows' names."""

import copy

import pytest
from table_files import saved
from team_files import refusal

from lteam.agents.models.worker.rows import Gap, Row, is_gap
from lteam.deploy.cli.check.catalogs import describe_catalog
from lteam.deploy.teamfile.problem.catalogs import read_catalog

GAP = None


def column(folder, cells, title="v", **options):
    rows = "".join(f"R{n};{cell};{n}\n" for n, cell in enumerate(cells.split("|")))
    catalog = read_catalog(saved(folder, f"name;{title};n\n{rows}"), **options)
    return [GAP if is_gap(row[title]) else row[title] for row in catalog.values()]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("FALSE|TRUE||maybe", [False, True, GAP, GAP]),
        ("WAHR|FALSCH", [True, False]),
        ("POA|call us|\N{EN DASH}|N/A|#DIV/0!|900", [GAP] * 5 + [900]),
        ("POA|POA", [GAP, GAP]),
        ("about 2|3|4|1200*|<5|6", [GAP, 3, 4, GAP, GAP, 6]),
        ("5.5kW|7.5KW|11 kW|0", [5.5, 7.5, 11.0, 0.0]),
        ('1/2"|3/4 in.|1-1/4"|1½"|2"', [0.5, 0.75, 1.25, 1.5, 2.0]),
        ("CHF 950.00|CHF 1'120.00|80", [950, 1120, 80]),
        ("950,- €|1.120,50 EUR", [950.0, 1120.5]),
        ("85%|0.9|70 %", [0.85, 0.9, 0.7]),
        ("12 pcs|5 pcs", [12, 5]),
        # Marks that disagree are never dropped.
        ("$5|$6|€4", [5, 6, GAP]),
        ("$5|€4", [GAP, GAP]),
        ("5.5kW|7.5kW|750W", [5.5, 7.5, GAP]),
        ("12|14|15 lb", [12, 14, GAP]),
        ("90|70|85%", [90, 70, GAP]),
        ("steel|#REF!|", ["steel", GAP, ""]),
    ],
)
def test_a_column_has_one_type_whatever_its_gaps(tmp_path, cells, values):
    assert repr(column(tmp_path, cells)) == repr(values)


@pytest.mark.parametrize(
    "cells",
    [
        "304L|316L",
        "6204ZZ|6205ZZ",
        "6204 ZZ|6205 ZZ",
        "DIN 912|DIN 933",
        "0402|0603|SMD-3225",
        "50/60|50/60|60",
        "3/2|3/4",
        "10k|47k",
        "10nF|1uH",
        "24VDC|230VAC",
        "#4|#10",
        "2024-01-02|2024-03-04",
        "✓||✓",
        "|discontinued",
    ],
)
def test_codes_that_begin_like_numbers_stay_text(tmp_path, cells):
    assert column(tmp_path, cells) == cells.split("|")


def test_the_title_and_the_team_file_tell_what_a_column_is(tmp_path):
    assert column(tmp_path, "1|750 W|2kW", "Power (kW)") == [1, 0.75, 2]
    assert column(tmp_path, "5|$7|€3", "Price (EUR)") == [5, GAP, 3]
    assert column(tmp_path, "623|624|618/4", "Designation") == ["623", "624", "618/4"]
    assert column(tmp_path, "40|80|STD", "Schedule") == ["40", "80", "STD"]
    assert column(tmp_path, "12mm|14.5mm|15*", "ID") == [12, 14.5, GAP]
    assert column(tmp_path, "12V|24V|-", text=["v"]) == ["12V", "24V", "-"]


def test_a_row_is_named_by_its_key_or_else_by_the_first_text_that_differs(tmp_path):
    path = saved(tmp_path, "maker,price,model\nAcme,30,M1\nAcme,20,M2\nBolt,25,B1\nAcme,30,M1")
    assert list(read_catalog(path)) == ["M1", "M2", "B1"]
    assert list(read_catalog(path, key=["Maker", "model"])) == ["Acme M1", "Acme M2", "Bolt B1"]
    assert list(read_catalog(path, key=["maker"])) == ["Acme (row 2)", "Acme (row 3)", "Bolt"]
    assert "Did you mean 'model'?" in refusal(read_catalog, path, "", (), ["modle"])


@pytest.mark.parametrize(
    ("header", "titles"),
    [
        ("name,W,W,W (kg),W (kg)", ["W", "W_2", "W (kg)", "W_2 (kg)"]),
        ("Steel shapes\nname,W,d,W,d", ["W", "d", "W_2", "d_2"]),
        ("name,m,m,d,D\n,kg,lb,mm,mm", ["m (kg)", "m (lb)", "d", "D"]),
        ("Curves\nname,0,5,10,price", ["0", "5", "10", "price"]),
        ("name,Head at,,,price\n,0,5,10,", ["Head at 0", "Head at 5", "Head at 10", "price"]),
        (",In,,Out,\nname,p,t,p,t", ["In p", "In t", "Out p", "Out t"]),
        ("name,Size,,,Price\n,d,D,B,\n,mm,mm,mm,EUR", ["d", "D", "B", "Price"]),
    ],
)
def test_every_column_gets_a_title_of_its_own(tmp_path, header, titles):
    catalog = read_catalog(saved(tmp_path, f"{header}\nA,1,2,3,4\nB,5,6,7,8"))
    assert catalog["A"] == {"name": "A", **dict(zip(titles, [1, 2, 3, 4], strict=True))}


@pytest.mark.parametrize(
    "rows",
    [
        "A,A36,X1\nB,1018,10\nC,1020,20",
        "A,,\nB,1,2\nC,3,4",
        "Unit,1,2\nB,1,2\nC,3,4",
        "A,1,2\nB,3,4\n\nC pump set,POA,POA",
    ],
)
def test_an_odd_part_is_not_taken_for_a_heading_or_a_note(tmp_path, rows):
    assert len(read_catalog(saved(tmp_path, f"name,x,y\n{rows}"))) == 3


def test_a_model_finds_a_column_however_its_title_is_typed():
    row = Row({"Max Speed (rpm)": 3000, "Iy (cm4)": 80, "iy (cm)": 3.2, "Depth [h] (mm)": 9})
    assert row["max_speed"] == row.get("max speed") == 3000
    assert (row["Iy"], row.get("iy", 0), row["depth"], row["Depth [h]"]) == (80, 3.2, 9, 9)
    assert "max_speed" in row
    assert row.get("Max Speed (Hz)") is None
    with pytest.raises(KeyError, match=r"'Iy \(cm4\)' or 'iy \(cm\)'"):
        row.get("IY", 0)


def test_a_gap_matters_only_when_it_is_read_and_no_default_hides_it(tmp_path):
    catalog = read_catalog(saved(tmp_path, "name,mass,Price\nA,1,POA\nB,2,5"))
    row = Row(catalog["A"], "pump", "A")
    assert dict(row) == {"name": "A", "mass": 1}
    for same in (row, row.copy(), copy.deepcopy(row)):
        with pytest.raises(Gap, match="left out: pump 'A', whose 'Price' is 'POA'"):
            same.get("price", 0)
    assert Row(catalog["B"])["price"] == 5


def test_check_shows_what_was_read_and_what_was_passed_over(tmp_path):
    text = "Pumps\nname,power,ex,\nSmall ones\nA,1.5kW,TRUE,x\nB,-,FALSE,\nA,1.5kW,TRUE,\n* net"
    assert list(describe_catalog("pump", read_catalog(saved(tmp_path, text)))) == [
        "pump: 2 rows in t.csv, named by 'name'",
        "  name   text",
        "  power  float (kW); 1 gap, as in 'B', where it is '-'",
        "  ex     bool",
        "  passed over row 1 (above the header)",
        "  passed over row 3 (a heading)",
        "  passed over row 6 (the same as an earlier row)",
        "  passed over row 7 (a note)",
        "  passed over column 4 (no title)",
    ]
