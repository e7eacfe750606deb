"""A cluster of one's own: started, used and stopped."""

import os
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any, Self

from lteam.deploy.api.batch import Batch
from lteam.deploy.api.client import Client
from lteam.deploy.api.results import Result
from lteam.deploy.api.resuming import extend, keep_valid, resumable, with_new_budgets
from lteam.deploy.api.solver import Solver, check_unedited
from lteam.deploy.launching.launch import listen_address
from lteam.deploy.launching.launcher import Launcher
from lteam.deploy.teamfile.team import Team
from lteam.protocol.errors import LteamError
from lteam.protocol.log.records import Run
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.messages import MANAGER, MEDIATOR, Cancel, Overview
from lteam.protocol.workspace import WORKSPACES


class Cluster(Client):
    """The blackboard, the manager and a team's agents, each in a process of its own.

    They start on entering a `with` block, or on first use. They never outlive this process.
    """

    forks = False  # whether this process is known to be safe to fork

    def __init__(
        self,
        team: Team,
        dir: str | os.PathLike[str] | None = None,
        *,
        listen: str = "",
        **options: Any,
    ) -> None:
        super().__init__(WORKSPACES / team.team_spec.name if dir is None else dir, **options)
        self.team = team
        self.listen = listen_address(listen)
        self._launcher: Launcher | None = None
        self._abandoned: set[str] = set()  # runs that nobody waits for, but that may be resumed

    def __enter__(self) -> Self:
        self.start()
        return self

    def start(self, detached: bool = False) -> None:
        """Return once every local process has joined. A detached cluster stays up for good."""
        if self._launcher:
            return
        workspace = self.workspace.create()
        self._launcher = Launcher(workspace, self.team, self.listen, detached, self.forks)
        local = {MANAGER, MEDIATOR, *self.team.agents}
        try:
            self._ask_until(lambda now: local <= {one.name for one in now.members if one.present})
            self._check_health()
            self._abandoned = {problem.run for problem in self.overview().problems}
        except BaseException:
            self.close()
            raise
        if detached:
            self._launcher.release()
            self._launcher = None

    def close(self) -> None:
        """Stop every process. Unfinished problems stay in the log, for `resume`."""
        launcher, self._launcher = self._launcher, None
        try:
            if launcher and launcher.running and self._protocol.overview:
                with suppress(LteamError):
                    self.shut_down(patience=2.0)
        finally:
            if launcher:
                launcher.stop(politely=self._protocol.dismissed)
            super().close()

    @property
    def team_spec(self) -> TeamSpec:
        return self.team.team_spec

    def overview(self, detailed: bool = False) -> Overview:
        self.start()
        return super().overview(detailed)

    def resume(self, problems: Sequence[Problem] = ()) -> Generator[Result, None, None]:
        """All results of the workspace's last run, solving only what it had not finished.

        `problems`, if given, must be that run's, but for their limits on calls and time.
        """
        check_unedited(self.team.digests)
        extended = with_new_budgets(resumable(self.workspace, problems), problems)
        if extended and not self.team_spec.goals:
            yield from self.stream(extended)  # a new run, which reuses the calls of the last
            return
        batch = self._last_batch()
        if extended:
            extend(batch, extended)
        keep_valid(
            batch, self.workspace, self.team_spec, self._ask_until(lambda now: now.declarations)
        )
        yield from self._complete(batch)

    def _declarations(self) -> Sequence[Declaration]:
        """Mistakes are found before any process starts, unless a remote agent must say its part."""
        return super()._declarations() if self.team_spec.remote else Solver._declarations(self)

    def _last_batch(self) -> Batch:
        protocol, last = self._protocol, self.overview().last_run
        protocol.follow(last - 1)
        self._wait(lambda: bool(protocol.entries))
        run = protocol.entries.popleft().record
        assert isinstance(run, Run)
        batch = Batch(run)
        self._results_so_far(batch)
        return batch

    def _cancel_leftovers(self) -> None:
        """What an interrupted run left would compete with this one for the agents."""
        self._protocol.writes.clear()
        for run in sorted({problem.run for problem in self.overview().problems} & self._abandoned):
            self.post(Cancel(run))

    def _abandon(self, batch: Batch) -> None:
        self._abandoned.add(batch.run.id)

    def _check_health(self) -> None:
        if self._launcher:
            self._launcher.check()
