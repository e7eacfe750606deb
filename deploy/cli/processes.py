"""`lteam blackboard`, `manager` and `agent`: one process each."""

import signal
import sys
from contextlib import nullcontext
from pathlib import Path

import click

from lteam.deploy.cli.common import dir_option, find_workspace, listen_option
from lteam.deploy.cli.invite import read_invitation
from lteam.deploy.launching.launch import Launch, listen_address
from lteam.deploy.launching.loading import load_numpy
from lteam.deploy.launching.supervisor import supervise
from lteam.deploy.launching.unsupervised import bound_to
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.workspace import WORKSPACES, Workspace


@click.command()
@click.argument("team", required=False)
@dir_option
@listen_option
def blackboard(team: str | None, dir: Path | None, listen: str) -> None:
    """Run the blackboard and its mediator, for TEAM or else for the first agent's team."""
    team_spec = load_team(team).team_spec if team and not Workspace(team).log.is_dir() else None
    workspace = find_workspace(dir, team).create()
    launch = Launch(str(workspace), listen_address(listen), team_spec, manager=False)
    with workspace.lock():
        sys.exit(supervise(launch))


@click.command()
@click.argument("team", required=False)
@dir_option
def manager(team: str | None, dir: Path | None) -> None:
    """Run the organization manager. TEAM only serves to name the workspace."""
    load_numpy()
    from lteam.orgmanager.process import run_manager

    workspace = find_workspace(dir, team).create()
    with bound_to(workspace):
        run_manager(workspace)


@click.command()
@click.argument("team")
@click.argument("name")
@dir_option
@click.option(
    "--connect",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="Join a blackboard on another host, with this file from `lteam invite`.",
)
def agent(team: str, name: str, dir: Path | None, connect: Path | None) -> None:
    """Run the agent NAME of TEAM. It waits for the blackboard, and stops with it."""
    loaded = load_team(team, only=name)
    if name not in loaded.agents:
        raise LteamError(f"{team} has no model for {name!r}.{suggest(name, loaded.agents)}")
    invitation = read_invitation(connect) if connect else None
    workspace = Workspace(dir or WORKSPACES / loaded.team_spec.name).create()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    load_numpy()
    from lteam.agents.process import run_agent

    to = invitation or workspace.address
    with nullcontext() if invitation else bound_to(workspace):  # a guest's holds only its output
        run_agent(loaded.agents[name], loaded.team_spec, loaded.digests, to, workspace)
