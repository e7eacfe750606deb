"""The search by local models, on the published problems and on small teams for one promise."""

import json
from pathlib import Path

import memory_team
import numpy as np
import pytest
from memory_team import MemoryTeam
from team_files import make_team

from lteam.agents.mediator.continuous.polish import descend
from lteam.agents.mediator.lockstep import Lockstep, Trial
from lteam.agents.qp import solve_qp
from lteam.deploy import load_team
from lteam.protocol.log.notes import Best, Concession, Move
from lteam.protocol.problem.declarations import Call
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.quadratic import FitModels
from lteam.protocol.wire.codec import encode

TEAMS = Path(__file__).parents[3] / "benchmarks" / "teams"
KNOWN = json.loads((TEAMS / "optima.json").read_text())
PUBLISHED = [name for name, known in KNOWN.items() if "reference" in known]


def published(name):
    return MemoryTeam(load_team(TEAMS / name / "team.toml"))


def small(folder, toml, models):
    return MemoryTeam(make_team(folder, 'name = "small"\n' + toml, {"m.py": models}))


def recorded(team):
    """Every call that the team's models go on to make, by part."""
    calls = {part: [] for part in team.models}

    def recording(part, model):
        return lambda point: calls[part].append(model(point)) or calls[part][-1]

    team.wrap(recording)
    return calls


@pytest.mark.parametrize("name", KNOWN)
def test_benchmark_team_accepts_its_known_optimum_at_its_cost(name):
    team = published(name)
    team_spec, declarations = (
        team.team.team_spec,
        [spec.declaration for spec in team.specs.values()],
    )
    wiring, score = Wiring(team_spec, declarations), 0.0
    values = {n: domain.default for n, domain in team_spec.requirements.items()}
    values |= KNOWN[name]["design"]
    for part, own in wiring.parts.items():
        call = team.models[part](own.point(values))
        for output, value in zip(own.outputs, call.outputs, strict=True):
            assert value == pytest.approx(values.setdefault(output, value), rel=1e-6, abs=1e-9)
        for limit, gauge in zip(own.limits, own.gauges(call), strict=True):
            assert limit.margin(*gauge) > -1e-6, limit.name
        score += wiring.score(part, call)
    assert score == pytest.approx(KNOWN[name]["optimum"], rel=1e-4)


@pytest.mark.parametrize("name", [name for name in PUBLISHED if name != "two_loop_network"])
def test_published_problem_takes_fewer_calls_than_the_best_peer(name):
    optimum, team = KNOWN[name]["optimum"], published(name)
    options = {"target_cost": optimum + 0.01 * abs(optimum), "without": ("learning",)}
    endings = [team.solve(seed=seed, **options).ending for seed in range(3)]
    assert all(ending.design.score <= options["target_cost"] for ending in endings)
    assert all(ending.status == "solved" for ending in endings)
    assert sorted(ending.calls for ending in endings)[1] <= KNOWN[name]["reference"]["calls"]


def test_wholly_discrete_team_is_only_called_with_sizes_that_exist():
    team = published("two_loop_network")
    calls = recorded(team)
    ending = team.solve(max_calls=150).ending
    assert all(call.ok for call in calls["grid"] + calls["trunk"])
    assert ending.status == "solved" and ending.design.cost < 1.2 * 419_000


def test_search_stops_by_itself_at_the_optimum_and_repeats_no_call():
    team = published("batch_plant")
    calls = recorded(team)
    ending = team.solve().ending
    assert ending.design.cost == pytest.approx(KNOWN["batch_plant"]["optimum"], rel=1e-4)
    assert ending.calls < 500
    domains = team.team.team_spec.parameters
    for part, made in calls.items():
        assert len({call.point for call in made}) == len(made)
        for call in made:
            named = zip(team.specs[part].declaration.inputs, call.point, strict=True)
            assert all(domains[name].holds(value) for name, value in named)


def test_seed_decides_the_path_and_a_target_only_cuts_it_short():
    def path(**options):
        team = published("sellar")
        calls = recorded(team)
        team.solve(**options)
        return calls["discipline1"]

    whole, cut = path(seed=1), path(seed=1, target_cost=3.3)
    assert len(cut) < len(whole) and whole[: len(cut)] == cut
    assert path(seed=2, max_calls=4)[0] != whole[0]


