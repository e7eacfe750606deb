"""`--top`, `--prices` and `lteam front`: through the board, its log, the commands and Python."""

import csv

import pytest
from commands import json_lines, lteam
from pytest import approx
from simulation import FAULTY, Simulation
from small_teams import frame
from team_files import make_team, refusal
from trade_teams import every_hoist, hoist, panel

from lteam.deploy import Cluster, load_team
from lteam.deploy.replay.check import discrepancies
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Run

CHEAPEST = [cost for cost, *_ in every_hoist()]


def problems_of(team, folder, **options):
    return Cluster(team, folder / "unused").problems([{}], **options)


def costs(result):
    return [one.cost for one in (result, *result.alternatives)]


def checked(simulation):
    return not list(discrepancies(Reader(simulation.workspace.log)))


def test_crashes_and_a_resume_end_with_the_shortlist_of_an_unbroken_run(tmp_path):
    team = load_team(hoist(tmp_path / "team"))
    run = Run("run", problems_of(team, tmp_path, top=3, effort="quick"))
    first = Simulation(team, tmp_path / "work", 1, FAULTY)
    with first.running():
        first.begin(run)

        def listed():
            slot = first.server and first.server.board.state.slots.get(1)
            return slot and slot.problem and slot.problem.incumbent.shortlist.top

        first.until(listed)
    second = Simulation(team, tmp_path / "work")
    second.now = first.now + 100
    [result] = second.resume(run)
    assert costs(result) == approx(CHEAPEST[:3])
    assert checked(second)


def test_a_runner_up_from_earlier_calls_is_shown_only_if_live_calls_confirm_it(
    tmp_path, monkeypatch
):
    team = load_team(hoist(tmp_path / "team"))
    problems = problems_of(team, tmp_path, top=2, differ_in="rope", effort="quick")
    first = Simulation(team, tmp_path / "work")
    [before] = first.run(problems)
    assert [one.design["rope"] for one in (before, *before.alternatives)] == [6, 7]

    monkeypatch.setenv("HOIST_WEAR", "2")  # which no key of a model sees
    second = Simulation(team, tmp_path / "work")
    second.now = first.now + 100
    [after] = second.run(problems)
    assert [one.design["rope"] for one in (after, *after.alternatives)] == [6, 8]
    assert "disagreed" in after.warning
    assert checked(second)


def test_the_commands_print_write_and_replay_their_shortlists(tmp_path):
    team, every = hoist(tmp_path), every_hoist(107)
    cheapest = [cost for cost, *_ in every[:3]]
    words = ["--set", "load=107", "--effort", "quick", "--json", "--out"]
    done = lteam("run", team, "--top", 3, "--prices", *words, "top.csv", cwd=tmp_path)
    [line] = json_lines(done.stdout)
    assert [line["cost"], *(one["cost"] for one in line["alternatives"])] == approx(cheapest)
    assert line["alternatives"][0]["design"] == every[1][2]
    assert "torque" in line["alternatives"][0]["outputs"]
    rows = list(csv.DictReader((tmp_path / "top.csv").read_text().splitlines()))
    assert [row["rank"] for row in rows] == ["1", "2", "3"]
    assert line["prices"]
    assert {name: float(rows[0][f"price of {name}"]) for name in line["prices"]} == line["prices"]

    asked = ["--maximize", "efficiency", "--points", 3, "--start", "top.csv"]
    points = json_lines(lteam("front", team, *asked, *words, "front.csv", cwd=tmp_path).stdout)
    assert [point["point"] for point in points] == [1, 2, 3]
    efficiency = {tuple(choices.values()): value for _, value, choices in every}
    expected = [
        efficiency[tuple(map(it["design"].get, ("motor", "ratio", "rope")))] for it in points
    ]
    assert [point["outputs"]["efficiency"] for point in points] == sorted(set(expected))
    rows = list(csv.DictReader((tmp_path / "front.csv").read_text().splitlines()))
    assert [float(row["efficiency"]) for row in rows] == expected

    assert json_lines(lteam("replay", "--json", "--check", cwd=tmp_path).stdout) == [line, *points]


def test_python_gives_a_result_for_each_point(tmp_path):
    limits = 'limits.stiffness = { min = "need", max = 64 }'
    with Cluster(load_team(panel(tmp_path, limits)), tmp_path / "work") as cluster:
        points = cluster.front(need=9, maximize="stiffness", points=3)
    assert [it.cost for it in points] == approx([4 * it.traded**0.5 for it in points], rel=0.01)
    assert [row["point"] for row in points.records()] == [1, 2, 3]
    assert points[0].traded >= 9


@pytest.mark.parametrize(
    ("write", "options", "said"),
    [
        (panel, {"top": 2}, "needs a discrete choice"),
        (hoist, {"top": 101}, "from 1 to 100"),
        (hoist, {"differ_in": "rope"}, "give that too"),
        (hoist, {"top": 2, "differ_in": ["moter"]}, "motor"),
        (hoist, {"top": 2, "differ_in": "rope", "fix": {"rope": 6}}, "it is fixed"),
        (hoist, {"prices": "yes"}, "True or False"),
        (hoist, {"prices": True, "without": "revision"}, "negotiation"),
    ],
)
def test_a_shortlist_that_cannot_be_made_is_refused_at_once(tmp_path, write, options, said):
    assert said in refusal(problems_of, load_team(write(tmp_path)), tmp_path, **options)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({}, "Give one of"),
        ({"minimize": "cost"}, "the team's objective"),
        ({"maximize": "eficiency"}, "efficiency"),
        ({"maximize": "rope", "fix": {"rope": 6}}, "is fixed"),
        ({"maximize": "motor"}, "no such output"),
        ({"maximize": "efficiency", "points": 0}, "from 1 to 100"),
    ],
)
def test_a_front_that_cannot_be_made_is_refused_at_once(tmp_path, asked, said):
    assert said in refusal(Cluster(load_team(hoist(tmp_path)), tmp_path / "work").front, **asked)


def test_runners_up_may_differ_in_one_catalogue_alone(tmp_path):
    """The rule against the best design then takes its row out of the catalogue."""
    with Cluster(load_team(frame(tmp_path)), tmp_path / "work", effort="quick") as cluster:
        for asked in ({"differ_in": "column"}, {"fix": {"depth": 3, "finish": "bare"}}):
            result = cluster.solve(top=3, **asked)
            columns = [one.design["column"] for one in (result, *result.alternatives)]
            assert columns == ["plain-oak", "stout-iron"]


def test_numbers_among_words_can_be_excluded_and_listed(tmp_path):
    toml = """
        parameters.coat = { choices = ["none", 2, 3.5] }
        parameters.size = { choices = [1, 2] }
        agents.a.model = "m.py:a"
    """
    model = "def a(coat, size): return {'cost': 10 * size + (9 if coat == 'none' else coat)}"
    with Cluster(make_team(tmp_path, toml, {"m.py": model}), tmp_path / "work") as cluster:
        assert cluster.solve(exclude={"coat": [2]}).cost == 13.5
        assert [one.cost for one in cluster.solve(top=4).alternatives] == [13.5, 19, 22]
