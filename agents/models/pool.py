"""An agent's model, in worker processes that may hang or crash without harm to the agent."""

import json
import math
import selectors
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec

from lteam.agents.models.file_dependencies import Dependencies
from lteam.agents.models.fork_server import ForkServer
from lteam.agents.models.specs import Variable
from lteam.agents.models.worker_process import WorkerProcess
from lteam.agents.models.worker_replacement import Replacement
from lteam.agents.spec import AgentSpec
from lteam.protocol.errors import LteamError
from lteam.protocol.goals.assignments import Play, Played
from lteam.protocol.problem.declarations import TIMED_OUT, TRIES, Call, Point

TICK = 0.2  # seconds: the longest wait between two yields
LOAD_TIMEOUT = 120.0  # the least that a model gets for its imports, however quick its calls are
SHARE_SECONDS = 0.005  # the work that one of several replicas is handed at a time
CLOSING_SECONDS = 0.5  # for an idle model to tidy up at the end

Returned = list[Any] | str  # a string is an error
_decode = msgspec.json.Decoder(Returned).decode


class _Replica:
    def __init__(self, process: WorkerProcess) -> None:
        self.process = process
        self.loaded = False
        self.sending = False  # the selector waits for room in its pipe
        self.jobs: deque[int] = deque()  # those sent and not answered; it is at work on the first
        self.ending = False  # it has had SIGTERM, and keeps its place until it is gone
        self.since = time.monotonic()  # when it began to load, or began that job


