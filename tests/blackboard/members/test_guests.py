"""What an agent on another host may say, and what it is told, with the cores in memory."""

import json
import math
import tomllib

import msgpack
import pytest
import small_teams
from guests import hosting, survive_nonsense
from msgspec import to_builtins
from scenarios import some_problems

from lteam.blackboard.members.roster import Origin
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
        server, sent = simulation.server, []
        server.send = lambda origin, reply: sent.append(reply) or True
        before = server.board.state.seq, dict(server.board.roster.names)
        for origin in (simulation.processes["post"].origin, Origin(b"another socket", "post")):
            server.deliver(origin, encode(m.Inbound(m.VERSION, message)), simulation.now)
            server.commit()
        assert isinstance(sent[0], m.Refused)
        assert len(sent) == 2
        assert isinstance(sent[1], m.Refused | m.Stranger)
        assert (server.board.state.seq, server.board.roster.names) == before
        assert not server.board.stopping


# With 542, the guest joins again in the middle of a problem, and no longer fits the team.
# With 40, it leaves a call whose load is text.
@pytest.mark.parametrize("seed", [*range(8), 40, 542])
def test_nonsense_from_a_guest_stops_no_process_and_spoils_no_later_run(tmp_path, seed):
    survive_nonsense(tmp_path, seed)
