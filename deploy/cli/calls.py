"""`lteam calls`: a model's logged calls as a table."""

from pathlib import Path

import click

from lteam.deploy.api.calls import columns_of, read_calls
from lteam.deploy.cli.common import dir_argument, find_workspace, say
from lteam.deploy.reports.table_files import check_out, write_table
from lteam.deploy.reports.text.formatting import counted
from lteam.protocol.errors import LteamError


@click.command()
@dir_argument
@click.option("--agent", help="Whose calls. A team of one needs no name.")
@click.option(
    "--out", required=True, type=click.Path(path_type=Path, dir_okay=False), help="CSV or xlsx."
)
def calls(dir: Path | None, agent: str | None, out: Path) -> None:
    """Write the calls that a model has made in the workspace DIR, as `history` reads them."""
    workspace = find_workspace(dir).require()
    check_out(out, workspace)
    if not (rows := read_calls(workspace.path, agent)):
        raise LteamError("The model, as it was last run, has made no call in this workspace.")
    write_table(out, columns_of(rows), rows)
    say(f"{out} has {counted(len(rows), 'call')}.")
