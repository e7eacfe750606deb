"""What `--resume` takes over from a workspace's last run."""

import logging
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import astuple, replace

from lteam.agents.models.file_dependencies import files_read
from lteam.deploy.api.batch import Batch
from lteam.deploy.api.newest_first import newest_first
from lteam.deploy.api.results import Result
from lteam.protocol.errors import LteamError
from lteam.protocol.log.records import Began, Run
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.workspace import Workspace

log = logging.getLogger("lteam")


def resumable(workspace: Workspace, problems: Sequence[Problem] = ()) -> Run:
    """The workspace's last run, which `problems` must repeat. This writes nothing."""
    run = next(newest_first(workspace, Run), None)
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
    """The run's problems, if the given ones have other limits on calls or time; else none."""
    old, new = run.problems[0].options, given[0].options if given else Options()
    budgets = {
        "max_calls": new.max_calls or old.max_calls,
        "max_time": new.max_time or old.max_time,
    }
    options = replace(old, **budgets)
    return [replace(one, options=options) for one in run.problems] if options != old else []


def extend(batch: Batch, problems: list[Problem]) -> None:
    """Give a run new budgets. It stays one run, so nothing that was finished is done again."""
    batch.run = replace(batch.run, problems=problems)
    batch.results = {index: one for index, one in batch.results.items() if not one.unfinished}


def keep_valid(
    batch: Batch, workspace: Workspace, team_spec: TeamSpec, team: tuple[Declaration, ...]
) -> None:
    """Forget the results that were cut short, or that another edition of the team gave."""
    reads_data = bool(files_read(workspace, team))

    def holds(result: Result) -> bool:
        began = result.team
        # Old logs have no keys, so they cannot tell whether a model's data has been edited.
        if not began or (reads_data and not any(own.key for own in began.declarations)):
            return False
        now = Began(0, team_spec, tuple(_with_lists_of(began, own) for own in team))
        if result.has_goals and result.solved:  # others' edits would change nothing
            return began.same_for(now, {one.agent for one in result.ending.assignments})
        return not result.resumable and began.same_team(now)

    batch.results = {index: result for index, result in batch.results.items() if holds(result)}
    done = len(batch.results)
    caveat = " Their results are as logged, and no model is called to confirm them." if done else ""
    log.warning("Resuming: %d of %d problems are done.%s", done, len(batch.run.problems), caveat)


def _with_lists_of(began: Began, own: Declaration) -> Declaration:
    """Only a call shows which results are lists, and this agent may have made none yet."""
    logged = (one for one in began.declarations if one.name == own.name)
    lengths = Counter(name.rpartition("[")[0] for one in logged for name in _names(one))
    return own.spread({name: lengths[name] for name in _names(own) & lengths.keys()})


def _names(own: Declaration) -> set[str]:
    return {*own.inputs, *own.outputs, *own.readings}


def _same_run(recorded: Sequence[Problem], given: Sequence[Problem]) -> bool:
    """Options that are left out are taken to be the recorded ones."""
    if [(p.id, p.requirements) for p in recorded] != [(p.id, p.requirements) for p in given]:
        return False
    new = replace(given[0].options, max_calls=None, max_time=None)
    each = zip(*map(astuple, (new, Options(), recorded[0].options)), strict=True)
    return all(value in (default, old) for value, default, old in each)
