"""What `--resume` takes over from a workspace's last run."""

import logging
from collections.abc import Sequence

from lteam.deploy.api.batch import Batch
from lteam.deploy.api.options import Order
from lteam.protocol.errors import LteamError
from lteam.protocol.log.frames import Reader, first_entries
from lteam.protocol.log.records import Level, Run
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.workspace import Workspace

log = logging.getLogger("lteam")


def last_orders(workspace: Workspace) -> list[Order]:
    """What the workspace's last run was asked to solve, read back from the end of the log."""
    until = None
    for first in reversed(first_entries(workspace.log)):
        records = (one.record for one in Reader(workspace.log, first - 1, Level.RESULTS, until))
        if runs := [record for record in records if isinstance(record, Run)]:
            return [(problem.id, problem.requirements) for problem in runs[-1].problems]
        until = first - 1
    return []


def to_resume(last: Batch | None, problems: Sequence[Problem]) -> Batch | None:
    """The last run, unless there is none, or it is complete and `problems` are other ones."""
    if last and (not problems or _same_run(last.run.problems, problems)):
        return last
    if last and len(last.results) < len(last.run.problems):
        raise LteamError(
            "The workspace's interrupted run has other problems or options. "
            "Repeat its own, give none, or leave out --resume to start afresh."
        )
    log.warning("There is no interrupted run to resume, so this one starts afresh.")
    return None


def keep_valid(batch: Batch, team_spec: TeamSpec, team: tuple[Declaration, ...]) -> None:
    """Forget the results that were cut short, or that another edition of the team gave."""
    for index, result in list(batch.results.items()):
        began = result.team
        if (
            result.cancelled
            or not began
            or (began.team_spec, began.declarations) != (team_spec, team)
        ):
            del batch.results[index]
    log.warning(
        "Resuming: %d of %d problems are done.", len(batch.results), len(batch.run.problems)
    )


def _same_run(recorded: Sequence[Problem], given: Sequence[Problem]) -> bool:
    """Options that are left out are taken to be the recorded ones."""
    if [(p.id, p.requirements) for p in recorded] != [(p.id, p.requirements) for p in given]:
        return False
    return given[0].options in (Options(), recorded[0].options)
