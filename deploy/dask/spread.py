"""Spreading a run over a Dask cluster, in chunks that each get a whole cluster of ours.

Every chunk starts from what the workspace knew when the run began, and logs are merged in input
order. So results and learning do not depend on how many workers there are, or which are lost.
"""

import logging
import math
import os
import re
import tempfile
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from lteam.agents.models.file_dependencies import Dependencies, import_manifests
from lteam.deploy.api.batch import Batch
from lteam.deploy.api.results import Result
from lteam.deploy.api.resuming import extend, keep_valid, resumable, with_new_budgets
from lteam.deploy.api.solver import Interrupted, Solver, check_unedited, with_warning_logged
from lteam.deploy.dask.payload import Payload, Returned
from lteam.deploy.dask.thread_limits import forced_limits
from lteam.deploy.launching.loading import load_numpy
from lteam.deploy.replay.offline import absorb, writing
from lteam.deploy.teamfile.team import Team
from lteam.orgmanager import snapshots
from lteam.protocol.errors import RESUME, ClusterError, LteamError
from lteam.protocol.log.frames import Reader, file_of
from lteam.protocol.log.records import Entry, Joined, Level, Run, Submitted
from lteam.protocol.problem.problems import Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.codec import decode, encode
from lteam.protocol.wire.messages import QUIET_WAIT
from lteam.protocol.workspace import WORKSPACES

try:
    import distributed
except ImportError:
    raise LteamError("--dask needs Dask. Install lteam with its extra: lteam[dask].") from None

log = logging.getLogger("lteam")


