"""`lteam roles`: which part does best in which role."""

import json
from pathlib import Path

import click
from msgspec import structs

from lteam.deploy.cli.common import dir_argument, find_workspace
from lteam.deploy.reports.text.terminal import print_blocks


@click.command()
@dir_argument
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each rating.")
def roles(dir: Path | None, as_json: bool) -> None:
    """Show who has learned to play which role, in each situation."""
    from lteam.deploy.reports.role_tables import role_blocks
    from lteam.orgmanager.snapshots import learned

    learning = learned(find_workspace(dir))
    if as_json:
        for rating in learning.roles.ratings():
            print(json.dumps(structs.asdict(rating)))
    else:
        print_blocks(role_blocks(learning))
