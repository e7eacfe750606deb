"""What every way of solving offers: on a cluster that is up, on a new one, or over Dask."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from lteam.deploy.api.options import OPTIONS, Order, options_from, problems_from, trade_off_from
from lteam.deploy.api.results import Result, Results
from lteam.deploy.api.shortlist_options import checked
from lteam.deploy.api.starts import MAX_START_VALUES, Start, read_starts, whole_design
from lteam.deploy.teamfile.problem.fix_and_exclude import read_pins
from lteam.protocol.errors import LteamError
from lteam.protocol.files import digest
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.wire.messages import Overview
from lteam.protocol.workspace import Workspace

if TYPE_CHECKING:
    from lteam.deploy.teamfile.team import Team

log = logging.getLogger("lteam")

_BEST_ONLY = dict.fromkeys(["top", "differ_in", "prices", "front"])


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


def with_warning_logged(result: Result) -> Result:
    if result.warning:
        log.warning("In problem %r, %s.", result.id, result.warning)
    return result


class Solver(ABC):
    """Keyword `options` are the defaults of every problem: those of `lteam run`."""

    team: "Team"  # of those that have read its file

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
        order, options = self._split(given)
        return self.solve_many([{**(requirements or {}), **order}], **options)[0]

    def evaluate(self, design: Start | None = None, /, **given: Any) -> Result:
        """Judge one design, with no search. The keywords are those of `solve`."""
        order, options = self._split(given)
        options |= {} if design is None else {"start": design}
        return self._gather(self.evaluations([order], **options))[0]

    def front(
        self,
        requirements: Mapping[str, object] | None = None,
        /,
        *,
        minimize: str | None = None,
        maximize: str | None = None,
        points: int | None = None,
        **given: Any,
    ) -> Results:
        """Designs that trade the objective against one number; or one result, if none is solved."""
        order, options = self._split(given)
        options |= _BEST_ONLY | {"front": trade_off_from(minimize, maximize, points)}
        return Results(self.solve_many([{**(requirements or {}), **order}], **options)[0].lines)

    def solve_many(self, orders: Iterable[Order], **options: Any) -> Results:
        return self._gather(self.problems(orders, **options))

    def problems(self, orders: Iterable[Order], **options: Any) -> list[Problem]:
        read = self._options(options)
        problems = problems_from(self.team_spec, orders, read)
        if len(problems) * sum(map(len, read.start)) > MAX_START_VALUES:
            raise LteamError(
                f"The starts' values, times the problems, may be at most {MAX_START_VALUES:,}."
            )
        return problems

    def evaluations(self, orders: Iterable[Order], **options: Any) -> list[Problem]:
        """Problems that only judge the design given by `fix`, `start` and the defaults."""
        read = self._options(options | _BEST_ONLY)
        design = whole_design(read.start, read.fix, self._wiring("evaluate"))
        judging = replace(read, start=(design,), fix={}, exclude={}, evaluate=True)
        return problems_from(self.team_spec, orders, judging)

    def _declarations(self) -> Sequence[Declaration]:
        return [spec.declaration for spec in self.team.agents.values()]

    def _wiring(self, wanted_by: str) -> Wiring:
        if self.team_spec.goals:
            raise LteamError(f"{wanted_by} is for a design team, but this one has goals.")
        return Wiring(self.team_spec, self._declarations())

    def _options(self, given: Mapping[str, Any]) -> Options:
        given = self.options | dict(given)
        options = options_from(given)
        if given.get("start") is not None:
            options = replace(options, start=read_starts(given["start"], self._wiring("start")))
        if given.get("fix") or given.get("exclude"):
            pins = given.get("fix") or {}, given.get("exclude") or {}
            fix, exclude = read_pins(self._wiring("fix or exclude"), *pins)
            options = replace(options, fix=fix, exclude=exclude)
        if given.get("differ_in") and given.get("top") is None:
            raise LteamError("--differ-in says how the --top N designs differ, so give that too.")
        if options.shortlists:
            wanted = "front" if options.front else "prices" if options.prices else "top"
            options = checked(options, given.get("differ_in"), self._wiring(wanted))
        return options

    def _split(self, given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Keywords, as requirements and options."""
        names = set(OPTIONS) - self.team_spec.requirements.keys()
        options = {name: value for name, value in given.items() if name in names}
        return {name: value for name, value in given.items() if name not in names}, options

    def _gather(self, problems: Sequence[Problem]) -> Results:
        results = Results()
        try:
            with closing(self.stream(problems)) as stream:
                results.extend(stream)
        except Interrupted as interrupted:
            interrupted.results[:0] = results
            raise
        return results
