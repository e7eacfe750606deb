"""Lists, cases, rules, prices and pins, as the team file and the command line give them."""

import pytest
from inline_model import inline_model
from team_files import make_team, refusal

from lteam.deploy.teamfile.problem.fix_and_exclude import read_pins
from lteam.protocol.problem.wiring import Wiring

GOOD = """
rules = ["pipe[0].bore >= pipe[1].bore", "not valve or valve.bore <= pipe[0].bore"]
[requirements]
margin = { default = 1.1 }
[cases]
cold = { load = "2 kW", mode = "heat" }
hot = { load = 500, mode = "cool" }
[parameters]
load = { unit = "W" }
pipe = { catalog = "pipes.csv", count = 2, cost = "price", default = ["B", "A"] }
valve = { catalog = "pipes.csv", optional = true, default = "none" }
speed = { range = [1, 9], per_case = true, default = { cold = 2 } }
drop = { count = 2, unit = "kPa" }
[agents.line]
model = "models.py:line"
outputs = ["drop"]
units = { drop = "bar", load = "kW" }
limits.duty = { min = "margin * load", cases = ["cold"] }
limits.drop = { max = "pipe.bore / 10" }
[agents.sum]
model = "models.py:total"
all_cases = true
limits.total = { max = 900 }
"""
FILES = {
    "pipes.csv": "name,bore,price,make\nA,10,5,x\nB,20,7,y\nC,30,POA,y\nD,40,9,y\n",
    "cases.csv": "case,Load (kW),mode\ncold,2,heat\nhot,0.5,cool\n",
    "models.py": """
        def line(pipe, valve, speed, load, mode):
            assert valve is None and mode in ("heat", "cool")
            return {"cost": load, "duty": speed, "drop": [load / row["bore"] for row in pipe]}
        def total(drop): return {"total": drop[0][0] + 10 * drop[1][1]}
    """,
}
INLINE_CASES = GOOD[GOOD.index("[cases]") : GOOD.index("[parameters]")]


def edited(folder, *changes, only=None):
    toml = GOOD
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in toml
        toml = toml.replace(old, new)
    return make_team(folder, toml, FILES, only)


def test_a_call_runs_each_case_on_lists_in_the_models_units(tmp_path):
    team = edited(tmp_path)
    line, total = team.agents.values()
    own = line.declaration
    values = {name: domain.default for name, domain in own.domains.items()}
    values |= team.team_spec.case_values | {"speed[hot]": 3, "margin": 1.1}
    call = inline_model(line)(own.point(values))
    assert (call.cost, call.tries) == (2, 2)  # the dearer case's, after a run for each
    drops = dict(zip(own.outputs, call.outputs, strict=True))
    assert drops == {
        "drop[cold][0]": 10,
        "drop[cold][1]": 20,
        "drop[hot][0]": 2.5,
        "drop[hot][1]": 5,
    }
    assert inline_model(total)(total.declaration.point(drops)).readings == (10 + 10 * 5,)


def test_a_limit_holds_for_each_element_in_its_cases(tmp_path):
    line = edited(tmp_path).agents["line"]
    model = inline_model(line)
    call = model(("B", "A", "", 2, 3, 2000, 500, "heat", "cool", 1.1))
    own = model.runs.declaration
    assert dict(zip((limit.name for limit in own.limits), own.gauges(call), strict=True)) == {
        "duty[cold]": (2, 2.2),
        "drop[cold][0]": (0.1, 2),
        "drop[cold][1]": (0.2, 1),
        "drop[hot][0]": (0.025, 2),
        "drop[hot][1]": (0.05, 1),
    }


def test_a_bound_may_be_a_list(tmp_path):
    toml = """
        parameters.x = { range = [0, 9], count = 2 }
        agents.a = { model = "m.py:f", limits.y = { min = [1, -2.5e-7], max = 8 } }
    """
    team = make_team(tmp_path, toml, {"m.py": "def f(x): return {'cost': 0, 'y': x}"})
    model = inline_model(team.agents["a"])
    call = model((3.0, 4.0))
    assert sorted(model.runs.declaration.gauges(call)) == [(3, 1), (3, 8), (4, -2.5e-7), (4, 8)]


def test_a_table_of_cases_says_the_same_as_the_team_file(tmp_path):
    tabled = edited(tmp_path, INLINE_CASES, "", "rules =", 'cases = "cases.csv"\nrules =')
    assert tabled.team_spec == edited(tmp_path).team_spec
    assert tmp_path / "cases.csv" in tabled.files


def test_an_agent_that_is_loaded_alone_has_the_cases_of_its_inputs(tmp_path):
    alone, among = edited(tmp_path, only="sum"), edited(tmp_path)
    assert alone.agents["sum"].declaration == among.agents["sum"].declaration


def test_a_requirement_stands_in_where_a_case_gives_no_value(tmp_path):
    team = edited(tmp_path, '"heat" }', '"heat", margin = 1.5 }')
    assert {"margin[cold]", "margin"} <= set(team.agents["line"].declaration.inputs)
    assert list(team.team_spec.requirements) == ["margin"]


@pytest.mark.parametrize("bound", ["Max Load", "wall-stress", "T (K)", "out.limit"])
def test_a_result_with_an_odd_name_is_no_expression(tmp_path, bound):
    spec = edited(tmp_path, "max = 900", f'max = "{bound}"').agents["sum"]
    assert bound in spec.frame.model.readings


