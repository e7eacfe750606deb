"""The CURVE keys of a workspace: its own pair, and the public key of each invited agent."""

import json
import re
from pathlib import Path

import zmq

from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.files import write_private
from lteam.protocol.wire.link import Invitation
from lteam.protocol.wire.messages import MANAGER, MEDIATOR
from lteam.protocol.workspace import Workspace


class Keyring:
    def __init__(self, workspace: Workspace) -> None:
        self.folder = workspace.keys

    def own_pair(self) -> tuple[str, str]:
        """The board's public and secret key, made on first use."""
        path = self.folder / "board.json"
        if not path.exists():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            write_private(path, json.dumps(_new_pair()).encode())
        public, secret = json.loads(path.read_bytes())
        return public, secret

    def invite(self, name: str, address: str) -> Invitation:
        """Admit a new key under this name, in place of any earlier one. Its secret is not kept."""
        path = self._file_of(name)
        server_key, _ = self.own_pair()
        public, secret = _new_pair()
        write_private(path, public.encode())
        return Invitation(name, address, server_key, public, secret)

    def revoke(self, name: str) -> None:
        try:
            self._file_of(name).unlink()
        except FileNotFoundError:
            near = suggest(name, self.guests().values())
            raise LteamError(f"Nobody is invited as {name!r}.{near}") from None

    def guests(self) -> dict[str, str]:
        """The name that each public key admits."""
        found = {}
        for path in self.folder.glob("*.pub"):
            try:
                found[path.read_text()] = path.stem
            except FileNotFoundError:  # revoked just now
                continue
        return found

    def _file_of(self, name: str) -> Path:
        if name in (MANAGER, MEDIATOR) or not re.fullmatch(r"\w[\w.-]{0,99}", name):
            raise LteamError(f"{name!r} cannot be the name of an invited agent.")
        return self.folder / f"{name}.pub"


def _new_pair() -> tuple[str, str]:
    public, secret = zmq.curve_keypair()
    return public.decode(), secret.decode()
