"""What an agent on another host may say, and what it is told, with the cores in memory."""

import json
import math
import tomllib
from random import Random

import msgpack
import pytest
import small_teams
from msgspec import to_builtins
from msgspec.structs import replace
from simulation import Simulation
from storms import some_problems, with_seats

from lteam.blackboard.members.roster import Origin
from lteam.deploy.replay.check import discrepancies
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Level
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.names import MAX_NAMES
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.problems import Options, Problem
from lteam.protocol.problem.team_spec import RemoteAgent
from lteam.protocol.search.advice import Advice
from lteam.protocol.wire import messages as m
from lteam.protocol.wire.codec import encode

QUICK = {"target_cost": 28}


def hosting(folder, guest, write=small_teams.frame, seat=None, **declared):
    """A simulation in which `guest` joins by invitation, with changes to its declaration."""
    team = with_seats(load_team(write(folder / "team")), [guest])
    if seat:
        team = replace(team, team_spec=replace(team.team_spec, remote={guest: seat}))
    simulation = Simulation(team, folder / "work", guests=[guest])
    spec = team.agents[guest]
    team.agents[guest] = replace(spec, declaration=replace(spec.declaration, **declared))
    return simulation


def refusal(simulation):
    (received,) = simulation.received.values()
    received.clear()
    with simulation.running():
        simulation.until(lambda: any(isinstance(one, m.Refused) for one in received), 5)
    assert not any(isinstance(one, m.Assignment) for one in received)
    return received[-1].reason


def test_a_guest_is_told_nothing_of_what_it_does_not_share(tmp_path):
    simulation = hosting(tmp_path, "post")
    for options in ({}, {"without": ("revision",)}):
        assert simulation.run(some_problems(simulation.team, 1, **options))[0].solved
    received = simulation.received["post"]
    jobs = [one.job for one in received if isinstance(one, m.Assignment)]
    tasks = [msgpack.unpackb(job.task) for job in jobs if not isinstance(job, m.Try)]
    told = json.dumps(to_builtins([received, tasks]))
    assert "depth" in told
    kinds = {"initiate", "extend", "revise", "evaluate", "tabulate", "turn"}
    assert {task["type"] for task in tasks} >= kinds
    (problem,) = some_problems(simulation.team, 1)
    for private in ('"finish"', "bare", "painted", "load", str(problem.requirements["load"])):
        assert private not in told


def test_a_guest_and_the_owner_of_a_catalogue_that_it_reads_must_agree_on_it(tmp_path):
    names = ("load", "depth", "finish", "column")
    simulation = hosting(
        tmp_path, "beam", seat=RemoteAgent("beam", names, ("weight",)), inputs=names
    )
    (result,) = simulation.run(some_problems(simulation.team, 1))
    assert "'beam' and 'post' do not agree on what 'column' may be" in result.reason
    assert not any(isinstance(one, m.Assignment) for one in simulation.received["beam"])


def test_a_guest_cannot_read_a_parameter_that_its_own_file_lacks(tmp_path):
    names = ("weight", "depth", "column", "finish")
    simulation = hosting(tmp_path, "post", seat=RemoteAgent("post", names), inputs=names)
    (result,) = simulation.run(some_problems(simulation.team, 1))
    assert "'post' reads 'finish', but its file has no such parameter" in result.reason
    assert (result.status, result.ending.stopped) == ("failed", "outage")


@pytest.mark.parametrize("listed", [(), ("depth",)])
def test_a_guest_gets_only_listed_names_and_its_refusal_has_the_lines_to_add(tmp_path, listed):
    reason = refusal(hosting(tmp_path, "beam", seat=RemoteAgent("beam", listed)))
    words, _, lines = reason.partition("\n")
    assert "it may not read 'load'" in words
    assert "or produce 'weight'" in words
    table = tomllib.loads(lines)["agents"]["beam"]
    seat = RemoteAgent("beam", tuple(table["inputs"]), tuple(table["outputs"]))
    allowed = hosting(tmp_path, "beam", seat=seat)
    assert allowed.run(some_problems(allowed.team, 1, **QUICK))[0].solved


@pytest.mark.parametrize("name", ["history", "parcels"])
def test_a_guest_of_a_goal_team_reads_only_what_the_team_file_lists(tmp_path, name):
    asking = {"write": small_teams.errands, "inputs": ("size", name)}
    assert f"it may not read {name!r}" in refusal(hosting(tmp_path, "bike", **asking))
    allowed = hosting(tmp_path, "bike", seat=RemoteAgent("bike", ("size", name)), **asking)
    assert allowed.run(some_problems(allowed.team, 1))[0].solved


