"""Solving problems on a cluster that is already up."""

import logging
import os
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar

from lteam.agents.models.file_dependencies import files_read
from lteam.deploy.api.batch import Batch
from lteam.deploy.api.client_protocol import ClientProtocol
from lteam.deploy.api.results import Result
from lteam.deploy.api.solver import Interrupted, Solver, check_unedited, with_warning_logged
from lteam.protocol.errors import LteamError
from lteam.protocol.log.records import Run
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.link import Link
from lteam.protocol.wire.messages import LEASE, QUIET_WAIT, Cancel, Change, Overview, Shutdown

log = logging.getLogger("lteam")

T = TypeVar("T")

_POLL_SECONDS = 0.2  # between two looks at how things stand
_FIRST_PAUSE, _PAUSE_SHARE = 0.003, 0.02  # while a cluster starts: seconds, and a share of the wait


class Client(Solver):
    """Solves on the cluster that is up in a workspace."""

    def __init__(self, dir: str | os.PathLike[str], **options: Any) -> None:
        super().__init__(dir, **options)
        self._protocol = ClientProtocol(os.urandom(8).hex())
        self._link: Link | None = None
        self._looked = self._alive = time.monotonic()
        self._absent_since: float | None = None  # or since those who are absent were last named
        self._named: list[str] = []
        self._notices: dict[str, str] = {}  # the last that each member gave

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._link:
            self._link.close()
            self._link = None

    def stream(self, problems: Sequence[Problem]) -> Generator[Result, None, None]:
        run = Run(os.urandom(8).hex(), list(problems))
        self._cancel_leftovers()
        overview = self.overview()
        check_unedited(overview.files | files_read(self.workspace, overview.declarations or ()))
        self._protocol.follow(overview.seq)
        self._protocol.write(run)
        yield from self._complete(Batch(run))

    @property
    def team_spec(self) -> TeamSpec:
        return self._ask_until(lambda overview: overview.team_spec)

    def overview(self, detailed: bool = False) -> Overview:
        """How things stand on the board, now; if `detailed`, with open designs and constraints."""
        self._protocol.inquire(detailed)
        self._wait(lambda: self._protocol.informed)
        assert self._protocol.overview is not None
        return self._protocol.overview

    def post(self, change: Change) -> None:
        """Make a change, and wait until it is logged."""
        self._protocol.write(change)
        self._wait(lambda: not self._protocol.writes)

    def shut_down(self, patience: float = LEASE) -> bool:
        """Stop the board and all local members. Unfinished problems stay in the log."""
        protocol, deadline = self._protocol, time.monotonic() + patience
        protocol.follow(None)
        while not protocol.dismissed and time.monotonic() < deadline and self.workspace.in_use:
            protocol.outbox.append(Shutdown())
            self._exchange()
        return protocol.dismissed

    def _complete(self, batch: Batch) -> Generator[Result, None, None]:
        protocol = self._protocol
        try:
            with self.workspace.watch() as check_workspace:
                while not batch.done:
                    for submit in batch.submissions():
                        protocol.write(submit)
                    yield from map(with_warning_logged, batch.ready())
                    if not batch.done:
                        self._wait(lambda: bool(protocol.entries), check_workspace, self._report)
                        self._fold(batch)
        except KeyboardInterrupt:
            self._abandon(batch)
            begun = [result for result in self._results_so_far(batch) if result.team]
            raise Interrupted(begun) from None
        except BaseException:  # above all, the caller has closed the generator
            if self._link and not batch.done and self.workspace.in_use:
                with suppress(LteamError):
                    self._abandon(batch)
            raise
        finally:
            protocol.follow(None)

    def _fold(self, batch: Batch) -> None:
        while self._protocol.entries:
            batch.fold(self._protocol.entries.popleft())

    def _abandon(self, batch: Batch) -> None:
        """Nobody waits for the rest of this run."""
        self.post(Cancel(batch.run.id))

    def _results_so_far(self, batch: Batch) -> list[Result]:
        """Read the run's entries to the end of the log."""
        overview = self.overview()
        follower = self._protocol.follower
        assert follower is not None
        self._protocol.outbox.append(follower.request())
        self._wait(lambda: follower.after >= overview.seq)
        self._fold(batch)
        return batch.so_far(overview)

    def _declarations(self) -> Sequence[Declaration]:
        return self._ask_until(lambda overview: overview.declarations)

    def _cancel_leftovers(self) -> None:
        """A shared board's other problems are not this client's to touch."""

    def _ask_until(self, read: Callable[[Overview], T | None]) -> T:
        """Ask until the board's answer has what is wanted."""
        start = time.monotonic()
        while not (found := read(self.overview())):
            self._warn_of_absent_members()
            time.sleep(min(_POLL_SECONDS, _FIRST_PAUSE + _PAUSE_SHARE * (time.monotonic() - start)))
        return found

    def _wait(self, until: Callable[[], bool], *periodic: Callable[[], None]) -> None:
        while not until():
            self._exchange()
            if (now := time.monotonic()) >= self._looked + _POLL_SECONDS:
                self._looked = now
                self._check_health()
                for task in periodic:
                    task()

    def _report(self) -> None:
        if self._protocol.overview and self._protocol.informed:
            self._warn_of_absent_members()
            for member in self._protocol.overview.members:
                if member.notice not in ("", self._notices.get(member.name)):
                    log.warning("%s: %s", member.name, member.notice)
                self._notices[member.name] = member.notice
            if self.on_progress:
                self.on_progress(self._protocol.overview)
            self._protocol.inquire()

    def _exchange(self) -> None:
        self._link = self._link or Link(self.workspace.address)
        self._link.exchange(self._protocol, _POLL_SECONDS)

    def _check_health(self) -> None:
        if self.workspace.in_use:
            self._alive = time.monotonic()
        elif time.monotonic() > self._alive + LEASE:
            raise LteamError(
                f"No blackboard is running in {self.workspace}. Start one with `lteam up TEAM`."
            )

    def _warn_of_absent_members(self) -> None:
        overview = self._protocol.overview
        assert overview is not None
        absent = [member.name for member in overview.members if not member.present]
        absent += [] if overview.team_spec else ["the team's agents"]
        now = time.monotonic()
        if not absent:
            self._absent_since, self._named = None, []
        elif self._absent_since is None:
            self._absent_since = now
        elif absent != self._named and now > self._absent_since + QUIET_WAIT:
            self._absent_since, self._named = now, absent
            log.warning("Waiting for %s.", ", ".join(absent))
