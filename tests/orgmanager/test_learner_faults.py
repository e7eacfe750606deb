"""No input, and no fault or change in a learner, makes a workspace unusable."""

import math
from unittest import mock

import msgspec
import pytest
from msgspec.structs import replace
from scenarios import knowledge, some_problems
from simulation import Simulation
from small_teams import errands, frame

from lteam.agents.mediator import mediator
from lteam.deploy import load_team, read_results
from lteam.deploy.replay.check import discrepancies
from lteam.deploy.reports.result.explanation import explanation
from lteam.orgmanager import snapshots
from lteam.orgmanager.experience import Experience, Precedent
from lteam.orgmanager.guidance.from_log import Guidance
from lteam.orgmanager.learning import Learning
from lteam.orgmanager.roles import RoleTable
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Entry, Restarted, Seeded
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.problems import Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.search.versions import LEARNER

EXTREMES = [5e-324, 1e-300, 1.0, math.nextafter(1e300, 0), 1e300, 1.7e308, 0.0, -1.7e308]


def solve(folder, write, count=3):
    team = load_team(write(folder / "team"))
    simulation = Simulation(team, folder / "work")
    results = simulation.run(some_problems(team, count, target_cost=28))
    assert all(result.solved for result in results)
    return simulation.workspace


@pytest.mark.parametrize("domain", [Domain(1, 20), Domain(-1, 1), Domain(1e300, 1e300)], ids=str)
def test_extreme_requirements_give_sound_hints(domain):
    team_spec = TeamSpec("t", requirements={"load": domain})
    for old in EXTREMES:
        experience = Experience([Precedent({"load": old}, {"x": 1.0}, 0)] * 3)
        for new in EXTREMES:
            hints = experience.starts(team_spec, Problem("1", {"load": new}))
            assert 0 <= hints.doubt <= 1
            assert hints.starts[0] == {"x": 1.0}


@pytest.mark.parametrize(
    ("write", "learner", "method"),
    [
        (frame, Experience, "learn"),
        (frame, Experience, "hints"),
        (frame, RoleTable, "learn"),
        (errands, Guidance, "meet"),
        (errands, Guidance, "observe"),
        (errands, Guidance, "rank"),
        (errands, Guidance, "end"),
    ],
)
def test_a_learner_that_raises_costs_its_lessons_and_no_problem(
    tmp_path, caplog, write, learner, method
):
    with mock.patch.object(learner, method, side_effect=ZeroDivisionError):
        workspace = solve(tmp_path, write)
        assert not snapshots.learned(workspace).state.studies
    assert "The manager could not" in caplog.text


def test_advice_that_breaks_the_search_is_set_aside_with_a_warning(tmp_path):
    search = mediator.solve

    def fragile(view):
        if view.advice.hints.starts:
            raise OverflowError
        return search(view)

    with mock.patch.object(mediator, "solve", fragile):
        workspace = solve(tmp_path, frame)
    records = [entry.record for entry in Reader(workspace.log)]
    assert [one.problem for one in records if isinstance(one, Restarted)] == [2, 3]
    sound, broken, _ = read_results(workspace.path)
    assert "warning" not in sound.to_dict()
    assert "the search broke in 'mediator': OverflowError()" in broken.to_dict()["warning"]
    assert f"Warning: {broken.warning}." in explanation(broken)


def test_a_newer_learner_learns_again_and_does_not_blame_the_log(tmp_path, monkeypatch):
    workspace = solve(tmp_path, frame)
    known = knowledge(workspace)
    snapshots.save(snapshots.caught_up(workspace), workspace)
    assert snapshots.load(workspace).state.seq

    hints = Experience.hints
    monkeypatch.setattr(Experience, "hints", lambda *given: replace(hints(*given), doubt=0.5))
    assert list(discrepancies(Reader(workspace.log)))
    for module in ("orgmanager.learning", "protocol.search.advice", "deploy.replay.check"):
        monkeypatch.setattr(f"lteam.{module}.LEARNER", LEARNER + 1)
    assert not list(discrepancies(Reader(workspace.log)))
    assert snapshots.load(workspace).state.seq == 0
    assert knowledge(workspace) == known


def test_of_another_learners_seed_all_that_fits_is_kept(tmp_path):
    taught = snapshots.learned(solve(tmp_path, frame))
    seed = msgspec.msgpack.decode(taught.snapshot()) | {"learner": 99, "roles": ["another shape"]}
    learning = Learning()
    learning.fold(Entry(1, 0.0, Seeded(msgspec.msgpack.encode(seed))))
    assert learning.experience.precedents == taught.experience.precedents != []
    assert Learning(learning.snapshot()).state.seq == 1
