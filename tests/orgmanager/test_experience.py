"""Learning where to start and who should lead, in memory."""

import msgspec
import pytest
from catalogue_teams import payload
from memory_team import MemoryTeam
from msgspec.structs import replace
from shelf_team import SHELF, SHELF_FILES, shelf
from team_files import make_team

from lteam.orgmanager.experience import CAPACITY, Experience
from lteam.protocol.problem.problems import Problem


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    team = MemoryTeam(payload(tmp_path_factory.mktemp("payload"), parts=5, rows=40)[0])
    for index, allowance in enumerate((100, 104, 116, 120)):
        team.solve({"allowance": allowance}, index)
    return team


def test_a_trained_team_does_as_well_in_fewer_calls(trained):
    warm, cold = (
        trained.solve(without=("learning", *without)).ending for without in ((), ("experience",))
    )
    assert warm.design.score <= 1.01 * cold.design.score
    assert warm.calls < cold.calls


def test_starts_are_doubted_more_the_further_the_requirements_are(trained):
    near, far = (
        trained.experience.starts(trained.team.team_spec, Problem("1", {"allowance": allowance}))
        for allowance in (110, 8000)
    )
    assert near.doubt < 0.1
    assert far.doubt == 1


def test_experience_survives_a_snapshot(trained):
    saved = msgspec.msgpack.encode(trained.experience)
    assert msgspec.msgpack.decode(saved, type=Experience) == trained.experience


@pytest.mark.parametrize(
    ("toml", "files", "cost"),
    [
        (SHELF, {"boards.csv": "id,stiffness,mass,price\nash,55,3,9\nsteel,100,9,30\n"}, 17),
        (SHELF, {"boards.csv": SHELF_FILES["boards.csv"].replace("oak,60", "oak,40")}, 38),
        (SHELF.replace('["wire", "cast"]', '["cast"]'), {}, 20),
        (
            SHELF.replace(
                'bracket = { choices = ["wire", "cast"] }', "hooks = { choices = [1, 2] }"
            ),
            {
                "models.py": SHELF_FILES["models.py"].split("def bracket")[0]
                + "def bracket(hooks, mass): return dict(cost=hooks, use=mass / hooks / 3)"
            },
            14,
        ),
    ],
    ids=["row gone", "row edited", "choices narrowed", "parameter replaced"],
)
def test_an_edited_team_never_gets_a_stale_answer(tmp_path, toml, files, cost):
    old = shelf(tmp_path / "old")
    assert old.solve().ending.design.cost == 20
    new = MemoryTeam(make_team(tmp_path / "new", toml, SHELF_FILES | files))
    new.experience = old.experience
    episode = new.solve()
    assert episode.brief.advice.hints.starts
    assert episode.brief.advice.hints.edition != episode.brief.edition
    assert episode.ending.design.cost == cost


def test_a_search_that_was_cut_short_proposes_but_is_not_trusted(tmp_path):
    team = shelf(tmp_path)
    team.solve(target_cost=100)
    hints = team.solve().brief.advice.hints
    assert hints.starts
    assert hints.doubt == 1
    assert team.solve().brief.advice.hints.doubt == 0


def test_each_parameter_starts_from_the_problems_nearest_in_what_matters_to_it(tmp_path):
    toml = SHELF.replace("[parameters]", "span = { range = [1, 500], default = 5 }\n[parameters]")
    episode, experience = shelf(tmp_path, toml).solve(), Experience()
    for n in range(60):
        load, span = 8 * n + 1.0, 8 * (n * 37 % 60) + 1.0
        values = {"board": f"board {load // 50}", "bracket": f"bracket {span // 50}"}
        brief = replace(episode.brief, problem=Problem("1", {"load": load, "span": span}))
        ending = replace(episode.ending, design=replace(episode.ending.design, values=values))
        experience.learn(replace(episode, brief=brief, ending=ending))
    hints = experience.starts(episode.brief.team_spec, Problem("1", {"load": 125.0, "span": 375.0}))
    assert hints.starts[0] == {"board": "board 2.0", "bracket": "bracket 7.0"}


def test_experience_is_bounded(tmp_path):
    episode, experience = shelf(tmp_path).solve(), Experience()
    for n in range(CAPACITY + 50):
        problem = Problem("1", {"load": 1.0 + n})
        experience.learn(replace(episode, brief=replace(episode.brief, problem=problem)))
    assert len(experience.precedents) == CAPACITY
