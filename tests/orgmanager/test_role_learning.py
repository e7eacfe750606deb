"""Credit for roles, the table that comes of it, and the paper's study."""

import msgspec
import pytest
from click.testing import CliRunner
from memory_team import MemoryTeam
from team_files import write_team

from lteam.deploy.api.options import random_orders
from lteam.deploy.cli import main
from lteam.deploy.experiments.roles.trials import VARIANTS, read_study
from lteam.deploy.reports.role_tables import organization
from lteam.deploy.teamfile.team import load_team
from lteam.orgmanager.roles import RoleTable
from lteam.protocol.log.notes import Move
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Ending, Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.search.advice import Advice
from lteam.protocol.search.episodes import Brief, Episode


def episode(notes, parts="ab"):
    declarations = tuple(Declaration(part, part) for part in parts)
    brief = Brief(Problem("1", {}), TeamSpec("t"), declarations, Advice())
    return Episode(brief, notes, Ending("solved"))


def path(design, order, state, score=None, **last):
    """The first part initiates with 10 calls, and the second ends the design with 5."""
    return [
        Move(design, order[0], "initiate", "partial", situation="001", calls=10),
        Move(design, order[1], "extend", state, score=score, situation="001", calls=5, **last),
    ]


def rated(notes):
    table = RoleTable()
    table.learn(episode(notes))
    return {(rating.part, rating.role): rating for rating in table.ratings()}


def test_every_move_on_a_path_is_credited_at_the_papers_rates():
    ratings = rated(path(1, "ab", "accepted", 100) + path(2, "ba", "rejected", exchanged=True))
    figures = {key: (r.utility, r.probability, r.potential, r.cost) for key, r in ratings.items()}
    assert figures == {
        ("a", "initiate"): pytest.approx((5.5, 0.55, 0, 15)),
        ("b", "extend"): pytest.approx((5.5, 0.55, 0, 5)),
        ("b", "initiate"): pytest.approx((5, 0.45, 0.01, 15)),
        ("a", "extend"): pytest.approx((5, 0.45, 0.01, 5)),
    }


@pytest.mark.parametrize("scores", [(100, 110), (1e6, 1.1e6), (-100, -90)])
def test_utility_does_not_depend_on_the_size_of_the_problem(scores):
    ratings = rated(path(1, "ab", "accepted", scores[0]) + path(2, "ba", "accepted", scores[1]))
    assert ratings["a", "initiate"].utility == pytest.approx(5.5)
    assert ratings["b", "initiate"].utility == pytest.approx(5.0)


def test_unfinished_designs_and_revisions_earn_nothing():
    assert not rated([*path(1, "ab", "partial"), Move(2, "a", "revise", "accepted", score=1)])


def test_a_design_that_a_branch_mends_counts_as_a_success():
    mended = Move(2, "b", "extend", "accepted", score=1, parent=1, kept=("a",), situation="001")
    rating = rated([*path(1, "ab", "rejected"), mended])["a", "initiate"]
    assert (rating.probability, rating.visits) == (pytest.approx(0.55), 1)


def test_the_table_survives_a_snapshot_and_forgets_parts_that_left():
    table = RoleTable()
    table.learn(episode(path(1, "ab", "accepted", 1)))
    table = msgspec.msgpack.decode(msgspec.msgpack.encode(table), type=RoleTable)
    table.learn(episode([], parts="ac"))
    assert [(rating.part, rating.visits) for rating in table.ratings()] == [("a", 1)]


# Only the picky part can find its own narrow window, but the hand-coded roles let the other lead.
PICKY = """
    name = "picky"
    requirements.aim = { range = [20, 80], default = 50 }
    parameters.x = { range = [1, 100], integer = true }
    [agents.easy]
    model = "m.py:easy"
    [agents.picky]
    model = "m.py:picky"
    default_roles = ["extend"]
"""
MODELS = {
    "m.py": """
        def easy(x):
            return {"cost": 10}

        def picky(x, aim):
            return {"cost": 10 + abs(x - aim)}
    """
}


@pytest.mark.parametrize("without", [(), ("situations",)])
def test_the_part_with_the_narrow_space_learns_to_initiate(tmp_path, without):
    memory = MemoryTeam(load_team(write_team(tmp_path, PICKY, MODELS)))
    for index, order in enumerate(random_orders(memory.team.team_spec, 25, None, 0)):
        memory.solve(order, index, without=("revision", *without))
    roles, start = organization(memory.roles.ratings()), "any" if without else "001"
    assert (roles["picky"][start], roles["easy"][start]) == ("initiate", "extend")


def test_the_study_runs_on_a_users_own_team(tmp_path):
    files = {**MODELS, "study.toml": 'optima = "best.csv"', "best.csv": "aim,optimum_cost\n30,20"}
    team = write_team(tmp_path, PICKY, files)
    ran = CliRunner().invoke(main, ["experiment", "roles", str(team), "--train=12", "--test=8"])
    assert ran.exit_code == 0, ran.output
    learned = next(line for line in ran.stdout.splitlines() if line.startswith("learned")).split()
    _, solved, _, saving, p, _, _, gap, _ = learned
    assert solved == "8"
    assert 0 <= float(gap.rstrip("%")) < 10
    assert float(saving.rstrip("%")) > 0
    assert float(p) < 0.05


def test_a_broken_study_file_is_named(tmp_path):
    team = write_team(tmp_path, PICKY, {**MODELS, "study.toml": 'optima = "gone.csv"'})
    ran = CliRunner().invoke(main, ["experiment", "roles", str(team)])
    assert ran.exit_code == 2
    assert "study.toml" in ran.stderr


def test_the_steam_condenser_brings_figures_for_every_range_and_variant():
    team = load_team("steam-condenser")
    study, optima = read_study(team)
    assert len(optima) == 40
    assert {name: set(figures) for name, figures in study.paper.items()} == {
        name: set(VARIANTS) for name in team.team_spec.ranges
    }
