"""What passes between the launcher and the supervisor."""

import os
import re

from msgspec import Struct, field

from lteam.agents.spec import AgentSpec
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.team_spec import TeamSpec

FATAL = "error: "  # starts the message of a process that is no use restarting
FATAL_STATUS = 2  # its exit code


class Launch(Struct, frozen=True):
    workspace: str
    listen: str = ""
    team_spec: TeamSpec | None = None  # None if the first local agent is to say what the team is
    agents: dict[str, AgentSpec] = {}
    files: dict[str, str] = {}
    detached: bool = False
    manager: bool = True
    id: str = field(default_factory=lambda: os.urandom(8).hex())  # tells a resume from a crash


def listen_address(address: str) -> str:
    if address and not re.fullmatch(r"tcp://\S+:(\d+|\*)", address):
        raise LteamError(f"{address!r} is not an address of the form tcp://HOST:PORT.")
    return address