class ModelPool:
    """`spec.replicas` workers. One that ends is replaced when there is work for it.

    The iterators yield None while they wait, and may be abandoned at any yield.
    """

    def __init__(
        self,
        spec: AgentSpec,
        output: Path,
        fork_server: ForkServer | None = None,
        describe: bool = False,
        dependencies: Dependencies | None = None,
    ) -> None:
        """Without a `fork_server` to share, it starts one."""
        self.spec, self._output, self._describe = spec, output, describe
        self._models = [one for one in (spec.model, *spec.plays.values()) if one]
        self.variables: list[Variable] = []  # of the model, where `describe` asked for it
        self._selector = selectors.DefaultSelector()
        self._replicas: list[_Replica] = []
        self._waiting: deque[int] = deque()  # the jobs of the batch in hand that are not sent
        self._load_error = ""
        self._false_starts = 0  # workers in a row that ended before they had loaded
        self._dependencies = dependencies or Dependencies(spec)
        self._replacement = Replacement()
        self._gave_up = False  # a worker did, since work was last handed out
        self._withdrawn = False  # the jobs of the batch in hand that are not sent
        self._pace = math.inf  # seconds that the last call took
        self._seconds: dict[int, float] = {}  # that each job took, until it is given out
        output.parent.mkdir(parents=True, exist_ok=True)
        self._fork_server, self._shared = fork_server or ForkServer(spec), fork_server is not None
        self._replenish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ready(self) -> None:
        for _ in self.starting():
            pass

    def starting(self) -> Iterator[None]:
        """Wait until the model has loaded. Raises `LteamError` if it cannot."""
        while not self._load_error and not all(one.loaded for one in self._replicas):
            self._listen()
            yield None
        if self._load_error:
            raise LteamError(f"agent {self.spec.declaration.name!r} {self._load_error}")

    def run(self, points: Sequence[Point]) -> Generator[tuple[int, Call] | None, None, None]:
        """One try at each point, yielded with its index as it finishes."""
        for replies in self._exchange(points):
            if not replies:
                yield None
            for index, reply in replies:
                self._replacement.called(points[index], ok=not isinstance(reply, str))
                point, seconds = points[index], self._seconds.pop(index, 0.0)
                if isinstance(reply, str):
                    yield index, Call(point, failures=1, error=reply, seconds=seconds)
                else:
                    yield index, measured(point, reply, seconds)

    def play(self, play: Play) -> Generator[Played | None, None, None]:
        """Call a role's function or program with those of the values at hand that it names."""
        player = self.spec.plays[play.role]
        offered = play.arguments | play.context
        given = {name: offered[name] for name in player.arguments if name in offered}
        if player.takes_any:
            given = play.arguments | given
        for replies in self._exchange([{"role": play.role, "arguments": given}]):
            if not replies:
                yield None
            for index, reply in replies:
                played = (
                    Played(reply) if isinstance(reply, str) else Played.of(reply[0], play.outputs)
                )
                yield msgspec.structs.replace(played, seconds=self._seconds.pop(index, 0.0))

    def withdraw(self) -> None:
        """End the batch in hand as soon as the jobs that workers have been given are done."""
        self._withdrawn = True

    def renew(self) -> None:
        """Have the next calls made by new workers."""
        self._gave_up = True
        for replica in self._replicas:
            if replica.loaded and not replica.ending:
                self._terminate(replica)

    def close(self) -> None:
        """End the workers and all their descendants."""
        self._abandon()
        for replica in self._replicas:
            replica.process.dismiss()
        deadline = time.monotonic() + CLOSING_SECONDS
        while self._replicas and time.monotonic() < deadline:
            for key, _ in self._selector.select(deadline - time.monotonic()):
                if key.data.process.receive(rang=True)[1]:
                    self._end(key.data)
        for replica in self._replicas:
            replica.process.terminate()
        for replica in self._replicas[:]:
            self._end(replica)
        self._selector.close()
        if not self._shared:
            self._fork_server.close()

    def _exchange(self, jobs: Sequence[object]) -> Iterator[list[tuple[int, Returned]]]:
        """Have the workers do these jobs. At each tick, yield the replies by the jobs' indices."""
        self._abandon(keep_loading=True)
        waiting = self._waiting = deque(range(len(jobs)))
        self._load_error, self._withdrawn, left = "", False, len(jobs)
        try:
            while left and waiting is self._waiting:
                if not self._withdrawn:
                    self._hand_out(jobs)
                elif not any(replica.jobs for replica in self._replicas):
                    return
                replies = self._listen()
                if self._load_error and not self._replicas:
                    replies += [(index, f"it {self._load_error}") for index in waiting]
                    waiting.clear()
                if replies and any(one.rereads for one in self._models):
                    self._dependencies.check_code()
                left -= len(replies)
                yield replies
        finally:
            if left and waiting is self._waiting:
                self._abandon(keep_loading=True)

    def _hand_out(self, jobs: Sequence[object]) -> None:
        """Give each idle worker a share of the waiting jobs, and replace those that have ended."""
        if self._gave_up:  # only now, so that its last failures count as its own
            self._replacement.replaced()
            self._gave_up = False
        waiting, replicas = self._waiting, self.spec.replicas
        share = math.ceil(len(waiting) / replicas)
        if replicas > 1:
            share = max(1, min(share, int(SHARE_SECONDS / self._pace)))
        for replica in self._replicas[:]:
            if waiting and replica.loaded and not replica.jobs and not replica.ending:
                handed = [waiting.popleft() for _ in range(min(share, len(waiting)))]
                replica.since = time.monotonic()  # first: it may begin before `send` returns
                if replica.process.send((self._replacement.threshold, [jobs[n] for n in handed])):
                    replica.jobs.extend(handed)
                    self._watch_unsent(replica)
                else:  # it ended while idle, which is no fault of these jobs
                    waiting.extendleft(reversed(handed))
                    self._end(replica)
        if waiting and not self._load_error:
            self._replenish()

    def _listen(self) -> list[tuple[int, Returned]]:
        """Wait for at most a tick, and return what has finished."""
        deadline = min(map(self._deadline, self._replicas), default=0.0)
        rang = []
        for key, events in self._selector.select(min(TICK, deadline - time.monotonic())):
            if events & selectors.EVENT_READ:
                rang.append(key.data)
            else:
                key.data.process.flush()
                self._watch_unsent(key.data)
        now = time.monotonic()
        replies: list[tuple[int, Returned]] = []
        for replica in self._replicas[:]:
            if replica in rang or not rang or now - replica.since >= min(TICK, self.spec.timeout):
                self._hear(replica, replica in rang, now, replies)
        if self._dependencies.changed:  # another replica may have said that it writes the file
            for replica in self._replicas[:]:
                self._hear(replica, False, now, replies)
        self._dependencies.settle()
        return replies

    def _hear(
        self, replica: _Replica, rang: bool, now: float, replies: list[tuple[int, Returned]]
    ) -> None:
        """Read one worker's lines into `replies`, and deal with its end or its timeout."""
        lines, ended = replica.process.receive(rang)
        if replica.ending:
            if ended:
                self._end(replica)
                self._fail(replica, self._timed_out(replica), replies)
            return
        gave_up = self._take_notices(line for line in lines if line.startswith(b"{"))
        lines = [line for line in lines if not line.startswith(b"{")]
        if lines and not replica.loaded:
            reply = _decode(lines[0])
            if isinstance(reply, str):
                self._end(replica)
                self._fail(replica, reply, replies)
                return
            self._dependencies.check_code()
            replica.loaded, self._false_starts = True, 0
            self.variables = msgspec.convert(reply, list[Variable])
        elif lines:
            self._pace = max(now - replica.since, 1e-6) / len(lines)
            done = [replica.jobs.popleft() for _ in lines]
            replies += zip(done, map(_read, lines), strict=True)
            self._seconds |= dict.fromkeys(done, _rounded(self._pace))
            replica.since = now
        if gave_up:
            self._gave_up = True
            self._terminate(replica)
        elif ended and not replica.loaded and self._false_starts + 1 < TRIES:
            self._false_starts += 1  # it may have been killed, through no fault of the model
            self._end(replica)
            self._replenish()
        elif ended:
            self._fail(replica, f"its process {self._end(replica)}", replies)
        elif now >= self._deadline(replica):
            self._terminate(replica, failed=True)

    def _take_notices(self, lines: Iterable[bytes]) -> bool:
        """Record the files that a model used, and say whether its worker has given up."""
        for notice in map(json.loads, lines):  # unlike msgspec, it reads any file's name
            if "gave_up" in notice:
                return True
            self._dependencies.note(notice["path"], notice["use"])
        return False

    def _fail(self, replica: _Replica, error: str, replies: list[tuple[int, Returned]]) -> None:
        if not replica.loaded:
            files = dict.fromkeys(model.source for model in self._models)
            self._load_error = f"cannot load {', '.join(files) or 'its model'}: {error}"
        elif replica.jobs:
            self._seconds[replica.jobs[0]] = _rounded(time.monotonic() - replica.since)
            replies.append((replica.jobs.popleft(), error))
            self._waiting.extendleft(reversed(replica.jobs))

    def _timed_out(self, replica: _Replica) -> str:
        return f"{TIMED_OUT} after {self._timeout(replica):g} s"

    def _timeout(self, replica: _Replica) -> float:
        return self.spec.timeout if replica.loaded else max(self.spec.timeout, LOAD_TIMEOUT)

    def _deadline(self, replica: _Replica) -> float:
        idle = replica.loaded and not replica.jobs
        return math.inf if idle or replica.ending else replica.since + self._timeout(replica)

    def _replenish(self) -> None:
        while len(self._replicas) < self.spec.replicas:
            replica = _Replica(
                WorkerProcess(self._fork_server, self.spec, self._output, self._describe)
            )
            self._replicas.append(replica)
            self._selector.register(replica.process.bell, selectors.EVENT_READ, replica)
            self._watch_unsent(replica)

    def _watch_unsent(self, replica: _Replica) -> None:
        process = replica.process
        if process.unsent and not replica.sending:
            self._selector.register(process.requests, selectors.EVENT_WRITE, replica)
        elif replica.sending and not process.unsent:
            self._selector.unregister(process.requests)
        replica.sending = bool(process.unsent)

    def _abandon(self, keep_loading: bool = False) -> None:
        """Drop the batch in hand, and end the workers that are busy with it."""
        self._waiting = deque()
        for replica in self._replicas[:]:
            if replica.jobs or not (replica.loaded or keep_loading):
                replica.jobs.clear()
                replica.loaded = True  # so that its end is no error
                self._terminate(replica)

    def _terminate(self, replica: _Replica, failed: bool = False) -> None:
        """Start to end a worker. Its jobs wait again, but for one that has `failed`."""
        while len(replica.jobs) > failed:
            self._waiting.appendleft(replica.jobs.pop())
        replica.ending = True
        replica.process.unsent.clear()
        self._watch_unsent(replica)
        replica.process.terminate(failed)

    def _end(self, replica: _Replica) -> str:
        self._replicas.remove(replica)
        self._selector.unregister(replica.process.bell)
        replica.process.unsent.clear()
        self._watch_unsent(replica)
        return replica.process.end()


def measured(point: Point, reply: Sequence[Any], seconds: float = 0.0) -> Call:
    """The call for a worker's reply."""
    cost, outputs, readings, others, lengths = reply
    others, lengths = tuple(map(tuple, others)), tuple(map(tuple, lengths))
    numbers = cost, tuple(outputs), tuple(readings)
    return Call(point, *numbers, seconds=seconds, others=others, lengths=lengths)


def _rounded(seconds: float) -> float:
    """Two digits are enough, and compress well in the log."""
    return float(f"{seconds:.2g}")


def _read(line: bytes) -> Returned:
    try:
        reply: Returned = _decode(line)
    except msgspec.DecodeError as error:  # such as text that is not Unicode
        return f"it returned something that cannot be sent: {error}"
    return reply


def describe(spec: AgentSpec) -> list[Variable]:
    """Load a model, to see what it takes and gives."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelPool(spec, Path(folder, "output"), describe=True) as pool,
    ):
        pool.ready()
        return pool.variables
