"""`lteam up`, `status` and `down`: a cluster that stays up."""

import json
import sys
from pathlib import Path

import click
from msgspec import to_builtins
from msgspec.structs import asdict

from lteam.deploy.api.client import Client
from lteam.deploy.api.cluster import Cluster
from lteam.deploy.cli.common import dir_option, find_workspace, listen_option, say
from lteam.deploy.reports.result.call_times import usage_of
from lteam.deploy.reports.text.formatting import attained, counted, listing, scored
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.log.notes import Bound, Constraint
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.problems import Usage
from lteam.protocol.problem.team_spec import TeamSpec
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
    name = now.team_spec and now.team_spec.name
    problems = [_describe(standing, now.team_spec) for standing in now.problems]
    agents = {own.name for own in now.declarations or ()} | now.usage.keys()
    usage = {agent: now.usage.get(agent, Usage()) for agent in agents}
    if as_json:
        counts = {agent: asdict(one) for agent, one in usage.items()}
        members = [asdict(member) | counts.get(member.name, {}) for member in now.members]
        state = {"up": True, "team": name, "members": members}
        click.echo(json.dumps(state | {"finished": now.finished, "problems": problems}))
        return
    lines = [f"{name or 'A blackboard'} is up: {now.finished} finished, {len(problems)} in flight."]
    width = max(len(member.name) for member in now.members)
    for member in now.members:
        where = f"pid {member.pid}" if member.pid else "remote"
        done = usage_of(usage[member.name]) if member.name in usage else ""
        cells = f"{member.name:{width}}", f"{where if member.present else 'absent':11}", done
        lines.append("  ".join(["", *cells, member.notice]).rstrip())
    for standing, one in zip(now.problems, problems, strict=True):
        design = _best(standing)
        best = f", best {scored(now.team_spec, design.score)}" if design and now.team_spec else ""
        lines.append(f"  problem {one['id']}: {one['state']}, {one['calls']:,} calls{best}")
        if standing.designs or standing.constraints:
            designs = counted(len(standing.designs), "open design")
            lines.append(f"    {designs}, {counted(len(standing.constraints), 'constraint')}")
        for job in standing.assignments:
            goal = f"{job.goal} ({listing(job.parameters)})" if job.parameters else job.goal
            lines.append(f"    {job.agent} as {job.role} has had {goal} for {job.seconds:.1f} s")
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


def _best(standing: Standing) -> Design | None:
    design = standing.ending.design if standing.ending else None
    return design if design and design.acceptable else None


def _describe(standing: Standing, team_spec: TeamSpec | None) -> dict[str, object]:
    ending, best = standing.ending, _best(standing)
    return {
        "id": standing.id,
        "state": "running" if ending else "waiting",
        "calls": ending.calls if ending else 0,
        "cost": best.cost if best else None,
        "objective": attained(team_spec, best.score) if best and team_spec else None,
        "designs": to_builtins(standing.designs),
        "constraints": list(map(_constraint, standing.constraints)),
        "assignments": to_builtins(standing.assignments),
    }


def _constraint(posted: Constraint | Bound) -> dict[str, object]:
    """With every field, which the log leaves out where it has its default."""
    fields = {"kind": "bound"} | asdict(posted)
    return {name: value for name, value in fields.items() if name != "withdrawn"}
