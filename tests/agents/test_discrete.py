"""The search of catalogue teams, in memory, against optima that are found independently."""

import csv

import pytest
from catalogue_teams import drone, hoist, payload
from memory import MemoryTeam
from shelf_team import SHELF, SHELF_FILES, shelf
from team_files import make_team

from lteam.deploy.teamfile.team import BUILT_IN, load_team
from lteam.protocol.log.notes import Best, Move
from lteam.protocol.search.advice import Tally


def gap(episode, optimum):
    assert episode.ending.status == "solved"
    return (episode.ending.design.score - optimum) / abs(optimum)


@pytest.mark.parametrize("family", [payload, drone, hoist])
def test_catalogue_teams_end_at_their_optimum(tmp_path, family):
    team, optimum = family(tmp_path)
    assert -1e-5 <= gap(MemoryTeam(team).solve(), optimum) <= 0.01


def test_a_row_that_holds_only_in_a_narrow_window_is_found(tmp_path):
    toml = """
        [parameters]
        flow = { range = [10, 1000] }
        pump = { catalog = "pumps.csv" }
        [agents.pump]
        model = "m.py:pump"
        limits.load = { max = 1 }
        [agents.cooler]
        model = "m.py:cooler"
        limits.duty = { min = 1 }
    """
    files = {
        "pumps.csv": "id,most,price\nsmall,200,50\nsnug,314.16,100\nlarge,700,110\n",
        "m.py": """
            def pump(flow, pump): return dict(cost=pump["price"], load=flow / pump["most"])
            def cooler(flow): return dict(cost=100, duty=(flow / 314.159) ** 0.8)
        """,
    }
    team = MemoryTeam(make_team(tmp_path, toml, files))
    for seed in range(3):
        assert team.solve(seed=seed, without=("learning",)).ending.design.values["pump"] == "snug"


def test_the_condenser_comes_within_two_percent_in_a_few_thousand_calls():
    with (BUILT_IN / "steam-condenser" / "steam-optima.csv").open() as file:
        row = list(csv.DictReader(file))[7]
    team, optimum = load_team("steam-condenser"), float(row["optimum_cost"])
    order = {name: float(row[name]) for name in team.team_spec.requirements}
    options = {"max_calls": 2500, "target_cost": 1.02 * optimum, "without": ("relaxation",)}
    assert -1e-5 <= gap(MemoryTeam(team).solve(order, **options), optimum) <= 0.02


def test_models_are_called_only_within_their_domains_and_never_twice(tmp_path):
    team = MemoryTeam(drone(tmp_path, cells=30)[0])
    model, own, succeeded = team.models["battery"], team.specs["battery"].declaration, []

    def watched(point):
        assert all(own.domains[name].holds(x) for name, x in zip(own.inputs, point, strict=True))
        call = model(point)
        succeeded.extend([point] * call.ok)
        return call

    team.models["battery"] = watched
    team.solve()
    assert len(set(succeeded)) == len(succeeded) > 20


@pytest.mark.parametrize("budget", [3, 20, 90])
def test_any_budget_that_covers_one_design_is_kept_and_gives_one(tmp_path, budget):
    ending = MemoryTeam(drone(tmp_path, cells=30)[0]).solve(max_calls=budget).ending
    assert ending.calls <= budget
    assert ending.design is not None


def test_a_target_stops_the_search_without_steering_it(tmp_path):
    team = MemoryTeam(payload(tmp_path, parts=4)[0])
    bests = [note for note in team.solve(without=("learning",)).notes if isinstance(note, Best)]
    stopped = team.solve(target_cost=bests[-1].design.score, without=("learning",))
    assert [note for note in stopped.notes if isinstance(note, Best)] == bests
    assert "target" in stopped.ending.reason


@pytest.mark.parametrize(
    ("load", "board", "steps"),
    [(40, "oak", 0), (70, "steel", 0), (120, "steel", 1), (180, "steel", 3)],
)
def test_limits_give_way_no_further_than_they_must(tmp_path, load, board, steps):
    design = shelf(tmp_path).solve({"load": load}).ending.design
    assert (design.acceptable, design.values["board"], design.steps) == (True, board, steps)


def test_an_impossible_problem_ends_with_the_nearest_design(tmp_path):
    ending = shelf(tmp_path).solve({"load": 400}).ending
    assert ending.status == "not_found"
    assert (ending.design.values["board"], ending.design.values["bracket"]) == ("steel", "cast")


def test_a_model_that_always_fails_ends_the_search_with_no_design(tmp_path):
    files = SHELF_FILES | {"boards.csv": "id,stiffness,mass,price\npine,0,2,5\noak,0,4,12\n"}
    ending = MemoryTeam(make_team(tmp_path, SHELF, files)).solve().ending
    assert (ending.status, ending.design) == ("not_found", None)


def test_odd_domains_and_a_huge_grid_are_searched_like_any_other(tmp_path):
    toml = """
        [parameters]
        lone = { choices = ["only"] }
        flag = { choices = [true, false] }
        name = { catalog = "names.csv" }
        count = { range = [-1000000, 1000000], integer = true }
        [agents.odd]
        model = "models.py:odd"
        outputs = ["zero"]
        limits.count = { min = -5000 }
        [agents.fixed]
        model = "models.py:fixed"
    """
    files = {
        "names.csv": "id,colour\nab,red\nabc,green\na,blue\n",
        "models.py": """
            def odd(lone, flag, name, count):
                return dict(cost=count + 2000 * flag + 1000 * len(name["colour"]), zero=0)

            def fixed(zero):
                return dict(cost=10000)
        """,
    }
    assert 0 <= gap(MemoryTeam(make_team(tmp_path, toml, files)).solve(), 8000) <= 0.01


def test_only_parts_with_the_revise_role_lead(tmp_path):
    team = shelf(tmp_path, SHELF + '    roles = ["extend"]\n')
    leaders = {note.part for note in team.solve().notes if isinstance(note, Tally)}
    assert "board" in leaders
    assert "bracket" not in leaders


def test_the_best_design_can_be_traced_back_through_its_revisions(tmp_path):
    notes = MemoryTeam(payload(tmp_path, parts=5)[0]).solve().notes
    best = [note for note in notes if isinstance(note, Best)][-1]
    moves = [note for note in notes if isinstance(note, Move)]
    story = [move for move in moves if move.design == best.number]
    while story[0].parent:
        story[:0] = [move for move in moves if move.design == story[0].parent]
    told = {name: value for move in story for name, value in move.values.items()}
    assert told | {"allowance": 110} == best.design.values
