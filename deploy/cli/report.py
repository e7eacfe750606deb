"""`lteam report` and `lteam watch`: the HTML page, as a file or live."""

import os
import time
from contextlib import suppress
from pathlib import Path

import click

from lteam.deploy.cli.common import dir_argument, find_workspace, problem_option, run_option, say
from lteam.deploy.reports.problem_selection import Selection
from lteam.protocol.errors import LteamError
from lteam.protocol.workspace import Workspace

_WAIT_FOR_WORKSPACE = 3  # seconds
_NICENESS = 10  # on a busy core, about a tenth of a share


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
    from lteam.deploy.reports.page.html_file import write_report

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
    from lteam.deploy.reports.page import server

    os.nice(_NICENESS)  # the run comes first
    with server.watch(_awaited(dir).path, port) as watcher, suppress(KeyboardInterrupt):
        say(watcher.url)
        watcher.wait()


def _awaited(dir: Path | None) -> Workspace:
    """The run that makes the workspace may have started only a moment ago."""
    deadline = time.monotonic() + _WAIT_FOR_WORKSPACE
    while time.monotonic() < deadline:
        with suppress(LteamError):
            return find_workspace(dir).require()
        time.sleep(0.1)
    return find_workspace(dir).require()
