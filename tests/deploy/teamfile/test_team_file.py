"""Team files: what they mean, and how their mistakes are told."""

import os
import shutil
import tomllib

import msgspec
import pytest
from inline_model import inline_model
from team_files import make_team, refusal, write_files, write_team

from lteam.deploy.teamfile.schema import TeamFile
from lteam.deploy.teamfile.team import built_in_teams, find_team, load_team
from lteam.protocol.problem.team_spec import RemoteAgent

GOOD = """
name = "skid"
[requirements]
load = { range = [1, 10], default = 5 }
[parameters]
flow = { range = [1, 9] }
head = { range = [0, 50], supply = "at_least" }
pump = { catalog = "pumps.csv" }
[agents.pump]
model = "models.py:pump"
outputs = ["head", "power"]
limits.rise = { max = 25, relax = [28, 31] }
[agents.cooler]
model = "models.py:cooler"
[agents.critic]
model = "models.py:critic"
cost = 0
limits.power = { min = 1, max = "load" }
"""
FILES = {
    "pumps.csv": "id,price\nA,5\nB,7\n",
    "models.py": """
        import os
        os.environ["A_MODEL_WAS_IMPORTED"] = "yes"
        def pump(flow, pump, *, load, margin=2): ...
        def cooler(flow, head): ...
        def critic(power): return {}
        def spare(pump, load, flow): ...
        def looped(flow, pump, heat): ...
        def heated(flow, power): ...
        def loose(**inputs): ...
        def slip(flow, pump, laod=3): ...
    """,
}


def edited(folder, *changes, only=None):
    toml = GOOD
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in toml
        toml = toml.replace(old, new)
    return make_team(folder, toml, FILES, only)


