"""A cluster in one process: the real cores, codec and log, under a seeded clock and network.

    results = Simulation(team, folder, seed, FAULTY).run(problems)

The seed fixes every delay, loss and crash, and is added to any error.
"""

import heapq
import os
import runpy
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from random import Random
from unittest import mock

from inline_model import inline_model

from lteam.agents.agent import Agent
from lteam.agents.mediator.mediator import Mediator
from lteam.blackboard.designs.cycles import FINDINGS_BYTES
from lteam.blackboard.journal import Journal
from lteam.blackboard.logged_board import FILE_BYTES, LoggedBoard
from lteam.blackboard.members.roster import Origin
from lteam.deploy.api.batch import Batch
from lteam.deploy.api.client_protocol import ClientProtocol
from lteam.deploy.api.results import Results
from lteam.orgmanager import snapshots
from lteam.orgmanager.manager import Manager
from lteam.protocol.goals.assignments import Play, Played
from lteam.protocol.log.records import Run
from lteam.protocol.wire.codec import decode, encode
from lteam.protocol.wire.messages import (
    MANAGER,
    MEDIATOR,
    VERSION,
    Ack,
    Hello,
    Inbound,
    Outbound,
    Refused,
)
from lteam.protocol.workspace import Workspace

BOARD, CLIENT = "blackboard", "client"
_LATENCY, _TICK = 0.001, 0.25  # seconds


@dataclass(frozen=True)
class Conditions:
    """The chance of each fault, for each message."""

    drop: float = 0.0
    repeat: float = 0.0
    delay: float = 0.0  # by up to 0.4 s, so that later messages overtake it
    crash: float = 0.0  # of one process, or of all on the board's host
    power_cut: float = 0.0
    most_crashes: int = 8
    file_bytes: int = FILE_BYTES
    findings_bytes: int = FINDINGS_BYTES  # past these, a crash makes the search begin again
    call_seconds: float = 0.0  # if not 0, models are slow and each call is logged by itself


FAULTLESS = Conditions()
FAULTY = Conditions(
    drop=0.03, repeat=0.05, delay=0.05, crash=0.01, power_cut=0.002, file_bytes=4_000
)


class Killed(BaseException):
    """The board dies in the middle of a commit."""


class Process:
    def __init__(self, name, core, origin):
        self.name, self.core, self.origin = name, core, origin
        self.alarm = None  # when it next wakes by itself
        self.busy = False  # its model is at work


