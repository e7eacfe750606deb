"""What `--resume` takes over from a workspace's last run."""

import logging
from collections.abc import Sequence

from msgspec.structs import replace

from lteam.agents.models.file_dependencies import files_read
from lteam.deploy.api.batch import Batch
from lteam.protocol.errors import LteamError
from lteam.protocol.log.frames import Reader, first_entries
from lteam.protocol.log.records import Began, Level, Run
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.workspace import Workspace

log = logging.getLogger("lteam")


def resumable(workspace: Workspace, problems: Sequence[Problem] = ()) -> Run:
    """The workspace's last run, which `problems` must repeat. This writes nothing."""
    run = _last_run(workspace)
    if run is None:
        raise LteamError(
            f"There is no run to resume in {workspace}. "
            "Name its workspace with --dir, or leave out --resume."
        )
    if problems and not _same_run(run.problems, problems):
        raise LteamError(
            "The workspace's last run has other problems or options. "
            "Repeat its own, give none, or leave out --resume to start afresh."
        )
    return run


def with_new_budgets(run: Run, given: Sequence[Problem]) -> list[Problem]:
    """The run's problems, if the given ones have other limits on calls or time; else none.

    They make a new run, which goes on from the calls and the designs of the last.
    """
    old, new = run.problems[0].options, given[0].options if given else Options()
    budgets = {
        "max_calls": new.max_calls or old.max_calls,
        "max_time": new.max_time or old.max_time,
    }
    options = replace(old, **budgets)
    return [replace(one, options=options) for one in run.problems] if options != old else []


def extend(batch: Batch, problems: list[Problem]) -> None:
    """Give a goal team's run new budgets. It stays one run, so no achieved goal is done again."""
    batch.run = replace(batch.run, problems=problems)
    batch.results = {index: one for index, one in batch.results.items() if not one.unfinished}


def keep_valid(
    batch: Batch, workspace: Workspace, team_spec: TeamSpec, team: tuple[Declaration, ...]
) -> None:
    """Forget the results that were cut short, or that another edition of the team gave."""
    now, reads_data = Began(0, team_spec, team), bool(files_read(workspace, team))
    for index, result in list(batch.results.items()):
        began = result.team
        holds = began and not result.resumable and began.same_team(now)
        if began and result.has_goals and result.solved:  # others' edits would change nothing
            holds = began.same_for(now, {one.agent for one in result.ending.assignments})
        # Old logs have no keys, so they cannot tell whether a model's data has been edited.
        if not holds or (reads_data and began and not _has_keys(began)):
            del batch.results[index]
    done = len(batch.results)
    caveat = " Their results are as logged, and no model is called to confirm them." if done else ""
    log.warning("Resuming: %d of %d problems are done.%s", done, len(batch.run.problems), caveat)


def _has_keys(began: Began) -> bool:
    return any(own.key for own in began.declarations)


def _last_run(workspace: Workspace) -> Run | None:
    """Read back from the end of the log."""
    until = None
    for first in reversed(first_entries(workspace.log)):
        records = (one.record for one in Reader(workspace.log, first - 1, Level.RESULTS, until))
        if runs := [record for record in records if isinstance(record, Run)]:
            return runs[-1]
        until = first - 1
    return None


def _same_run(recorded: Sequence[Problem], given: Sequence[Problem]) -> bool:
    """Options that are left out are taken to be the recorded ones."""
    if [(p.id, p.requirements) for p in recorded] != [(p.id, p.requirements) for p in given]:
        return False
    options = replace(given[0].options, max_calls=None, max_time=None)
    return options in (Options(), replace(recorded[0].options, max_calls=None, max_time=None))