def test_a_guest_of_a_goal_team_is_not_sent_the_requirements_that_its_goal_inherits(tmp_path):
    simulation = hosting(tmp_path, "bike", small_teams.errands)
    assert simulation.run(some_problems(simulation.team, 1))[0].solved
    jobs = [one.job for one in simulation.received["bike"] if isinstance(one, m.Assignment)]
    assert {name for job in jobs for name in job.arguments} == {"size"}


@pytest.mark.parametrize(
    ("declared", "reason"),
    [
        ({"part": "beam"}, "gives it the part 'post'"),
        ({"inputs": ("depth", "depth")}, "a name twice"),
        ({"inputs": tuple(map(str, range(MAX_NAMES + 1)))}, "limit of 20,000"),
        ({"domains": {"column": Domain(0, math.nan)}}, "not finite"),
        ({"domains": {"column": Domain(2, 1)}}, "is empty"),
        ({"domains": {"depth": Domain(1, 99, 1)}}, "another range"),
        ({"inputs": (1, 2)}, "malformed"),
    ],
)
def test_a_declaration_that_does_not_fit_is_refused(tmp_path, declared, reason):
    assert reason in refusal(hosting(tmp_path, "post", **declared))


@pytest.mark.parametrize(
    "message",
    [
        m.Hello("manager"),
        m.Hello("mediator"),
        m.Hello("beam", Declaration("beam", "beam")),
        m.Advise(1, Advice().posted()),
        m.Write("me", 1, m.Submit("run", Problem("1", {}, Options()))),
        m.Follow(0, Level.WORK),
        m.Inquire(),
        m.Shutdown(),
    ],
    ids=lambda message: getattr(message, "name", type(message).__name__),
)
def test_a_guest_can_act_as_nobody_else(tmp_path, message):
    simulation = hosting(tmp_path, "post")
    with simulation.running():
        simulation.until(lambda: m.Welcome() in simulation.received["post"])
        host, sent = simulation.host, []
        host.send = lambda origin, reply: sent.append(reply) or True
        before = host.board.state.seq, dict(host.board.roster.names)
        for origin in (simulation.processes["post"].origin, Origin(b"another socket", "post")):
            host.deliver(origin, encode(m.Inbound(m.VERSION, message)), simulation.now)
            host.commit()
        assert isinstance(sent[0], m.Refused)
        assert len(sent) == 2
        assert isinstance(sent[1], m.Refused | m.Stranger)
        assert (host.board.state.seq, host.board.roster.names) == before
        assert not host.board.stopping


ODDITIES = (math.nan, math.inf, 1e308, -1e308, 1e-320, 0, -1, 2**64 - 1, "", "x", None, True, [])


def spoil(value, rng):
    """The same plain data, but for one thing that is changed, dropped or doubled."""
    places = list(value if isinstance(value, dict) else range(len(value)))
    nested = [at for at in places if isinstance(value[at], dict | list) and value[at]]
    at = rng.choice(nested if nested and rng.random() < 0.75 else places)
    if at in nested and rng.random() < 0.9:
        spoil(value[at], rng)
    elif (how := rng.random()) < 0.1:
        del value[at]
    elif how < 0.2 and isinstance(value, list):
        value.append(value[at])
    else:
        value[at] = rng.choice(ODDITIES)
    return value


def survive_nonsense(folder, seed):
    write, guest = [
        (small_teams.frame, "beam"),
        (small_teams.frame, "post"),
        (small_teams.frame_with_spare, "beam"),
        (small_teams.errands, "van"),
        (small_teams.rack, "top"),
    ][seed % 4 if seed % 9 else 4]
    simulation, rng = hosting(folder, guest, write), Random(seed)
    simulation.seed = seed

    def tamper(name, data):
        if name != guest or rng.random() > 0.3:
            return data
        return msgpack.packb(spoil(msgpack.unpackb(data), rng))

    simulation.tamper = tamper
    without = rng.choice([(), ("revision",)])
    results = simulation.run(some_problems(simulation.team, 6, max_time=0.1, without=without))
    with simulation.blamed():
        json.dumps([result.to_dict() for result in results], allow_nan=False)
        assert not list(discrepancies(Reader(simulation.workspace.log)))
        after = hosting(folder, guest, write)
        after.now = simulation.now
        assert after.run(some_problems(after.team, 1, **QUICK))[0].solved


# With 542, the guest joins again in the middle of a problem, and no longer fits the team.
# With 40, it leaves a call whose load is text.
@pytest.mark.parametrize("seed", [*range(8), 40, 542])
def test_nonsense_from_a_guest_stops_no_process_and_spoils_no_later_run(tmp_path, seed):
    survive_nonsense(tmp_path, seed)
