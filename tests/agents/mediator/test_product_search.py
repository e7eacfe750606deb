"""The search on lists, cases, rules and prices."""

import numpy as np
import pytest
from memory_team import MemoryTeam
from product_teams import RULES, ProductTeam
from team_files import make_team

from lteam.deploy.teamfile.team import load_team


def watched(team):
    """A team in memory, and the arguments of each run of each of its models."""
    memory, seen = MemoryTeam(team), {part: [] for part in team.agents}
    for part, model in memory.models.items():

        def pool(points, run=model.pool, runs=seen[part]):
            runs += points
            return run(points)

        model.pool = pool
    return memory, seen


@pytest.mark.parametrize("seed", [5, 6, 13, 15, 20, 36, 37])
def test_random_teams_end_where_enumeration_does(tmp_path, seed):
    product = ProductTeam(tmp_path, seed)
    memory, seen = watched(product.load())
    ending = memory.solve(seed=seed).ending
    assert ending.design.cost == pytest.approx(product.optimum())
    assert ending.status == "solved"
    assert ending.calls == sum(map(len, seen.values()))
    assert all(len(set(runs)) == len(runs) for runs in seen.values())
    rows = {row["name"]: row for row in (*product.bars, *product.braces)}
    for rule in (one for one in product.rules if "gear" not in one and "fluid" not in one):
        for bars, brace, _ in seen["frame"]:
            assert RULES[rule]([rows[bar] for bar in bars], rows.get(brace), None, None)


def test_pins_hold_in_every_call_and_earlier_calls_do_not_undo_them(tmp_path):
    product = ProductTeam(tmp_path, 13)
    memory, seen = watched(product.load())
    barred = memory.solve(effort="quick").ending.design.values["bar[0]"]
    seen["frame"].clear()
    ending = memory.solve(fix={"brace": "S3"}, exclude={"bar[0]": (barred,)}).ending

    def allowed(bars, brace, *_):
        return brace and brace["name"] == "S3" and bars[0]["name"] != barred

    best = ending.design.cost if ending.status == "solved" else None
    assert best == pytest.approx(product.optimum(allowed))
    assert all(brace == "S3" and bars[0] != barred for bars, brace, _ in seen["frame"])


def test_a_negotiation_keeps_the_rules_too(tmp_path):
    product = ProductTeam(tmp_path, 15)
    ending = MemoryTeam(product.load()).solve(without=("revision",)).ending
    assert ending.status == "solved"
    assert ending.design.cost >= product.optimum()


MODELS = """
import numpy as np
def corner(x, y):
    assert x + y <= 10 and x * y <= 21
    return {"cost": 40 - 2 * x - y}
def disc(x, y):
    assert x * x + y * y <= 4
    return {"cost": 10 - x - 2 * y}
def blend(v):
    assert abs(sum(v) - 10) < 1e-7
    return {"cost": np.dot(v, v) + 6 * v[0]}
def taper(v):
    assert v[0] >= v[1] >= v[2]
    return {"cost": 1 + (v[0] - 5) ** 2 + (v[1] - 3) ** 2 + (v[2] - 4) ** 2}
def left(x): return {"cost": (x - 8) ** 2}
def right(y): return {"cost": 1 + (y - 7) ** 2}
"""
XY = "x = { range = [0, 6] }\ny = { range = [0, 10] }"
V = "v = { range = [0, 10], count = 3 }"


def ruled(folder, rules, parameters, *models):
    agents = "".join(f'[agents.{name}]\nmodel = "models.py:{name}"\n' for name in models)
    toml = f"rules = {rules}\nrequirements.most = {{ default = 10 }}\n[parameters]\n{parameters}\n"
    return MemoryTeam(make_team(folder, toml + agents, {"models.py": MODELS}))


@pytest.mark.parametrize(
    ("rules", "parameters", "models", "least"),
    [
        (["x + y <= most", "x * y <= 21"], XY, ["corner"], 24.5),
        (["x**2 + y**2 <= 4"], XY, ["disc"], 10 - 2 * 5**0.5),
        (["sum(v) == 10"], V, ["blend"], 142 / 3),
        (["v[:-1] >= v[1:]"], V, ["taper"], 1.5),
        (["x + y <= most"], XY, ["left", "right"], 13.5),
    ],
)
def test_an_optimum_on_a_rule_is_reached_and_no_model_sees_it_broken(
    tmp_path, rules, parameters, models, least
):
    memory = ruled(tmp_path, rules, parameters, *models)
    assert memory.solve(effort="quick").ending.design.cost == pytest.approx(least, rel=1e-4)
    assert all(call.ok for one in memory.histories.values() for call in one.calls.values())


