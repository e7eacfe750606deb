"""`lteam explain`: why a design is as it is, or why none was found."""

from collections.abc import Iterator
from pathlib import Path

import click

from lteam.deploy.cli.common import dir_argument, find_workspace, problem_option, run_option
from lteam.deploy.reports.problem_selection import Selection
from lteam.deploy.reports.result.explanation import explanation
from lteam.deploy.reports.story.goal_events import setbacks
from lteam.deploy.reports.story.problem_log import ProblemLog, problem_logs
from lteam.deploy.reports.text.blocks import Block, Heading
from lteam.deploy.reports.text.terminal import print_blocks
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Entry, Joined, Level, Submitted
from lteam.protocol.workspace import Workspace


@click.command()
@dir_argument
@run_option
@problem_option
def explain(dir: Path | None, run: int | None, problem: str | None) -> None:
    """Say why each design of the latest run in DIR is as it is, or why none was found."""
    workspace = find_workspace(dir).require()
    wanted, told = Selection(workspace, run, problem), False
    for log in problem_logs(_entries_on(workspace, wanted)):
        if told:
            print()
        print_blocks(_explained(log))
        told = True
    if not told:
        raise LteamError("Work on that has not begun, so there is nothing to explain.")


def _explained(log: ProblemLog) -> Iterator[Block]:
    yield from explanation(log.result)
    if table := setbacks(log):
        yield Heading("Setbacks, and the policies that gave way")
        yield table


def _entries_on(workspace: Workspace, wanted: Selection) -> Iterator[Entry]:
    """The entries on the wanted problems of the latest run that has any; with an id, on one."""
    joined: dict[str, Entry] = {}
    before: list[Entry] = []  # who had joined by then
    chosen: dict[int, tuple[int, Submitted]] = {}  # by index, since a resumed run submits again
    ids: dict[str, None] = {}
    for entry in Reader(workspace.log, level=Level.RESULTS):
        record = entry.record
        if isinstance(record, Joined):
            joined[record.declaration.name] = entry
        elif isinstance(record, Submitted):
            ids[record.spec.id] = None
            if record in wanted:
                same_run = chosen and next(iter(chosen.values()))[1].run == record.run
                if wanted.problem or not same_run:
                    chosen, before = {}, list(joined.values())
                chosen[record.spec.index] = entry.seq, record
    if not chosen:
        near = suggest(wanted.problem, ids.keys() - {wanted.problem}) if wanted.problem else ""
        raise LteamError(wanted.missing() + near)
    numbers = {submitted.problem for _, submitted in chosen.values()}
    yield from before
    for entry in Reader(workspace.log, min(seq for seq, _ in chosen.values()) - 1, Level.STORY):
        if not isinstance(entry.record, Submitted) or entry.record.problem in numbers:
            yield entry
