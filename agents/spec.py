"""All that one agent's process needs from the team file."""

from msgspec import Struct

from lteam.protocol.declarations import Declaration
from lteam.protocol.parameters import Values


class AgentSpec(Struct, frozen=True):
    """Only `declaration` is ever sent to the board."""

    declaration: Declaration
    catalogs: dict[str, dict[str, Values]] = {}  # parameter -> row name -> row
    replicas: int = 1
