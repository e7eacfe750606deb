"""Commands for a cluster that stays up."""

import json
import sys
from pathlib import Path

import click
from msgspec import to_builtins
from msgspec.structs import asdict

from lteam.deploy.api.client import Client
from lteam.deploy.api.cluster import Cluster
from lteam.deploy.cli.common import dir_option, find_workspace, listen_option, say
from lteam.deploy.reports.wording import counted
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.log.notes import Bound, Constraint
from lteam.protocol.wire.messages import LEASE, Standing


@click.command()
@click.argument("team")
@dir_option
@listen_option
def up(team: str, dir: Path | None, listen: str) -> None:
    """Start TEAM's cluster and leave it running, for `lteam submit`."""
    cluster = Cluster(load_team(team), dir, listen=listen)
    cluster.forks = True
    cluster.start(detached=True)
    cluster.close()
    say(f"The cluster is up in {cluster.workspace}.")


@click.command()
@click.argument("team", required=False)
@dir_option
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON.")
def status(team: str | None, dir: Path | None, as_json: bool) -> None:
    """Show who is present and what is in flight. It exits with 1 if no cluster is up."""
    workspace = find_workspace(dir, team)
    if not workspace.in_use:
        say('{"up": false}' if as_json else f"No cluster is up in {workspace}.")
        sys.exit(1)
    with Client(workspace.path) as client:
        now = client.overview(detailed=True)
    name, problems = now.team_spec and now.team_spec.name, list(map(_describe, now.problems))
    if as_json:
        state = {"up": True, "team": name, "members": to_builtins(now.members)}
        click.echo(json.dumps(state | {"finished": now.finished, "problems": problems}))
        return
    lines = [f"{name or 'A blackboard'} is up: {now.finished} finished, {len(problems)} in flight."]
    width = max(len(member.name) for member in now.members)
    for member in now.members:
        where = f"pid {member.pid}" if member.pid else "remote"
        lines.append(f"  {member.name:{width}}  {where if member.present else 'absent'}")
    for standing, one in zip(now.problems, problems, strict=True):
        best = "" if one["cost"] is None else f", best cost {one['cost']:,.6g}"
        lines.append(f"  problem {one['id']}: {one['state']}, {one['calls']:,} calls{best}")
        if standing.designs or standing.constraints:
            designs = counted(len(standing.designs), "open design")
            lines.append(f"    {designs}, {counted(len(standing.constraints), 'constraint')}")
    say("\n".join(lines))


@click.command()
@click.argument("team", required=False)
@dir_option
def down(team: str | None, dir: Path | None) -> None:
    """Stop the cluster. Unfinished problems go on when it next comes up."""
    workspace = find_workspace(dir, team)
    if not workspace.in_use:
        say(f"No cluster is up in {workspace}.")
        return
    with Client(workspace.path) as client:
        client.shut_down()
    workspace.lock(patience=LEASE).close()  # it is free once the last process has ended
    click.echo("The cluster is down.")


def _describe(standing: Standing) -> dict[str, object]:
    ending = standing.ending
    best = ending.design if ending and ending.status == "solved" else None
    return {
        "id": standing.id,
        "state": "running" if ending else "waiting",
        "calls": ending.calls if ending else 0,
        "cost": best.cost if best else None,
        "designs": to_builtins(standing.designs),
        "constraints": list(map(_constraint, standing.constraints)),
    }


def _constraint(posted: Constraint | Bound) -> dict[str, object]:
    """With every field, which the log leaves out where it has its default."""
    fields = {"kind": "bound"} | asdict(posted)
    return {name: value for name, value in fields.items() if name != "withdrawn"}
