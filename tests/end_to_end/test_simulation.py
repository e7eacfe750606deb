"""The cores under lost, repeated and late messages, crashes and power cuts."""

import pytest
from scenarios import SCENARIOS, Scenario, outcome, some_problems, with_seats
from simulation import BOARD, Conditions, Simulation
from small_teams import errands, frame, frame_with_spare

from lteam.blackboard.members.roster import Origin
from lteam.deploy import load_team
from lteam.deploy.replay.check import discrepancies
from lteam.protocol.goals.assignments import Assigned, Withdrawn
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Advised, Left, Started
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.wire.codec import encode
from lteam.protocol.wire.messages import MAX_AGENTS, VERSION, Hello, Inbound, Refused, Welcome


@pytest.mark.parametrize("name", SCENARIOS)
def test_faults_change_no_result_and_lose_no_write(tmp_path, name):
    scenario = Scenario(name, tmp_path)
    faults = [scenario.check(seed) for seed in range(4)]
    assert all(any(met[kind] for met in faults) for kind in ("drop", "repeat", "crash"))


def mid_run(simulation, condition, action):
    """Act once, as soon as the condition holds."""
    simulation.later(
        0.001, *([action] if condition() else [mid_run, simulation, condition, action])
    )


@pytest.mark.parametrize("calls", range(1, 60, 7))
def test_a_crash_of_everything_repeats_no_slow_call_that_was_logged(tmp_path, calls):
    team, slow = load_team(frame(tmp_path)), Conditions(call_seconds=0.05)
    problems = some_problems(team, 1, target_cost=28, without=("revision",))
    whole, broken = (Simulation(team, tmp_path / name, conditions=slow) for name in "ab")

    def crash():
        broken.later(0.01, broken.restart, [BOARD, *broken.processes])

    mid_run(broken, lambda: broken.calls["beam"] + broken.calls["post"] >= calls, crash)
    (expected,), (result,) = whole.run(problems), broken.run(problems)
    assert result.failures, "failed calls are paid for too"
    assert outcome(result) == outcome(expected)
    assert broken.calls == whole.calls
    assert sum(isinstance(entry.record, Started) for entry in Reader(broken.workspace.log)) == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_power_cut_takes_back_no_result_that_was_reported(tmp_path, seed):
    team = load_team(errands(tmp_path))
    simulation = Simulation(team, tmp_path / "work", seed)
    mid_run(simulation, lambda: simulation.reported, simulation.cut_power)
    results = simulation.run(some_problems(team, 2))
    assert simulation.reported == [results[0], *results]


@pytest.mark.parametrize("seed", range(3))
def test_a_power_cut_takes_back_no_work_that_another_host_was_given(tmp_path, seed):
    team, logged = with_seats(load_team(errands(tmp_path)), ["van"]), []
    simulation = Simulation(team, tmp_path / "work", seed, guests=["van"])

    def cut():
        simulation.cut_power()
        logged.extend(type(entry.record) for entry in Reader(simulation.workspace.log))

    mid_run(simulation, lambda: simulation.calls["van"], cut)
    assert simulation.run(some_problems(team, 1))[0].solved
    assert Assigned in logged


def test_work_goes_on_while_the_manager_is_down_and_it_then_catches_up(tmp_path):
    team = load_team(frame(tmp_path))
    simulation = Simulation(team, tmp_path / "work")
    mid_run(simulation, lambda: simulation.calls, lambda: simulation.kill("manager"))
    mid_run(simulation, lambda: len(simulation.reported) == 2, lambda: simulation.start("manager"))
    assert all(result.solved for result in simulation.run(some_problems(team, 5, target_cost=28)))
    entries = list(Reader(simulation.workspace.log))
    fresh = [entry.record.fresh for entry in entries if isinstance(entry.record, Advised)]
    assert (fresh[:2], fresh[-1]) == ([True, False], True)
    assert not list(discrepancies(entries))


@pytest.mark.parametrize(("write", "agent"), [(frame_with_spare, "beam"), (errands, "bike")])
def test_the_work_of_an_agent_that_stays_dead_goes_to_another(tmp_path, write, agent):
    team = load_team(write(tmp_path))
    simulation = Simulation(team, tmp_path / "work", conditions=Conditions(call_seconds=0.05))

    def at_work():
        return agent in simulation.processes and simulation.processes[agent].busy

    mid_run(simulation, at_work, lambda: simulation.kill(agent))
    assert simulation.run(some_problems(team, 1, target_cost=28))[0].solved
    assert any(isinstance(entry.record, Withdrawn) for entry in Reader(simulation.workspace.log))


def test_a_call_of_a_minute_keeps_its_lease(tmp_path):
    team = load_team(errands(tmp_path))
    simulation = Simulation(team, tmp_path / "work", conditions=Conditions(call_seconds=60))
    (result,) = simulation.run(some_problems(team, 1), patience=3_600)
    assert result.solved
    assert simulation.calls.total() == result.calls
    assert not any(isinstance(entry.record, Left) for entry in Reader(simulation.workspace.log))


def test_agents_past_the_limit_are_refused(tmp_path):
    simulation, sent = Simulation(load_team(errands(tmp_path)), tmp_path / "work"), []
    with simulation.running():
        simulation.until(lambda: simulation.server and simulation.server.board.roster.team)
        simulation.server.send = lambda origin, message: sent.append(message) or True
        for name in map(str, range(MAX_AGENTS - 1)):
            hello = encode(Inbound(VERSION, Hello(name, Declaration(name))))
            simulation.server.deliver(Origin(name.encode()), hello, simulation.now)
        simulation.server.commit()
    assert sent[-2:] == [Welcome(), Refused("the limit of 1,000 agents is reached.")]