def test_story_leads_from_a_first_design_to_the_best():
    notes = published("heat_exchangers").solve(max_calls=100).notes
    number = [note for note in notes if isinstance(note, Best)][-1]
    moves = [note for note in notes if isinstance(note, Move)]
    story = [move for move in moves if move.design == number.number]
    while story[0].parent:
        story[:0] = [move for move in moves if move.design == story[0].parent]
    assert story[0].role == "initiate"
    assert {move.role for move in story if move.part == "mediator"} == {"revise"}
    assert {move.role for move in story} == {"initiate", "extend", "critique", "revise"}
    assert {n: v for move in story for n, v in move.values.items()} == number.design.values


def test_experience_of_like_problems_saves_calls(tmp_path):
    team = small(tmp_path, SOFT, "def a(x, y, need): return dict(cost=x * x + 2**y, total=x + y)")
    calls = [team.solve({"need": 8 + n / 100}, n).ending.calls for n in range(5)]
    assert calls[-1] < calls[0] / 2


def test_equality_is_met_between_parameters_of_very_different_sizes(tmp_path):
    toml = """
        parameters.thin = { range = [1e-9, 1] }
        parameters.wide = { range = [0, 1e9] }
        agents.a = { model = "m.py:a", limits.gap = { equal = 0 } }
    """
    models = "def a(thin, wide): return dict(cost=1e6 * thin + wide / 1e4, gap=thin * wide - 4)"
    ending = small(tmp_path, toml, models).solve().ending
    assert ending.status == "solved" and ending.design.cost == pytest.approx(40, rel=1e-3)


@pytest.mark.parametrize("refusal", ["raise ValueError", "return dict(cost=1e300)"])
def test_optimum_is_found_on_the_edge_of_a_failing_region(tmp_path, refusal):
    toml = """
        parameters = { x = { range = [-3, 3] }, y = { range = [-3, 3] } }
        agents.a.model = "m.py:a"
    """
    models = f"def a(x, y):\n if x + y < 1.5: {refusal}\n return dict(cost=x * x + 2 * y * y)"
    assert small(tmp_path, toml, models).solve().ending.design.cost == pytest.approx(1.5, rel=0.01)


def test_output_with_no_range_is_never_made_up(tmp_path):
    toml = """
        maximize = "profit"
        parameters.x = { range = [1, 9] }
        agents.a = { model = "m.py:a", outputs = ["mass"], cost = 0 }
        agents.b = { model = "m.py:b", outputs = ["profit"], cost = 0 }
    """
    models = (
        "def a(x): return dict(mass=x * x)\ndef b(mass): return dict(profit=mass * (18 - mass))"
    )
    team = small(tmp_path, toml, models)
    calls = recorded(team)
    assert team.solve().ending.design.values["x"] == pytest.approx(3, rel=0.01)
    assert {call.point for call in calls["b"]} <= {call.outputs for call in calls["a"]}


def test_descent_holds_the_choices_of_its_design_and_gives_up_behind_a_rival(tmp_path, monkeypatch):
    toml = """
        parameters = { x = { range = [0, 9] }, kind = { choices = ["a", "b"] } }
        agents.a.model = "m.py:a"
    """
    models = "def a(x, kind): return dict(cost=(1 + (x - 2) ** 2) if kind == 'a' else 5 + 2**x - x)"
    found = []

    def path(lockstep, kind, **terms):
        design = yield Trial({"x": 7.0, "kind": kind})
        found.append((yield from descend(lockstep, design, {}, **terms)))

    def solve(search):
        lockstep = Lockstep(search)
        yield from lockstep.run([path(lockstep, "a")])
        yield from lockstep.run([path(lockstep, "b", rival=found[0].score)])
        yield from lockstep.run([path(lockstep, "b")])
        return "done"

    monkeypatch.setattr(memory_team, "solve", solve)
    small(tmp_path, toml, models).solve()
    assert [design.values["kind"] for design in found] == ["a", "b", "b"]
    assert found[0].score == pytest.approx(1, rel=1e-3)
    assert found[2].score == pytest.approx(5.91393, rel=1e-3) and found[2].score < found[1].score


