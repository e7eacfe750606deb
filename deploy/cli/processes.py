"""Commands that run one process each, and the invitations of remote ones."""

import json
import signal
import socket
import sys
from pathlib import Path

import click
import msgspec

from lteam.blackboard.keys import Keyring
from lteam.deploy.cli.common import dir_option, find_workspace, listen_option
from lteam.deploy.files.team import load_team
from lteam.deploy.launch import Launch, listen_address
from lteam.deploy.supervisor import supervise
from lteam.deploy.threads import load_numpy
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.link import Invitation
from lteam.protocol.workspace import WORKSPACES, Workspace, write_private


@click.command()
@click.argument("team", required=False)
@dir_option
@listen_option
def blackboard(team: str | None, dir: Path | None, listen: str) -> None:
    """Run the blackboard and its mediator. TEAM only serves to name the workspace."""
    workspace = find_workspace(dir, team).create()
    with workspace.lock():
        sys.exit(supervise(Launch(str(workspace), listen_address(listen))))


@click.command()
@click.argument("team", required=False)
@dir_option
def manager(team: str | None, dir: Path | None) -> None:
    """Run the organization manager. TEAM only serves to name the workspace."""
    load_numpy()
    from lteam.orgmanager.process import run_manager

    run_manager(find_workspace(dir, team).create())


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
    invitation = _read_invitation(connect) if connect else None
    workspace = Workspace(dir or WORKSPACES / loaded.charter.name).create()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    load_numpy()
    from lteam.agents.process import run_agent

    to = invitation or workspace.address
    files = {str(path): digest for path, digest in loaded.files.items()}
    run_agent(loaded.agents[name], loaded.charter, files, to, workspace.output_of(name))


@click.command()
@click.argument("name")
@dir_option
@click.option(
    "--address",
    metavar="tcp://HOST:PORT",
    help="Where the agent finds the blackboard. By default, where it last listened.",
)
@click.option("--out", type=click.Path(path_type=Path), help="By default NAME.invite.")
@click.option("--revoke", is_flag=True, help="Shut the agent out, even if it is connected.")
def invite(
    name: str, dir: Path | None, address: str | None, out: Path | None, revoke: bool
) -> None:
    """Write the file that admits the agent NAME, and no other. It replaces an earlier one."""
    workspace = find_workspace(dir).create()
    keyring = Keyring(workspace)
    if revoke:
        keyring.revoke(name)
        click.echo(f"The invitation of {name!r} is revoked.")
        return
    address = listen_address(address) if address else _last_address(workspace)
    out = out or Path(f"{name}.invite")
    if out.exists():
        _read_invitation(out)  # only an invitation is ever overwritten
    write_private(out, msgspec.json.encode(keyring.invite(name, address)))
    click.echo(out)
    click.echo(
        f"Keep it secret. There, run: lteam agent TEAM {name} --connect {out.name}", err=True
    )


def _last_address(workspace: Workspace) -> str:
    known = json.loads(workspace.connection.read_bytes()) if workspace.connection.exists() else {}
    if "listen" not in known:
        raise LteamError(
            f"The blackboard of {workspace} is not listening for other hosts. "
            "Start it with --listen first, or give --address tcp://HOST:PORT."
        )
    host, _, port = known["listen"].removeprefix("tcp://").rpartition(":")
    return f"tcp://{socket.gethostname() if host in ('0.0.0.0', '[::]') else host}:{port}"


def _read_invitation(path: Path) -> Invitation:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Invitation)
    except msgspec.DecodeError:
        raise LteamError(f"{path} is not a file from `lteam invite`.") from None
