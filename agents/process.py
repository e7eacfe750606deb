"""The processes of an agent and of the mediator: their cores, joined to a link and a model."""

import logging
import os
import time
from contextlib import closing
from importlib import import_module

from msgspec.structs import replace

from lteam.agents.agent import Agent
from lteam.agents.fair_share import FairShare
from lteam.agents.models.file_dependencies import Dependencies
from lteam.agents.models.fork_server import ForkServer
from lteam.agents.models.outages import Calls, Outages, OutOfService
from lteam.agents.models.pool import ModelPool
from lteam.agents.runs.lists_and_cases import Runs
from lteam.agents.runs.saved_lengths import recalled, remember
from lteam.agents.spec import AgentSpec
from lteam.protocol.goals.assignments import Play
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.search.tasks import Task
from lteam.protocol.wire.codec import decoder
from lteam.protocol.wire.link import Invitation, Link
from lteam.protocol.wire.messages import PING_INTERVAL, QUIET_WAIT, Hello, Key, Outbound
from lteam.protocol.workspace import Workspace

log = logging.getLogger("lteam")

_SLOW_CALL = 0.005  # seconds: from here on, logging each call costs far less than repeating it
_GIVE_WAY_POLL = 0.02  # seconds between two looks at whether a slow problem must still give way


def preload(team_spec: TeamSpec | None) -> None:
    """Do once, before they are forked, what each agent would otherwise do for itself."""
    decoder(Outbound)
    if team_spec and not team_spec.goals:
        decoder(Task)
        import_module("numpy.ma")  # numpy loads it at the first median


def run_mediator(address: str) -> None:
    # Agents start sooner without the whole search.
    from lteam.agents.mediator.mediator import Mediator

    mediator = Mediator(os.getpid())
    with Link(address) as link:
        while not mediator.dismissed:
            link.exchange(mediator, PING_INTERVAL)


def run_agent(
    spec: AgentSpec,
    team_spec: TeamSpec,
    files: dict[str, str],
    to: str | Invitation,
    workspace: Workspace,
    fork_server: ForkServer | None = None,
) -> None:
    """Work until the board shuts down. An invited agent stays, for the board's next start."""
    dependencies = Dependencies(spec, workspace)
    own, invited = dependencies.declaration, isinstance(to, Invitation)
    own, runs = replace(own, lengths=recalled(workspace, own)), Runs(spec)
    hello = Hello(own.name, own) if invited else Hello(own.name, own, team_spec, os.getpid(), files)
    agent, share = Agent(spec, hello), FairShare(spec.replicas)
    output = workspace.output_of(own.name)
    pool = ModelPool(runs.model_spec, output, fork_server, dependencies=dependencies)
    outages = Outages(pool)
    with pool, Link(to) as link:
        pool.ready()
        _join(agent, link, to if isinstance(to, str) else to.address)
        while invited or not agent.dismissed:
            giving_way = share.giving_way(agent.problems, time.monotonic())
            match agent.next_work(giving_way):
                case None:
                    link.exchange(agent, _GIVE_WAY_POLL if giving_way else PING_INTERVAL)
                case key, Play() as play:
                    _play(agent, link, pool, key, play)
                case key, list() as points:
                    turn = points[: share.calls_in_turn(key.problem, agent.problems, len(points))]
                    start = time.monotonic()
                    runs.follow(agent.lengths, agent.problems)
                    try:
                        # A call that the board assigned by itself can go to another agent.
                        calls = runs.run((outages if key.part else pool).run, turn, key.problem)
                        _call(agent, link, key, calls, len(turn), outages)
                    except OutOfService as error:
                        agent.gave_up(key, str(error))
                    if runs.news is not None:
                        remember(workspace, own, runs.news)
                        agent.found_lists(runs.news)
                    share.worked(key.problem, len(turn), start, time.monotonic())


def _join(agent: Agent, link: Link, address: str) -> None:
    deadline = time.monotonic() + QUIET_WAIT
    while not agent.joined and time.monotonic() < deadline:
        link.exchange(agent, PING_INTERVAL)
    if not agent.joined:
        log.warning("%r is waiting for the blackboard at %s.", agent.hello.name, address)


def _call(agent: Agent, link: Link, key: Key, calls: Calls, count: int, outages: Outages) -> None:
    link.send(agent)
    start, done = time.monotonic(), 0
    lanes = min(count, agent.spec.replicas)
    with closing(calls):
        for finished in calls:
            now = time.monotonic()
            if agent.notice != outages.notice:
                agent.notice, agent.due = outages.notice, now
            if finished is not None:
                done += 1
                agent.called(key, finished[1], slow=(now - start) * lanes >= done * _SLOW_CALL)
            if finished is None or agent.outbox or now >= agent.due:
                link.exchange(agent, 0)
                if key not in agent.jobs:  # its problem has ended
                    return


def _play(agent: Agent, link: Link, pool: ModelPool, key: Key, play: Play) -> None:
    link.send(agent)
    with closing(pool.play(play)) as turns:
        for played in turns:
            if played is not None:
                agent.played(key, played)
            else:
                link.exchange(agent, 0)
                if key not in agent.jobs:
                    return
