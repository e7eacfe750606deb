"""Team files, the launcher, the command line and the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lteam.deploy.api.calls import read_calls
    from lteam.deploy.api.client import Client
    from lteam.deploy.api.cluster import Cluster
    from lteam.deploy.api.collector import read_results
    from lteam.deploy.api.results import Result, Results
    from lteam.deploy.api.solver import Interrupted
    from lteam.deploy.dask.spread import Spread
    from lteam.deploy.reports.page.server import watch
    from lteam.deploy.teamfile.team import Team, load_team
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
    "read_calls",
    "read_results",
    "watch",
]

# Each name loads on first use, because every command and process imports this package.
_HOMES = {
    "Client": "deploy.api.client",
    "Cluster": "deploy.api.cluster",
    "Interrupted": "deploy.api.solver",
    "LteamError": "protocol.errors",
    "Result": "deploy.api.results",
    "Results": "deploy.api.results",
    "Spread": "deploy.dask.spread",
    "Team": "deploy.teamfile.team",
    "load_team": "deploy.teamfile.team",
    "read_calls": "deploy.api.calls",
    "read_results": "deploy.api.collector",
    "watch": "deploy.reports.page.server",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"lteam.{_HOMES[name]}"), name)
