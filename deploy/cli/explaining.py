"""Commands that put a workspace's log into words and pictures."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from lteam.deploy.cli.common import dir_argument, find_workspace, problem_option, run_option, say
from lteam.deploy.reports.accounts import Account, accounts
from lteam.deploy.reports.blocks import Block, Heading
from lteam.deploy.reports.explanation import explanation
from lteam.deploy.reports.selection import Selection
from lteam.deploy.reports.story import setbacks
from lteam.deploy.reports.terminal import print_blocks
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Entry, Joined, Level, Submitted
from lteam.protocol.workspace import Workspace

_PATIENCE = 3  # seconds
_NICENESS = 10  # on a busy core, about a tenth of a share


@click.command()
@dir_argument
@run_option
@problem_option
def explain(dir: Path | None, run: int | None, problem: str | None) -> None:
    """Say why each design of the latest run in DIR is as it is, or why none was found."""
    workspace = find_workspace(dir).require()
    wanted, told = Selection(workspace, run, problem), False
    for account in accounts(_entries_on(workspace, wanted)):
        if told:
            print()
        print_blocks(_explained(account))
        told = True
    if not told:
        raise LteamError("Work on that has not begun, so there is nothing to explain.")


@click.command()
@dir_argument
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The page to write. By default report.html in the workspace.",
)
@run_option
@problem_option
def report(dir: Path | None, out: Path | None, run: int | None, problem: str | None) -> None:
    """Write the results in the workspace DIR as one HTML page, and print its path.

    The page holds every run. --run and --problem say which problem it opens on.
    """
    from lteam.deploy.reports.page import write_report

    workspace = find_workspace(dir).require()
    out = out or workspace.path / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):  # so that a slip replaces no model or table
        raise LteamError(f"--out {out} must end in .html.")
    write_report(workspace, out, Selection(workspace, run, problem))
    say(str(out))


@click.command()
@dir_argument
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free one.")
def watch(dir: Path | None, port: int) -> None:
    """Serve the report of the workspace DIR, live, and print its address. Ctrl-C ends it.

    It listens on this machine alone, and only reads. Whoever has the address can see the page.
    """
    from lteam.deploy.reports import watching

    os.nice(_NICENESS)  # the run comes first
    with watching.watch(_awaited(dir).path, port) as watcher, suppress(KeyboardInterrupt):
        say(watcher.url)
        watcher.wait()


def _awaited(dir: Path | None) -> Workspace:
    """The run that makes the workspace may have started only a moment ago."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with suppress(LteamError):
            return find_workspace(dir).require()
        time.sleep(0.1)
    return find_workspace(dir).require()


def _explained(account: Account) -> Iterator[Block]:
    yield from explanation(account.result)
    if table := setbacks(account):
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
