"""`lteam invite`: admitting an agent from another host."""

import json
import socket
from pathlib import Path

import click
import msgspec

from lteam.blackboard.members.keys import Keyring
from lteam.deploy.cli.common import dir_option, find_workspace
from lteam.deploy.launching.launch import listen_address
from lteam.protocol.errors import LteamError
from lteam.protocol.files import write_private
from lteam.protocol.wire.link import Invitation
from lteam.protocol.workspace import Workspace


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
        read_invitation(out)  # only an invitation is ever overwritten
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


def read_invitation(path: Path) -> Invitation:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Invitation)
    except msgspec.DecodeError:
        raise LteamError(f"{path} is not a file from `lteam invite`.") from None