def test_agent_is_asked_only_in_its_own_names_and_never_twice_for_one_model(monkeypatch):
    team, asked, perform = published("alkylation"), [], memory_team.perform

    def recording(history, request, seed):
        if isinstance(request.task, FitModels):
            own, fits = history.declaration, request.task.fits
            asked.extend((own.part, len(history.calls), fit) for fit in fits)
            others = team.team.team_spec.parameters.keys() - {*own.inputs, *own.outputs}
            assert not any(encode(name) in encode(request.task.scoring) for name in others)
        return perform(history, request, seed)

    monkeypatch.setattr(memory_team, "perform", recording)
    team.solve(max_calls=150)
    assert len(set(asked)) == len(asked) > 10


def one_agent(folder, ranges, body, limits=""):
    toml = "".join(f"parameters.{name} = {{ range = {ends} }}\n" for name, ends in ranges.items())
    toml += f'[agents.a]\nmodel = "m.py:a"\n{limits}'
    return small(folder, toml, f"from math import *\ndef a({', '.join(ranges)}): return {body}")


@pytest.mark.parametrize("ends", [[0, 10], [1e-9, 10], [0, 1e6], [1e-9, 1e9]])
@pytest.mark.parametrize(
    ("names", "body", "optimum"),
    [
        ("xy", "dict(cost=x * x + 2 * y * y + 1 + 3 * x, m=x * y - 5)", 22.626),
        ("uvwxyz", "dict(cost=u + v + w + x + y + z, m=u * v * w * x * y * z - 1)", 6),
        ("xy", "dict(cost=3 + x * log(x) + y * log(y), m=x + y - 1)", 3 - np.log(2)),
    ],
)
def test_generous_range_or_tiny_lower_end_gives_the_same_optimum(
    tmp_path, ends, names, body, optimum
):
    team = one_agent(tmp_path, dict.fromkeys(names, ends), body, "limits.m = { min = 0 }")
    ending = team.solve(target_cost=1.002 * optimum, max_calls=300).ending
    assert ending.status == "solved" and ending.design.cost <= 1.002 * optimum


@pytest.mark.parametrize("ends", [[-1e9, 1e9], [0, 1e9]])
def test_optimum_is_found_in_a_billionth_of_its_range(tmp_path, ends):
    ending = one_agent(tmp_path, {"x": ends}, "dict(cost=1 + (x - 3) ** 2)").solve().ending
    assert ending.design.cost == pytest.approx(1, rel=1e-4) and ending.calls < 200


def printed(team, digits):
    def short(numbers):
        return tuple(float(f"{number:.{digits}g}") for number in numbers)

    def printing(part, model):
        def call(point):
            got = model(point)
            return Call(point, *short([got.cost]), short(got.outputs), short(got.readings))

        return call

    team.wrap(printing)
    return team


@pytest.mark.parametrize("digits", [3, 4])
def test_results_printed_to_few_digits_cost_few_more_calls(tmp_path, digits):
    heights = {f"h{n}": [0.01, 10] for n in range(10)}
    terms = (f"{40 * ((10 - n) ** 3 - (9 - n) ** 3) / 1000} / h{n} ** 3" for n in range(10))
    body = f"dict(cost={' + '.join(terms)}, volume=({' + '.join(heights)}) / 100)"
    team = printed(one_agent(tmp_path, heights, body, "limits.volume = { max = 0.01 }"), digits)
    ending = team.solve(target_cost=1.01 * 24_313, max_calls=150).ending
    assert ending.status == "solved" and ending.design.cost <= 1.01 * 24_313


@pytest.mark.parametrize("digits", [3, 4])
def test_loop_closes_on_rounded_results(digits):
    ending = printed(published("sellar"), digits).solve(target_cost=3.21, max_calls=400).ending
    assert ending.status == "solved" and ending.design.cost <= 3.21


def test_many_values_in_one_agent_reach_their_optimum_in_few_rounds_of_probes(tmp_path):
    ranges = {f"x{n}": [0.01, 10] for n in range(60)}
    cost = " + ".join(f"{n + 1} / x{n}" for n in range(60))
    body = f"dict(cost={cost}, total={' + '.join(ranges)})"
    ending = one_agent(tmp_path, ranges, body, "limits.total = { max = 60 }").solve().ending
    optimum = np.sqrt(np.arange(1, 61)).sum() ** 2 / 60
    assert ending.design.cost == pytest.approx(optimum, rel=5e-3) and ending.calls < 30 * 60