class Simulation:
    def __init__(self, team, folder, seed=0, conditions=FAULTLESS, guests=()):
        """`guests` are the agents that join by invitation, from hosts that keep their power."""
        self.team, self.seed, self.conditions, self.guests = team, seed, conditions, guests
        self.workspace = Workspace(folder).create()
        self.rng = Random(seed)
        self.now = 1e9
        self.server = None
        self.launch = ""  # a crash keeps it, as under a supervisor
        self.processes = {}
        self.models = {name: _model(spec) for name, spec in team.agents.items()}
        self.calls = Counter()  # that each agent's model really made
        self.faults = Counter()
        self.acknowledged = {}  # when each (client, number) was
        self.reported = []  # every result that any client gave out
        self.received = {name: [] for name in guests}
        self.tamper = lambda name, data: data  # changes the bytes that a process sends
        self._events, self._serial = [], count()
        self._durable = {}  # how much of each file was synced, by inode
        self._dying = False
        self._run = self._batch = None
        self._results = Results()

    def run(self, problems, patience=600.0):
        """Start every process, see the problems through within `patience` seconds, and stop."""
        return self.resume(Run(f"run {self.now}", list(problems)), patience)

    def resume(self, run, patience=600.0):
        """The same, for a run that the workspace may hold a part of."""
        with self.running():
            self.begin(run)
            self.until(lambda: len(self._results) == len(run.problems), patience)
        return self._results

    def begin(self, run):
        self._run, self._results = run, Results()
        self.start(CLIENT)

    @contextmanager
    def running(self):
        self.launch = os.urandom(8).hex()
        with (
            self.blamed(),
            mock.patch("os.fsync", self._fsync),
            mock.patch("lteam.blackboard.logged_board.FILE_BYTES", self.conditions.file_bytes),
            mock.patch(
                "lteam.blackboard.designs.cycles.FINDINGS_BYTES", self.conditions.findings_bytes
            ),
        ):
            for name in (BOARD, MANAGER, MEDIATOR, *self.team.agents):
                self.later(self.rng.uniform(0, self.conditions.delay), self.start, name)
            try:
                yield self
            finally:
                for name in (BOARD, *self.processes):
                    self.kill(name)
                self._events.clear()

    @contextmanager
    def blamed(self):
        try:
            yield
        except Exception as error:
            error.add_note(f"In the simulation with seed {self.seed}, after {dict(self.faults)}.")
            raise

    def until(self, condition, patience=600.0):
        deadline = self.now + patience
        while not condition():
            self.now, _, action = heapq.heappop(self._events)
            assert self.now < deadline, "the cluster is stuck"
            try:
                action()
            except Killed:
                self.restart([BOARD])

    def later(self, seconds, action, *arguments):
        event = self.now + seconds, next(self._serial), partial(action, *arguments)
        heapq.heappush(self._events, event)

    def start(self, name):
        if name == BOARD and self.server is None:
            self.server = LoggedBoard(
                Journal(self.workspace.log), self._from_board, self.now, self.launch
            )
            self.server.board.roster.settle(self.team.team_spec)
            self._tick(self.server)
        elif name != BOARD and name not in self.processes:
            route, guest = (
                f"{name} {self.now} {next(self._serial)}",
                name if name in self.guests else None,
            )
            process = Process(name, self._core(name, route), Origin(route.encode(), guest))
            self.processes[name] = process
            self._step(process)

    def kill(self, name):
        if name == BOARD and self.server:
            with mock.patch.object(self.server.journal, "sync"):  # as SIGKILL, it syncs nothing
                self.server.journal.close()
            self.server, self._dying = None, False
        self.processes.pop(name, None)

    def _core(self, name, route):
        if name == MANAGER:
            return Manager(snapshots.load(self.workspace))
        if name == MEDIATOR:
            return Mediator()
        if name == CLIENT:
            protocol, self._batch, self._results = ClientProtocol(route), None, Results()
            protocol.inquire()
            return protocol
        spec, team_spec = (
            self.team.agents[name],
            None if name in self.guests else self.team.team_spec,
        )
        return Agent(spec, Hello(name, spec.declaration, team_spec))

    # The processes.

    def _tick(self, server):
        if server is self.server:
            self.later(_TICK, self._tick, server)
            server.tick(self.now)
            server.commit()

    def _step(self, process):
        if not self._alive(process):
            return
        core = process.core
        if process.name == CLIENT:
            self._attend(core)
        elif process.name == MANAGER and self.rng.random() < self.conditions.crash:
            snapshots.save(core.learning, self.workspace)
        elif isinstance(core, Agent) and not process.busy and (work := core.next_work()):
            process.busy = True
            self.later(self.conditions.call_seconds or _LATENCY, self._work, process, *work)
        core.tick(self.now)
        for message in core.outbox:
            data = self.tamper(process.name, encode(Inbound(VERSION, message)))
            self._carry(self._to_board, process, data)
        core.outbox.clear()
        if process.alarm is None or not self.now < process.alarm <= core.due:
            process.alarm = core.due
            self.later(core.due - self.now, self._step, process)

    def _work(self, process, key, work):
        if not self._alive(process):
            return
        model, slow = self.models[process.name], bool(self.conditions.call_seconds)
        if isinstance(work, Play):
            self.calls[process.name] += 1
            process.core.played(key, model(work))
        else:
            for point in work[:1] if slow else work:
                self.calls[process.name] += 1
                process.core.called(key, model(point), slow)
        process.busy = False
        self._step(process)

    def _attend(self, protocol):
        """What `Cluster.resume` does: read what the run has done so far, and submit the rest."""
        if not protocol.informed:
            return
        if self._batch is None:
            self._batch, self._logged = Batch(self._run), False
            protocol.follow(0)
        while protocol.entries:
            entry = protocol.entries.popleft()
            self._logged |= entry.record == self._run
            self._batch.fold(entry)
        if protocol.follower.after >= protocol.overview.seq:
            for change in (*([] if self._logged else [self._run]), *self._batch.submissions()):
                protocol.write(change)
            self._logged = True
            ready = list(self._batch.ready())
            self._results += ready
            self.reported += ready

    def _alive(self, process):
        return self.processes.get(process.name) is process

    # The network.

    def _carry(self, deliver, *message):
        if not self._happens("drop"):
            for _ in range(1 + self._happens("repeat")):
                delay = self.rng.uniform(0, 0.4) if self._happens("delay") else 0
                self.later(_LATENCY + delay, deliver, *message)

    def _to_board(self, sender, data):
        # A client dies only with its whole host, which takes its messages along.
        if self.server and (sender.name != CLIENT or self._alive(sender)):
            self.server.deliver(sender.origin, data, self.now)
            self.server.commit()
            self._maybe_crash()

    def _from_board(self, origin, message):
        self._die_if_due()
        process = next((one for one in self.processes.values() if one.origin == origin), None)
        if process:
            self._carry(self._to_process, process, encode(Outbound(VERSION, message)))
        return process is not None

    def _to_process(self, process, data):
        if self._alive(process):
            message = decode(data, Outbound).message
            if isinstance(message, Ack) and not message.refusal:
                self.acknowledged.setdefault((process.core.name, message.number), self.now)
            if process.name in self.guests:
                self.received[process.name].append(message)
            if process.name in self.guests and isinstance(message, Refused):
                self.restart([process.name])
                return
            process.core.receive(message)
            self._step(process)

    # Crashes, and the disk.

    def _happens(self, fault):
        happens = self.rng.random() < getattr(self.conditions, fault)
        self.faults[fault] += happens
        return happens

    def _maybe_crash(self):
        if self.faults["crash"] + self.faults["power_cut"] >= self.conditions.most_crashes:
            return
        if self._happens("power_cut"):
            self.cut_power()
        elif self._happens("crash"):
            local = self._local()
            victims = [local, *([name] for name in (BOARD, *self.processes) if name != CLIENT)]
            if self.rng.random() < 0.2:
                self._dying = True
            else:
                self.restart(self.rng.choice(victims))

    def restart(self, names):
        for name in names:
            self.kill(name)
            self.later(self.rng.uniform(0.01, 1), self.start, name)

    def _die_if_due(self):
        if self._dying and self.rng.random() < 0.5:
            raise Killed

    def _fsync(self, file):
        found = os.fstat(file)
        if self.server and file == self.server.journal._file:
            self._die_if_due()
        self._durable[found.st_ino] = found.st_size

    def _local(self):
        return [BOARD, *(name for name in self.processes if name not in self.guests)]

    def cut_power(self):
        self.restart(self._local())
        for path in sorted(self.workspace.log.glob("*.log")):
            found = path.stat()
            os.truncate(path, self.rng.randint(self._durable[found.st_ino], found.st_size))
            if self.rng.random() < 0.3:  # the file's length had reached the disk, but not its data
                os.truncate(path, found.st_size)
        self.acknowledged = {w: at for w, at in self.acknowledged.items() if at < self.now - 1}


def _model(spec):
    if not spec.plays:
        return inline_model(spec)
    functions = {role: runpy.run_path(one.file)[one.name] for role, one in spec.plays.items()}

    def play(task):
        offered = task.arguments | task.context
        given = {name: offered[name] for name in spec.plays[task.role].arguments if name in offered}
        try:
            return Played.of(functions[task.role](**given), task.outputs)
        except Exception as error:
            return Played(repr(error))

    return play
