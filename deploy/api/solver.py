"""What every way of solving offers: on a cluster that is up, on a new one, or over Dask."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from lteam.deploy.api.options import OPTIONS, Order, options_from, problems_from
from lteam.deploy.api.results import Result, Results
from lteam.protocol.errors import LteamError
from lteam.protocol.files import digest
from lteam.protocol.problem.problems import Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.messages import Overview
from lteam.protocol.workspace import Workspace


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `results` holds what was not yet given out, with the best designs so far."""

    def __init__(self, results: Iterable[Result]) -> None:
        super().__init__()
        self.results = Results(results)


def check_unedited(digests: Mapping[str, str]) -> None:
    """A loaded model goes on as it was, and its results would pass for the edited one's."""
    for path, known in digests.items():
        if digest(Path(path)) != known:
            raise LteamError(
                f"{path} has changed since the team was loaded. Load it again and restart the "
                "cluster: `lteam down`, then `lteam up TEAM`."
            )


class Solver(ABC):
    """Keyword `options` are the defaults of every problem: those of `lteam run`."""

    def __init__(self, dir: str | os.PathLike[str], **options: Any) -> None:
        options_from(options)
        self.workspace = Workspace(dir)
        self.options = options
        self.on_progress: Callable[[Overview], None] | None = None

    @property
    @abstractmethod
    def team_spec(self) -> TeamSpec: ...

    @abstractmethod
    def stream(self, problems: Sequence[Problem]) -> Generator[Result, None, None]:
        """Each result as soon as it, and all before it, are there."""

    def solve(self, requirements: Mapping[str, object] | None = None, /, **given: Any) -> Result:
        """Solve one problem. A keyword that names no requirement is taken for an option."""
        names = set(OPTIONS) - self.team_spec.requirements.keys()
        options = {name: given.pop(name) for name in names & given.keys()}
        return self.solve_many([{**(requirements or {}), **given}], **options)[0]

    def solve_many(self, orders: Iterable[Order], **options: Any) -> Results:
        results = Results()
        try:
            with closing(self.stream(self.problems(orders, **options))) as stream:
                results.extend(stream)
        except Interrupted as interrupted:
            interrupted.results[:0] = results
            raise
        return results

    def problems(self, orders: Iterable[Order], **options: Any) -> list[Problem]:
        return problems_from(self.team_spec, orders, options_from(self.options | options))