def test_rules_that_a_problem_leaves_nothing_of_are_named_before_any_call(tmp_path):
    memory = ruled(tmp_path, ["x >= 1", "x + y <= most", "y < 9"], XY, "corner")
    ending = memory.solve({"most": 0.5}).ending
    assert (ending.status, ending.calls) == ("not_found", 0)
    assert all(text in ending.reason for text in ("'x >= 1'", "'x + y <= most'", "most = 0.5"))
    assert "y < 9" not in ending.reason


def test_rules_are_planned_for_where_chance_would_never_keep_them(tmp_path):
    toml = """
        rules = ["seal[1:].bore == seal[:-1].rim"]
        parameters.seal = { catalog = "seals.csv", count = 6, cost = "price" }
        agents.stack = { model = "stack.py:stack", limits.rise = { min = 12 } }
    """
    rows = [(bore, bore + step, step**2 + 1) for bore in range(20) for step in (1, 2, 3)]
    files = {
        "seals.csv": "name,bore,rim,price\n"
        + "".join(f"S{b}-{r},{b},{r},{p}\n" for b, r, p in rows),
        "stack.py": "def stack(seal): return {'rise': seal[-1]['rim'] - seal[0]['bore']}",
    }
    ending = MemoryTeam(make_team(tmp_path, toml, files)).solve(target_cost=30).ending
    assert ending.design.cost == 30


def test_the_cheapest_rows_are_among_the_first_designs(tmp_path):
    toml = """
        parameters.bolt = { catalog = "bolts.csv", count = 8, cost = "price" }
        agents.joint = { model = "m.py:joint", limits.grip = { min = 1 } }
    """
    files = {
        "bolts.csv": "name,size,price\n"
        + "".join(f"B{n},{n},{n * 7 % 23}\n" for n in range(1, 21)),
        "m.py": "def joint(bolt): return {'grip': sum(row['size'] for row in bolt)}",
    }
    assert MemoryTeam(make_team(tmp_path, toml, files)).solve(max_calls=3).ending.design.cost == 8


def test_a_limit_on_each_of_many_elements_in_many_cases_is_met_at_least_cost(tmp_path):
    areas = [round(1.25**n, 3) for n in range(20)]
    loads = np.array([[5 - case + n % 7 + case * (n % 4) for n in range(24)] for case in range(4)])
    cases = "".join(f"c{n} = {{ load = {row.tolist()} }}\n" for n, row in enumerate(loads))
    toml = f"""[cases]\n{cases}
        [parameters]\nbar = {{ catalog = "bars.csv", count = 24, cost = "area" }}
        [agents.truss]\nmodel = "truss.py:truss"\nlimits.stress = {{ max = 1 }}
    """
    files = {
        "bars.csv": "name,area\n" + "".join(f"B{n},{area}\n" for n, area in enumerate(areas)),
        "truss.py": "import numpy\ndef truss(bar, load):\n"
        "    return {'stress': numpy.divide(load, [row['area'] for row in bar])}",
    }
    least = sum(min(area for area in areas if area >= most) for most in loads.max(axis=0))
    ending = MemoryTeam(make_team(tmp_path, toml, files)).solve(target_cost=least + 1e-9).ending
    assert ending.design.cost == pytest.approx(least)
    assert ending.calls < 4 * 100


def test_a_list_gives_the_very_search_of_its_spelt_out_form(tmp_path):
    listed = load_team("hanoi")
    names, folder = [f"p{n}" for n in range(34)], listed.path.parent
    toml = "".join(f'parameters.{name}.catalog = "{folder}/pipes.csv"\n' for name in names)
    toml += f'[agents.network]\nmodel = "spelt.py:spelt"\ninputs = {names}\n'
    toml += "".join(f"limits.h{n} = {{ min = 30 }}\n" for n in range(31))
    spelt = (folder / "network.py").read_text() + (
        "\ndef spelt(**pipes):\n    found = network(list(pipes.values()))\n"
        "    return {'cost': found['cost']} | {f'h{n}': h for n, h in enumerate(found['head'])}\n"
    )
    teams = listed, make_team(tmp_path, toml, {"spelt.py": spelt})
    one, other = (MemoryTeam(team).solve(max_calls=60).ending for team in teams)
    assert one.design.cost == other.design.cost
    assert len(listed.path.read_text().splitlines()) <= 12


def test_the_built_in_beam_and_filter_agree_with_their_references():
    beam = MemoryTeam(load_team("beam")).solve(target_cost=23762 * 1.01).ending
    assert 23762 <= beam.design.score <= 23762 * 1.01
    rows = ["OA-slow", "R7500", "R8200", "R8200", "R9100", "C3300J", "C220J", "C1000J", "C1000J"]
    names = ["amp", *(f"{kind}[{n}]" for kind in "rc" for n in range(4))]
    start = (dict(zip(names, rows, strict=True)),)
    judged = MemoryTeam(load_team("filter")).solve(start=start, evaluate=True).ending
    assert (judged.status, judged.design.cost) == ("solved", pytest.approx(0.349))
