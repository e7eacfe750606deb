"""`lteam schema`: the JSON Schema of team files."""

import json

import click

from lteam.deploy.teamfile.schema import json_schema


@click.command()
def schema() -> None:
    """Print the JSON Schema of a team file, for editors."""
    click.echo(json.dumps(json_schema(), indent=2))
