"""Tables of named values, and the units that they are given in."""

import pytest
from table_files import saved
from team_files import refusal

from lteam.deploy.teamfile.tables.records import read_open_records, read_records
from lteam.deploy.teamfile.values.domains import read_value, remark_on_ranges
from lteam.protocol.problem.parameters import Domain

DOMAINS = {
    "load": Domain(50, 2000, unit="kW"),
    "d": Domain(unit="mm"),
    "D": Domain(unit="mm"),
    "budget": Domain(),
}


def values(folder, text, **options):
    records = read_records(saved(folder, text), DOMAINS, kind="input", labels=["id"], **options)
    return [record.values for record in records]


@pytest.mark.parametrize(
    "text",
    [
        "id,load,unit\nA,1.2,MW\nB,800,kW",
        "UoM,load\nMW,1.2\nKW,800",
        "Load Unit,site,load\nMW,x,1.2\nW,y,8e5",
        "load (kW),,site\n1.2,MW,x\n800,,y",
        "load,unit\n1200,Unit 3\n800,Unit 4",
        "id,load\nUnits,MW\n[0],order_load\nA,1.2\nB,0.8",
        "id,load\nNorthern region,\nA-1,1200\nA-2,800\n\nAs agreed by phone",
    ],
)
def test_a_value_takes_the_unit_that_stands_with_it(tmp_path, text):
    assert values(tmp_path, text) == [{"load": 1200}, {"load": 800}]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("load,unit\n1.2,\n1,MW", "row 2, column 'load': has no unit in the column 'unit'"),
        ("load,unit\n1.2,MWW", "'MWW' is not a known unit"),
        ("d,D,unit\n1,2,in", "may belong to 'd' or 'D'"),
        ("budget\n$5\n€5", "mixes $ and EUR"),
        ("budget,currency\n5,USD\n5,EUR", "mixes EUR and USD"),
        ("load\n$5", "'$' cannot be converted to 'kW'"),
        ("id,load\nA-1,100\nA-2,\nA-3,100", "row 3, column 'load': is empty"),
        ("buyer,load\nAda,100\nBig Dairy,", "row 3, column 'load': is empty"),
        ("id,load,d\nA,five,six\nB,100,1", "row 2, column 'load': must be a number"),
        ("load,load (MW)\n1,2", "two columns give 'load'"),
    ],
)
def test_what_is_unclear_or_missing_is_refused(tmp_path, text, told):
    assert told in refusal(values, tmp_path, text)


def test_titles_that_differ_only_in_case_are_different_columns(tmp_path):
    assert values(tmp_path, "D (in),d,LOAD\n1,2,60") == [{"D": 25.4, "d": 2, "load": 60}]
    assert values(tmp_path, "D\n1") == [{"D": 1}]


def test_load_cases_get_units_for_names_that_nothing_declares(tmp_path):
    header = "case,Load,Hot water,unit,flow[0],flow[1] (l/s),share,coil,wet\n"
    rows = (
        "winter,1.2 MW,55,degC,1 l/min,1,85%,12V,TRUE\nsummer,800 kW,300,K,2,2,5%,24V,FALSE\n* dry"
    )
    known = {"load": "kW", "coil": ""}
    records, units = read_open_records(saved(tmp_path, header + rows), known, ["coil"])
    assert units == {"load": "kW", "Hot_water": "degC", "flow": "l/min"}
    assert records[1].label == "summer"
    assert records[1].values == {
        **{"load": 800, "Hot_water": pytest.approx(26.85), "flow[0]": 2, "flow[1]": 120},
        **{"share": 0.05, "coil": "24V", "wet": False},
    }
    twice = saved(tmp_path, "case,a,unit,b,unit\nw,1,MW,2,in")
    assert read_open_records(twice, {}, ())[1] == {"a": "MW", "b": "in"}
    told = refusal(read_open_records, saved(tmp_path, "case,t,wet\na,1,\nb,-,TRUE"), {}, ())
    assert "row 3, column 't'" in told
    assert "row 2, column 'wet': is empty" in told


def test_a_history_may_hold_lists_and_calls_that_failed(tmp_path):
    text = "d[0],d[1] (in),load\n1,2,failed\n,1,60"
    assert values(tmp_path, text, lists=["d"], sparse=["d"], lenient=["load"]) == [
        {"d[0]": 1, "d[1]": 50.8},
        {"d[1]": 25.4, "load": 60},
    ]


@pytest.mark.parametrize(
    ("given", "unit", "value"),
    [
        ("5 KW", "W", 5000),
        ('0.5"', "mm", 12.7),
        ("1/2 in", "mm", 12.7),
        ("1 1/4 IN.", "mm", 31.75),
        ("1000 oil_barrel/d", "m3/d", 158.987294928),
        ("24 bbl/d", "bbl/h", 1),
        ("500 MBH", "kBtu/h", 500),
        ("2 metric tons", "kg", 2000),
        ("€5", "EUR/m", 5),
    ],
)
def test_units_are_read_as_the_trade_writes_them(given, unit, value):
    assert read_value(given, Domain(unit=unit)) == pytest.approx(value)


@pytest.mark.parametrize(
    ("given", "unit", "choice"),
    [
        ("1000 bbl/d", "m3/d", "oil_barrel"),
        ("500 MBtu/h", "kW", "MMBtu"),
        ("5 tons", "kg", "short_ton"),
        ("5 mt", "kg", "tonne"),
        ("5 kg", "ton", "long_ton"),
    ],
)
def test_a_unit_that_differs_by_trade_is_refused_with_the_choices(given, unit, choice):
    assert choice in refusal(read_value, given, Domain(unit=unit))


def test_values_outside_a_range_get_one_remark(caplog):
    given = [("A", {"load": 60}), ("B", {"load": 1.2, "d": 5}), ("C", {"load": 3e3})]
    remark_on_ranges(DOMAINS, given, "problem")
    assert caplog.messages == [
        "load is 1.2 kW in problem 'B': outside its range, 50 to 2000 kW, as in 1 more."
    ]


def test_a_long_column_may_name_rows_that_a_catalogue_no_longer_has(tmp_path):
    (path := tmp_path / "calls.csv").write_text("pump\n" + "".join(f"p{n}\n" for n in range(100)))
    domains = {"pump": Domain(choices=("P7", "p98", "P98"))}
    records = read_records(path, domains, kind="input", lenient=domains)
    assert [one.values["pump"] for one in records if one.values] == ["P7", "p98"]


def test_a_parameter_that_is_named_like_a_column_of_results_is_read_back(tmp_path):
    (path := tmp_path / "out.csv").write_text(
        "id,status,rank,status (value),rank (value)\n1,solved,1,on,5"
    )
    domains = {"status": Domain(choices=("on", "off")), "rank": Domain(0, 9, unit="m")}
    assert read_records(path, domains, kind="parameter")[0].values == {"status": "on", "rank": 5}