def test_defaults_are_the_first_design_tried_even_after_experience(tmp_path):
    toml = """
        requirements.rate = { range = [1, 2], default = 1 }
        parameters = { x = { range = [1, 9], default = 7 }, y = { range = [1, 9], default = 2 } }
        agents.a.model = "m.py:a"
    """
    team = small(tmp_path, toml, "def a(x, y, rate): return dict(cost=rate * (x + y))")
    for rate in (1, 2):
        calls = recorded(team)
        assert team.solve({"rate": rate}).ending.design.cost == pytest.approx(2 * rate)
        assert calls["a"][0].point == (7, 2, rate)


def test_probe_that_is_acceptable_and_better_is_the_best_design(tmp_path):
    team = one_agent(tmp_path, {name: [1, 9] for name in "xyz"}, "dict(cost=99 - x - 2 * y - z)")
    calls = recorded(team)
    ending = team.solve(max_calls=4).ending
    assert ending.design.cost == min(call.cost for call in calls["a"]) < calls["a"][0].cost


SOFT = """
    requirements.need = { range = [1, 99], default = 10 }
    parameters = { x = { range = [1, 20] }, y = { range = [1, 20] } }
    [agents.a]
    model = "m.py:a"
    limits.total = { min = "need" }
    limits.x = { max = 5, relax = [6, 9] }
    limits.y = { max = 5, relax = [7, 8] }
"""
SOFT_MODELS = "def a(x, y, need): return dict(cost=x + 3 * y, total=x + y)"


@pytest.mark.parametrize(
    ("need", "conceded", "cost"),
    [(10.5, {"x": 6}, 19.5), (11.5, {"y": 7}, 24.5), (12.5, {"x": 9}, 19.5)],
)
def test_fewest_concessions_come_before_cost(tmp_path, need, conceded, cost):
    episode = small(tmp_path, SOFT, SOFT_MODELS).solve({"need": need})
    assert {n.limit: n.bound for n in episode.notes if isinstance(n, Concession)} == conceded
    assert episode.ending.design.cost == pytest.approx(cost, rel=1e-3)


def test_impossible_order_ends_soon_with_the_nearest_design(tmp_path):
    ending = small(tmp_path, SOFT, SOFT_MODELS).solve({"need": 80}).ending
    assert ending.status == "not_found" and ending.design and ending.calls < 300


@pytest.mark.parametrize(
    ("parameter", "model", "status"),
    [
        ("{ range = [0, 1] }", "raise ValueError", "not_found"),
        ("{ range = [0, 1] }", "return dict(cost=0)", "solved"),
        ("{ choices = [2] }", "return dict(cost=x)", "solved"),
        ("{ range = [-1000000000, 1000000000], integer = true }", "return dict(cost=x)", "solved"),
    ],
)
def test_degenerate_team_ends_soon(tmp_path, parameter, model, status):
    toml = f'parameters.x = {parameter}\nagents.a.model = "m.py:a"'
    ending = small(tmp_path, toml, f"def a(x): {model}").solve().ending
    assert ending.status == status and ending.calls < 1000


@pytest.mark.parametrize("count", [7, 300])
@pytest.mark.parametrize("seed", range(10))
def test_quadratic_programme_meets_its_optimality_conditions(seed, count):
    rng = np.random.default_rng(seed)
    root, rows = rng.normal(size=(5, 5)), rng.normal(size=(count, 5))
    hessian, gradient, levels = root @ root.T, rng.normal(size=5), rng.normal(size=count)
    levels[1:3] = 1e15, -1e15  # rows that are out of reach must not upset the rest
    over, under = np.r_[50.0, np.zeros(count - 1)], np.full(count, 50.0)
    step, pull = solve_qp(
        hessian, gradient, rows, levels, over > 0, under, (-np.ones(5), np.ones(5))
    )
    tilt = hessian @ step + gradient - pull @ rows
    assert np.clip(step - tilt, -1, 1) == pytest.approx(step, abs=1e-4)
    assert np.clip(pull - (levels + rows @ step), -over, under) == pytest.approx(pull, abs=1e-4)
