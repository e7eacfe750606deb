"""Team files, the launcher, the command line and the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lteam.deploy.client import Client
    from lteam.deploy.cluster import Cluster
    from lteam.deploy.files.team import Team, load_team
    from lteam.deploy.results import Result, Results, read_results
    from lteam.deploy.solver import Interrupted
    from lteam.deploy.spread import Spread
    from lteam.protocol.errors import LteamError

__all__ = [
    "Client",
    "Cluster",
    "Interrupted",
    "LteamError",
    "Result",
    "Results",
    "Spread",
    "Team",
    "load_team",
    "read_results",
]

# Each name loads on first use, because every command and process imports this package.
_HOMES = {
    "Client": "deploy.client",
    "Cluster": "deploy.cluster",
    "Interrupted": "deploy.solver",
    "LteamError": "protocol.errors",
    "Result": "deploy.results",
    "Results": "deploy.results",
    "Spread": "deploy.spread",
    "Team": "deploy.files.team",
    "load_team": "deploy.files.team",
    "read_results": "deploy.results",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"lteam.{_HOMES[name]}"), name)