def test_a_mistyped_column_is_matched_whatever_unit_its_title_has(tmp_path):
    toml = """
        rules = ["pipe.bor > 1"]
        parameters.pipe = { catalog = "pipes.csv", cost = "prize" }
    """
    files = {"pipes.csv": "name,Bore (inches),Price (EUR per metre)\nA,2,3"}
    error = refusal(make_team, tmp_path, toml, files)
    assert "no column 'bor'. Did you mean 'Bore'?" in error
    assert "no column 'prize'. Did you mean 'Price'?" in error


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("pipe[0].bore >=", "pip[0].bore >=", ":1: rules[0]: in 'pip[0].bore >= pipe[1].bore'"),
        ("pipe[0].bore >=", "pipe[0].bor >=", "Did you mean 'bore'?"),
        ("pipe[0].bore >=", "drop[0] >=", "is an output of 'line'"),
        (">= pipe[1].bore", "> 50", "no design keeps the rule 'pipe[0].bore > 50'"),
        (
            '"not valve or',
            '"pipe[1].bore > 30", "pipe[0].make == \'x\'", "not valve or',
            "the rules \"pipe[0].make == 'x'\" and 'pipe[1].bore > 30' and 'pipe[0].bore >=",
        ),
        ('"not valve or', '"speed.hot + speed.cold > 19", "not valve or', "was found that keeps"),
        ('cost = "price"', 'cost = "prize"', "pipe.cost: the catalogue has no column 'prize'. Did"),
        ('cost = "price"', 'cost = "make"', "holds text"),
        ("per_case = true", "per_case = true, optional = true", "takes no `optional`"),
        ("per_case = true", "per_case = true, count = 501", "over the limit of 1,000"),
        ("count = 2, cost", "count = 0, cost", "pipe.count: must be"),
        ('["B", "A"]', '["B"]', "takes one value or 2, not 1"),
        ("{ cold = 2 }", "{ colt = 2 }", "Did you mean 'cold'?"),
        ('cases = ["cold"]', 'cases = ["colt"]', "duty.cases: there is no case 'colt'. Did you"),
        ("max = 900", 'max = 900, cases = ["cold"]', "has `all_cases`, so it runs once"),
        ("load = 500", "laod = 500", "'cold' has no such value. Did you mean 'load'?"),
        (', mode = "cool"', "", "cases.hot: needs 'mode'"),
        ("load = 500", "load = [1, 2]", "as many elements in every case"),
        ('"2 kW"', '"2 kg"', "cases.cold.load: 'kg' cannot be converted"),
        ("margin * load", "margn * load", "limits.duty: 'margn' is no input"),
        ("margin * load", "margin * ", "is not an expression"),
        ("pipe.bore / 10", "pipe / 10", "Name a column"),
        ("rules =", 'minimize = "drop"\nrules =', "has a value in each case"),
        ("drop = { count = 2,", "drop = { count = 10000,", "over the limit of 20,000"),
    ],
)
def test_a_mistake_is_told_with_its_place(tmp_path, old, new, told):
    assert told in refusal(edited, tmp_path, old, new)


def test_mistakes_are_told_together_and_once(tmp_path):
    changes = "valve.bore", "valve.bor", '["cold"]', '["colt"]', '"price"', '"prize"'
    assert len(refusal(edited, tmp_path, *changes).splitlines()) == 3


def pins(folder, fix, exclude):
    team = edited(folder)
    wiring = Wiring(team.team_spec, [spec.declaration for spec in team.agents.values()])
    return read_pins(wiring, fix, exclude)


def test_a_lists_name_pins_each_element_unless_that_has_its_own_pin(tmp_path):
    fix = {"pipe[1]": "a", "pipe": "B", "speed": {"hot": "3"}, "valve": None}
    assert pins(tmp_path, fix, {"pipe": "D"}) == (
        {"pipe[0]": "B", "pipe[1]": "A", "speed[hot]": 3, "valve": ""},
        {"pipe[0]": ("D",), "pipe[1]": ("D",)},
    )
    assert pins(tmp_path, {"pipe": "[B, A]"}, {})[0] == {"pipe[0]": "B", "pipe[1]": "A"}


@pytest.mark.parametrize(
    ("fix", "exclude", "told"),
    [
        ({"pip": "A"}, {}, "Did you mean 'pipe'?"),
        ({"pipe[2]": "A"}, {}, "pipe[0] to pipe[1]"),
        ({"pipe": "none"}, {}, "not `optional`"),
        ({"pipe": "C"}, {}, "need its 'price'"),
        ({"speed": 12}, {}, "outside its range"),
        ({"margin": 1}, {}, "--set"),
        ({"load": 1}, {}, "given by the cases"),
        ({"drop": 1}, {}, "is an output"),
        ({}, {"speed": 2}, "is continuous"),
        ({"valve": "A"}, {"valve": "A"}, "also fixed"),
        ({}, {"pipe": list("ABCD")}, "no value"),
    ],
)
def test_a_pin_that_cannot_hold_is_refused(tmp_path, fix, exclude, told):
    assert told in refusal(pins, tmp_path, fix, exclude)


def test_cases_that_are_named_by_a_value_still_give_it(tmp_path):
    toml = 'cases = "c.csv"\nrequirements.load.default = 1\nagents.a.model = "m.py:f"'
    files = {"c.csv": "Load,wind\n20,3\n35,4", "m.py": "def f(load, wind): ..."}
    values = make_team(tmp_path, toml, files).team_spec.case_values
    assert values == {"load[20]": 20, "wind[20]": 3, "load[35]": 35, "wind[35]": 4}
