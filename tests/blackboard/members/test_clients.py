"""Several clients on one board, with the cores in memory."""

import pytest
import small_teams
from scenarios import some_problems
from simulation import Conditions, Process, Simulation

from lteam.blackboard.members.clients import GRACE
from lteam.blackboard.members.roster import Origin
from lteam.deploy.api.client_protocol import ClientProtocol
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Finished
from lteam.protocol.wire.messages import LEASE, Submit


@pytest.fixture
def simulation(tmp_path):
    """Its models are so slow that no problem ends by itself."""
    team = load_team(small_teams.frame(tmp_path / "team"))
    with Simulation(
        team, tmp_path / "work", conditions=Conditions(call_seconds=100)
    ).running() as running:
        yield running


def submit(simulation, run, count, **options):
    """A client that submits its problems, and then says nothing more."""
    client = simulation.processes[run] = Process(run, ClientProtocol(run), Origin(run.encode()))
    for problem in some_problems(simulation.team, count, **options):
        client.core.write(Submit(run, problem))
    simulation._step(client)
    simulation.until(lambda: not client.core.writes)


def wait(simulation, seconds):
    end = simulation.now + seconds
    simulation.until(lambda: simulation.now > end)


def begun(simulation):
    slots = simulation.server.board.state.slots.values()
    return [(slot.submitted.run, slot.submitted.spec.index) for slot in slots if slot.began]


def test_a_problem_waits_for_those_of_its_own_run_alone(simulation):
    submit(simulation, "first", 2)
    submit(simulation, "second", 3, concurrency=2)
    wait(simulation, 1)
    assert begun(simulation) == [("first", 0), ("second", 0), ("second", 1)]


def test_a_dead_client_loses_its_problems_and_a_silent_one_keeps_them(simulation):
    submit(simulation, "dead", 2)
    submit(simulation, "silent", 1)
    simulation.kill("dead")
    wait(simulation, GRACE + 2)
    records = [entry.record for entry in Reader(simulation.workspace.log)]
    ended = [(one.problem, one.cancelled) for one in records if isinstance(one, Finished)]
    assert ended == [(1, True), (2, True)]
    wait(simulation, 3 * LEASE)
    assert begun(simulation) == [("silent", 0)]


def test_a_goal_team_gives_each_run_its_own_concurrency(tmp_path):
    team = load_team(small_teams.errands(tmp_path / "team"))
    with Simulation(
        team, tmp_path / "work", conditions=Conditions(call_seconds=100)
    ).running() as both:
        submit(both, "first", 1)
        submit(both, "second", 1)
        wait(both, 2)
        slots = both.server.board.state.slots.values()
        assert [slot.problem.goals_in_hand for slot in slots] == [1, 1]
