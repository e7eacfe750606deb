"""`lteam replay`: results from a workspace's log, with no models and no sockets."""

import json
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, groupby, islice
from pathlib import Path

import click
from msgspec import to_builtins

from lteam.deploy.api.collector import in_order
from lteam.deploy.api.results import Result
from lteam.deploy.cli.common import find_workspace, problem_option, run_option
from lteam.deploy.cli.solve.printer import Printer
from lteam.deploy.reports.problem_selection import Selection
from lteam.protocol.errors import LteamError
from lteam.protocol.log.frames import Reader, first_entries
from lteam.protocol.log.records import Entry, Level
from lteam.protocol.workspace import Workspace

_FOLDER = click.Path(path_type=Path, file_okay=False)


@click.command()
@click.argument("dirs", metavar="[DIR]...", nargs=-1, type=_FOLDER)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each problem.")
@click.option("--until", type=click.IntRange(1), metavar="N", help="Stop after message N.")
@click.option("--messages", is_flag=True, help="Print every message, as a line of JSON.")
@click.option("--story", metavar="DESIGN", help="Tell one design's story: its number, or `best`.")
@run_option
@problem_option
@click.option("--check", is_flag=True, help="Check that the log gives its results and ratings.")
@click.option("--relearn", type=_FOLDER, metavar="NEW", help="Learn from the logs, into NEW.")
def replay(
    dirs: tuple[Path, ...],
    as_json: bool,
    until: int | None,
    messages: bool,
    story: str | None,
    run: int | None,
    problem: str | None,
    check: bool,
    relearn: Path | None,
) -> None:
    """Rebuild results from the log of the workspace DIR. --relearn can read several."""
    workspaces = [find_workspace(dir).require() for dir in dirs or [None]]
    if relearn:
        _relearn(workspaces, Workspace(relearn))
        return
    if len(workspaces) > 1:
        raise LteamError("Only --relearn reads several workspaces.")
    (workspace,) = workspaces
    wanted = Selection(workspace, run, problem, until)
    if messages:
        for entry in _entries(workspace, until, Level.WORK):
            print(json.dumps(to_builtins(entry)))
    elif story:
        from lteam.deploy.reports.story.printing import print_story

        print_story(_entries(workspace, until, Level.STORY), wanted, story)
    else:
        _show(_results(workspace, until), wanted, as_json)
    if check:
        _check(workspace, until)


def _entries(workspace: Workspace, until: int | None, level: Level) -> Iterator[Entry]:
    reader = Reader(workspace.log, level=level, until=until)
    yield from reader
    if reader.cut and not workspace.in_use:
        click.echo("The log's last record was cut short, and is passed over.", err=True)


def _results(workspace: Workspace, until: int | None) -> Iterator[Result]:
    yield from in_order(_entries(workspace, until, Level.RESULTS))
    if until:
        from lteam.deploy.replay.check import unfinished

        for slot, ending in unfinished(Reader(workspace.log, until=until)):
            yield Result(slot.submitted, slot.began, ending, cancelled=True)


def _show(results: Iterator[Result], wanted: Selection, as_json: bool) -> None:
    results = (one for one in results if one.submitted in wanted)
    if wanted.problem is not None:
        results = iter(deque(results, maxlen=1))
    first = list(islice(results, 2))
    if wanted.problem is not None and not first:
        raise LteamError(wanted.missing("result for a problem"))
    with closing(Printer(as_json, [result.id for result in first])) as printer:
        for run, of_run in groupby(chain(first, results), lambda one: one.submitted.run):
            if first[1:] and not as_json and len(wanted.runs) > 1 and run in wanted.runs:
                print(f"Run {wanted.runs[run]}")
            for result in of_run:
                printer.add(result)


def _check(workspace: Workspace, until: int | None) -> None:
    from lteam.deploy.launching.loading import load_numpy

    load_numpy()
    from lteam.deploy.replay.check import discrepancies

    found = list(discrepancies(Reader(workspace.log, until=until)))
    click.echo("\n".join(found) or "The log gives the recorded results and ratings.", err=True)
    sys.exit(1 if found else 0)


def _relearn(sources: list[Workspace], target: Workspace) -> None:
    from lteam.deploy.replay.offline import relearn

    if first_entries(target.log):
        raise LteamError(f"{target} is already a workspace. --relearn takes a new folder.")
    relearn(sources, target)
    click.echo(f"What the logs teach is now in {target}.", err=True)
