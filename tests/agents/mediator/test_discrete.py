"""The search of catalogue teams, in memory, against optima that are found independently."""

import csv
from collections import Counter

import pytest
from catalogue_teams import drone, hoist, payload
from memory_team import MemoryTeam
from msgspec.structs import replace
from shelf_team import SHELF, SHELF_FILES, shelf
from team_files import make_team

from lteam.agents.mediator.search import Search
from lteam.agents.mediator.turns import Turns
from lteam.agents.surrogates.tables.features import Listed
from lteam.deploy.teamfile.team import BUILT_IN, load_team
from lteam.protocol.log.notes import Best, Constraint, Move
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.problems import Options
from lteam.protocol.search.advice import Advice, Rating, Tally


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
    model, own, succeeded = team.models["battery"].call, team.specs["battery"].declaration, []

    def watched(point):
        assert all(own.domains[name].holds(x) for name, x in zip(own.inputs, point, strict=True))
        call = model(point)
        succeeded.extend([point] * call.ok)
        return call

    team.models["battery"].call = watched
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


def test_more_effort_searches_for_longer(tmp_path):
    team = MemoryTeam(payload(tmp_path, parts=3, rows=30)[0])
    quick, normal = (
        team.solve({"allowance": 70}, effort=effort, without=("learning",)).ending
        for effort in ("quick", "normal")
    )
    assert quick.calls < normal.calls
    assert normal.design.score <= quick.design.score


@pytest.mark.parametrize("seed", range(3))
def test_no_cheaper_single_swap_is_left(tmp_path, seed):
    team = MemoryTeam(payload(tmp_path, parts=6, rows=25)[0])
    design = team.solve(seed=seed, effort="quick").ending.design
    spare = design.values["allowance"] - sum(design.values[f"mass{n}"] for n in range(6))
    for n in range(6):
        rows = team.specs[f"part{n}"].catalogs[f"item{n}"]
        own = rows[design.values[f"item{n}"]]
        fitting = (row["price"] for row in rows.values() if row["mass"] <= own["mass"] + spare)
        assert own["price"] <= min(fitting) + 1e-3 * design.score


def test_agents_play_every_role_and_the_manager_rates_their_turns(tmp_path):
    team = MemoryTeam(drone(tmp_path, cells=30)[0])
    notes = team.solve().notes
    played = {note.role for note in notes if isinstance(note, Move) and note.part != "mediator"}
    assert played == {"initiate", "extend", "critique", "revise"}
    assert {note.part for note in notes if isinstance(note, Constraint)} == set(team.specs)
    turns = [note for note in notes if isinstance(note, Tally)]
    assert sum(rating.visits for rating in team.roles.ratings()) == len(turns) > 0


def test_turns_go_to_the_part_that_has_gained_by_them(tmp_path):
    brief = shelf(tmp_path).solve().brief
    ratings = tuple(
        Rating(part, "new", "revise", 1.0, chance, 20.0, 0.0, 200)
        for part, chance in (("board", 0.3), ("bracket", 0.0))
    )

    def leaders(*without):
        problem = replace(brief.problem, options=Options(without=without))
        turns = Turns(Search(replace(brief, problem=problem, advice=Advice(ratings))))
        turns.begin({"board": 1.0, "bracket": 1.0}, patience=100, fresh=0.1, trusted=False)
        taken = Counter()
        while turn := turns.next(found=True):
            turns.report(turn, gain=0.0, calls=20)
            taken[turn.part] += turn.role == "revise"
        return taken

    rated, unrated = leaders(), leaders("roles")
    assert unrated["bracket"] == pytest.approx(unrated["board"], abs=2)
    assert rated["board"] == pytest.approx(unrated["board"], abs=2)
    assert rated["bracket"] < unrated["bracket"] / 5


def test_numbers_with_a_gap_between_them_are_kinds_of_row():
    speeds = [960, 970, 975, 1450, 1455, 1470, 2900, 2920, 2950]
    rows = {f"m{n}": {"rpm": rpm, "price": 100 + n} for n, rpm in enumerate(speeds)}
    [kinds] = Listed(Domain(choices=tuple(rows), catalog=True), rows).kinds.values()
    assert kinds.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_a_signed_column_that_acts_by_its_inverse_is_learned(tmp_path):
    focals = [sign * (20 + 3 * n) for n in range(60) for sign in (1, -1)]
    prices = {focal: 10 + focal * 37 % 53 for focal in focals}
    toml = """
        parameters = { a = { catalog = "lenses.csv" }, b = { catalog = "lenses.csv" } }
        agents.pair = { model = "m.py:pair", limits.power = { min = -0.0101, max = -0.01 } }
    """
    files = {
        "lenses.csv": "id,focal,price\n" + "".join(f"f{f},{f},{p}\n" for f, p in prices.items()),
        "m.py": """
            def pair(a, b):
                return dict(cost=a["price"] + b["price"], power=1 / a["focal"] + 1 / b["focal"])
        """,
    }
    fitting = [(a, b) for a in focals for b in focals if -0.0101 <= 1 / a + 1 / b <= -0.01]
    optimum = min(prices[a] + prices[b] for a, b in fitting)
    team = MemoryTeam(make_team(tmp_path, toml, files))
    assert gap(team.solve(target_cost=optimum, max_calls=300), optimum) == 0