class Spread(Solver):
    """Use it in a `with` block, as a `Cluster`. `address` is that of Dask's scheduler."""

    def __init__(
        self, team: Team, address: str, dir: str | os.PathLike[str] | None = None, **options: Any
    ) -> None:
        super().__init__(WORKSPACES / team.team_spec.name if dir is None else dir, **options)
        if team.team_spec.remote:
            raise LteamError("A team with remote agents cannot be spread over Dask's workers.")
        if not re.fullmatch(r"((tcp|tls|wss?|ucx)://)?[^/\s]+:\d+", address):
            raise LteamError(
                f"{address!r} is not the address of a Dask scheduler: tcp://HOST:PORT."
            )
        self.team, self.address = team, address
        self._held = ExitStack()
        self._dask: Any = None

    def __enter__(self) -> Self:
        connect: Any = distributed.Client
        with ExitStack() as held:
            held.enter_context(self.workspace.create().lock())
            try:
                self._dask = held.enter_context(connect(self.address, set_as_default=False))
            except OSError as error:
                raise LteamError(f"No Dask scheduler answers at {self.address}: {error}") from None
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()
        self._dask = None

    @property
    def team_spec(self) -> TeamSpec:
        return self.team.team_spec

    def stream(self, problems: Sequence[Problem]) -> Generator[Result, None, None]:
        run = Run(os.urandom(8).hex(), list(problems))
        start = self._prepare(run)
        yield from self._complete(Batch(run), start)

    def resume(self, problems: Sequence[Problem] = ()) -> Generator[Result, None, None]:
        """As `Cluster.resume`. A chunk that had not been logged is solved again."""
        extended = with_new_budgets(resumable(self.workspace, problems), problems)
        start = self._prepare()
        batch = self._batch_at(start)
        if extended:
            extend(batch, extended)
        team = (Dependencies(spec, self.workspace) for spec in self.team.agents.values())
        keep_valid(batch, self.workspace, self.team_spec, tuple(one.declaration for one in team))
        yield from self._complete(batch, start)

    def _prepare(self, run: Run | None = None) -> int:
        """End what an interrupted run left in flight, and return the entry of the latest run."""
        if self._dask is None:
            raise LteamError("Use a Spread in a `with` block.")
        check_unedited(self.team.digests)
        with writing(self.workspace) as host:
            host.board.cancel(None)
            if run:
                host.board.write(run)
            return host.board.state.last_run

    def _batch_at(self, start: int) -> Batch:
        entries = iter(Reader(self.workspace.log, start - 1, Level.RESULTS))
        run = next(entries).record
        assert isinstance(run, Run)
        batch = Batch(run)
        for entry in entries:
            batch.fold(entry)
        return batch

    def _complete(self, batch: Batch, start: int) -> Generator[Result, None, None]:
        # As a task's result, the payload is sent once and outlives the worker that holds it.
        sent = Payload.of(self.team, self._learned(start), self.workspace)
        payload = self._dask.submit(bytes, encode(sent))
        chunks = deque(
            self._dask.submit(_solve, payload, encode(chunk), pure=False, priority=-chunk[0].index)
            for chunk in _chunks(batch)
        )
        try:
            yield from map(with_warning_logged, batch.ready())
            while chunks:
                returned = self._await(chunks[0])
                chunks.popleft()
                self._merge(returned, batch)
                yield from map(with_warning_logged, batch.ready())
        except KeyboardInterrupt:
            for chunk in [chunk for chunk in chunks if chunk.status == "finished"]:
                self._merge(chunk.result(), batch)
            raise Interrupted(result for _, result in sorted(batch.results.items())) from None
        finally:
            for chunk in chunks:
                chunk.release()
        snapshots.save(snapshots.caught_up(self.workspace), self.workspace)

    def _learned(self, start: int) -> bytes:
        load_numpy()
        learning = snapshots.caught_up(self.workspace, start)
        snapshots.save(learning, self.workspace)
        learning.learn_finished()
        return learning.snapshot()

    def _await(self, chunk: Any) -> Returned:
        try:
            with suppress(TimeoutError):
                chunk.exception(QUIET_WAIT)
            if not chunk.done() and not self._dask.nthreads():
                log.warning("Waiting for Dask's workers.")
            returned: Returned = chunk.result()
        except LteamError:
            raise
        except CancelledError:
            raise ClusterError(f"Dask's scheduler has dropped the run. {RESUME}") from None
        except Exception as error:
            raise ClusterError(f"Dask could not run a chunk: {error!r}. {RESUME}") from None
        return returned

    def _merge(self, returned: Returned, batch: Batch) -> None:
        files, manifests = returned
        import_manifests(self.workspace, manifests)
        with tempfile.TemporaryDirectory() as folder:
            for first, content in files.items():
                file_of(Path(folder), first).write_bytes(content)
            absorb(self.workspace, [self._as_ours(Reader(Path(folder)), batch.run.id)])
            for entry in self._as_ours(Reader(Path(folder), level=Level.RESULTS), batch.run.id):
                batch.fold(entry)

    def _as_ours(self, entries: Reader, run: str) -> Iterator[Entry]:
        for entry in entries:
            match record := entry.record:
                case Run():
                    continue
                case Submitted():
                    record = replace(record, run=run)
                case Joined():
                    record = replace(record, team_file=str(self.team.path))
            yield replace(entry, record=record)


def _chunks(batch: Batch) -> Iterator[list[Problem]]:
    """More chunks keep more workers busy; longer ones learn more, and start fewer clusters."""
    size = math.ceil(math.sqrt(len(batch.run.problems)) / 2)
    left = [problem for problem in batch.run.problems if problem.index not in batch.results]
    return (list(chunk) for _, chunk in groupby(left, lambda problem: problem.index // size))


def _solve(payload: bytes, problems: bytes) -> Returned:
    """The task that a worker runs."""
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_unwanted() -> None:  # Dask cannot end a task's thread; it only marks the task
        if task.state == "cancelled":
            raise CancelledError

    with tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch:
        chunk = decode(problems, list[Problem])
        unset = forced_limits() if worker.nanny else ()
        return decode(payload, Payload).solve(chunk, Path(scratch), stop_if_unwanted, unset)