def test_inputs_roles_and_limits_are_read_without_importing_a_model(tmp_path, monkeypatch):
    monkeypatch.setenv("A_MODEL_WAS_IMPORTED", "no")
    team = edited(tmp_path)
    pump, cooler, critic = (spec.declaration for spec in team.agents.values())
    assert pump.inputs == ("flow", "pump", "load")
    assert pump.roles == cooler.default_roles == ("initiate", "extend", "revise")
    assert critic.roles == ("critique",)
    assert [(limit.name, limit.bound) for limit in critic.limits] == [
        ("power.min", 1),
        ("power.max", "load"),
    ]
    assert {path.name for path in team.files} == {"team.toml", "models.py", "pumps.csv"}
    assert list(team.team_spec.parameters) == ["flow", "head"]
    assert os.environ["A_MODEL_WAS_IMPORTED"] == "no"
    # Its limit names a requirement that its function does not take.
    assert inline_model(team.agents["critic"])((3.0, 5.0)).readings == (3, 5)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (
            "outputs",
            "ouputs",
            "team.toml:10: agents.pump.ouputs: unknown key. Did you mean 'outputs'?",
        ),
        ("[1, 9]", "[9, 1]", "parameters.flow: its range must run from low to high"),
        ("[1, 9]", "[1, nan]", "parameters.flow.range: must be a finite number"),
        ("[1, 9]", "9", "parameters.flow.range: must be a list, not 9."),
        ("at_least", "atleast", "Did you mean 'at_least'?"),
        ("pumps.csv", "pump.csv", "Did you mean 'pumps.csv'?"),
        ("models.py:cooler", "models.py:coller", "Did you mean 'cooler'?"),
        ("models.py:cooler", "model.py:cooler", "Did you mean 'models.py'?"),
        ("models.py:cooler", "models.py", "a file and a function"),
        ("models.py:cooler", "models.py:loose", "needs `inputs = [...]`"),
        ('"power"]', '"powre"]', "Did you mean 'powre' (written by 'pump')?"),
        ("flow = {", "flwo = {", "reads 'flow', which nothing provides. Did you mean 'flwo'?"),
        ("[parameters]", "[parameters]\nwall = { choices = [1] }", "wall: no agent reads it"),
        (':cooler"', ':cooler"\noutputs = ["power"]', "produced by 'pump' and 'cooler'"),
        (':cooler"', ':cooler"\noutputs = ["load"]', "'load' is a requirement"),
        (':cooler"', ':cooler"\ninputs = ["flow", "haed"]', "no argument 'haed'"),
        (':cooler"', ':cooler"\npart = "pump"', "is an alternative to 'pump'"),
        (':cooler"', ':cooler"\nroles = ["revise"]', "it must 'extend'"),
        (':cooler"', ':heated"\nroles = ["initiate"]', "unless it may assume 'power'"),
        (':cooler"', ':cooler"\ntemplate = "pumps.csv"', "has no use beside `model`"),
        ('model = "models.py:cooler"', 'command = "./pumps.csv"\ninputs = []', "chmod +x"),
        ('model = "models.py:cooler"', 'command = "cat < in"\ninputs = []', "no shell"),
        ('model = "models.py:cooler"', 'command = "echo {{pump.prise}}"', "mean 'price'?"),
        ("[28, 31]", "[31, 28]", "each bound in `relax` must be above"),
        ("max = 25", 'max = "25"', "Write a bare number"),
        ("limits.rise", "limits.pump", "'pump' is not a number"),
        ("agents.cooler", "agents.Manager", "this name is taken"),
        ("agents.cooler", 'agents."../up"', "letters and digits"),
        ("agents.cooler", "agents.PUMP", "only in letter case"),
        ('"skid"', '"../skid"', "names a folder"),
        ('"skid"', '"skid"\nmaximize = "powr"', "Did you mean 'power'?"),
        ('"skid"', "\u201cskid\u201d", "straight quotes"),
        ('"skid"', "[" * 5000 + "]" * 5000, "nested deeper than the limit"),
        ("name", "a." * 50_000 + "a", "nested deeper than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_told_with_its_place_and_a_way_out(tmp_path, old, new, told):
    assert told in refusal(edited, tmp_path, old, new)


def test_all_mistakes_are_told_together_and_each_once(tmp_path):
    changes = ("range = [1, 9]", "rnage = [1, 9]", "pumps.csv", "x.csv", "cost = 0", "cost = []")
    told = refusal(edited, tmp_path, *changes, ":cooler", ":coler").splitlines()
    assert [line.split(": ")[1] for line in told] == [
        "parameters.flow.rnage",
        "parameters.pump.catalog",
        "agents.cooler.model",
        "agents.critic.cost",
    ]


def test_an_arguments_default_does_not_hide_a_misspelt_requirement(tmp_path):
    told = refusal(edited, tmp_path, ":pump", ":slip", ', max = "load"', "")
    assert "'laod' is never given. Did you mean 'load'?" in told


def test_a_loop_needs_something_to_assume(tmp_path):
    loop = (":pump", ":looped", ':cooler"', ':heated"\noutputs = ["heat"]')
    assert "feedback loop runs through heat, power" in refusal(edited, tmp_path, *loop)
    assert edited(tmp_path, *loop, "[parameters]", "[parameters]\nheat = { range = [0, 1] }")


def test_a_file_means_the_same_however_it_is_typed_and_saved(tmp_path):
    clean = edited(tmp_path)
    typed = GOOD.replace("range", "Range").replace("at_least", "At least").replace(" = ", "\xa0= ")
    typed = typed.replace("catalog", "catalogue").replace("[agents", "[Agents")
    (tmp_path / "team.toml").write_text(typed, encoding="utf-8-sig", newline="\r\n")
    typed = load_team(tmp_path)
    assert (typed.team_spec, typed.agents) == (clean.team_spec, clean.agents)


def test_alternatives_take_the_same_points_whatever_the_order_of_their_arguments(tmp_path):
    spare = """[agents.spare]
        model = "models.py:spare"
        part = "pump"
        outputs = ["power", "head"]
        limits.rise = { max = 25, relax = [28, 31] }
        [agents.cooler]"""
    agents = edited(tmp_path, "[agents.cooler]", spare).agents
    first, second = agents["pump"].declaration, agents["spare"].declaration
    assert (first.part, first.inputs, first.outputs) == (second.part, second.inputs, second.outputs)


def test_a_remote_agent_may_provide_anything_and_brings_its_own_file(tmp_path):
    start, end = GOOD.index("[agents.pump]"), GOOD.index("[agents.cooler]")
    host = edited(tmp_path, GOOD[start:end], "[agents.pump]\nremote = true\n", "pumps.csv", "x.csv")
    assert list(host.agents) == ["cooler", "critic"]
    assert (host.team_spec.agents[0], host.team_spec.remote) == (
        "pump",
        {"pump": RemoteAgent("pump")},
    )
    assert "is remote" in refusal(load_team, host.path, only="pump")
    guest = '[agents.critic]\nmodel = "models.py:critic"'
    assert "nothing provides" in refusal(make_team, tmp_path, guest)
    assert load_team(host.path, only="critic").agents["critic"].declaration.inputs == ("power",)


def test_one_agent_loads_alone_as_it_does_in_its_team(tmp_path):
    whole = edited(tmp_path)
    (tmp_path / "pumps.csv").unlink()
    assert load_team(whole.path, only="cooler").agents == {"cooler": whole.agents["cooler"]}


def test_a_fingerprint_follows_an_agents_own_files_and_table_but_not_its_folder(tmp_path):
    def prints(team):
        return [spec.declaration.fingerprint for spec in team.agents.values()]

    def changed(team):
        return [old != new for old, new in zip(before, prints(team), strict=True)]

    before = prints(edited(tmp_path / "a"))
    assert prints(load_team(shutil.copytree(tmp_path / "a", tmp_path / "b"))) == before
    write_files(tmp_path / "b", {"pumps.csv": "id,price\nA,6\nB,7\n"})
    assert changed(load_team(tmp_path / "b")) == [True, False, False]
    assert changed(edited(tmp_path / "a", "cost = 0", "cost = 1")) == [False, False, True]


def test_with_another_objective_a_model_needs_no_cost(tmp_path):
    team = edited(tmp_path, '"skid"', '"skid"\nmaximize = "power"', "cost = 0", "")
    assert inline_model(team.agents["critic"])((3.0, 5.0)).cost == 0


UNITS = """
[requirements]
pressure = { range = [1, 9], unit = "bar", default = "200 kPa" }
[parameters]
heat = { range = [280, 400], unit = "K" }
[agents.a]
model = "m.py:a"
outputs = ["outlet"]
units = { pressure = "kPa", heat = "°C", outlet = "degC" }
limits.heat = { max = 30 }
limits.outlet = { max = 50 }
[agents.b]
model = "m.py:b"
units = { outlet = "degF" }
"""
UNIT_MODELS = {
    "m.py": """
        def a(pressure, heat): return {"cost": pressure, "outlet": heat + 10}
        def b(outlet): return {"cost": outlet}
    """
}


def test_values_are_converted_once_at_each_agents_boundary(tmp_path):
    team = make_team(tmp_path, UNITS, UNIT_MODELS)
    assert team.team_spec.requirements["pressure"].default == 2
    call = inline_model(team.agents["a"])((2.0, 303.15))
    assert (call.cost, *call.outputs, *call.readings) == pytest.approx((200, 40, 30, 40))
    assert inline_model(team.agents["b"])(call.outputs).cost == pytest.approx(104)
    shared = UNITS.replace("[agents.a]", 'outlet = { unit = "K" }\n[agents.a]')
    call = inline_model(make_team(tmp_path, shared).agents["a"])((2.0, 303.15))
    assert (*call.outputs, *call.readings) == pytest.approx((313.15, 30, 40))


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({'= "kPa"': '= "kW"'}, "agents.a.units.pressure: 'bar' cannot be converted to 'kW'"),
        ({"°C": "C"}, "write degC"),
        ({"°C": "furlongz"}, "'furlongz' is not a known unit"),
        ({"°C": "K**9**9**9"}, "is not a known unit"),
        ({'"K"': '"rpm"', "°C": "Hz"}, "only one holds an angle"),
        ({'"K"': '"W"', "°C": "dBm"}, "cannot be converted"),
        ({'heat = "°C"': 'haet = "°C"'}, "Did you mean 'heat'?"),
        ({', unit = "K"': "", "{ outlet": '{ heat = "K", outlet'}, "the team needs a `unit`"),
        ({"max = 50": 'max = "heat"', 'heat = "°C", ': ""}, "'outlet' in degC with 'heat' in K"),
    ],
)
def test_units_that_do_not_fit_are_refused_before_the_run(tmp_path, changes, told):
    toml = UNITS
    for old, new in changes.items():
        toml = toml.replace(old, new)
    assert told in refusal(make_team, tmp_path, toml, UNIT_MODELS)


def test_a_goal_agents_roles_and_arguments_are_checked(tmp_path):
    toml = """
        [goals.patrol]
        parameters.area = { choices = ["A"], default = "A" }
        [roles.guard]
        achieves = ["patrol"]
        [agents.rover]
        plays = { guard = "m.py:f", gaurd = "m.py:f" }
    """
    told = refusal(load_team, write_team(tmp_path, toml, {"m.py": "def f(arae, seed): ..."}))
    assert "Did you mean 'area'?" in told
    assert "Did you mean 'guard'?" in told


@pytest.mark.parametrize("name", built_in_teams())
def test_built_in_teams_load_and_fit_the_schemas_types(name):
    assert load_team(name).team_spec.name == name
    assert msgspec.convert(tomllib.loads(find_team(name).read_text("utf-8")), TeamFile).agents


def test_a_misspelt_built_in_team_gets_a_near_match():
    assert "Did you mean 'steam-condenser'?" in refusal(load_team, "steam_condensor")


def test_a_function_that_its_module_makes_is_not_taken_for_a_misspelling(tmp_path):
    model = "def beam(x): ...\nfor n in (1, 2): globals()[f'beam{n}'] = beam"
    toml = 'parameters.x.range = [0, 1]\nagents.a.model = "m.py:beam2"'
    assert make_team(tmp_path, toml, {"m.py": model}).agents["a"].declaration.inputs == ("x",)
