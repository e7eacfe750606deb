"""Which client waits for each run, and whether it is still there.

A client counts as alive for as long as its connection is open. ZeroMQ keeps that off the client's
own thread, so one that is slow to read its results, or is suspended, needs no heartbeat.
"""

from collections.abc import Container

from lteam.blackboard.members.roster import Origin
from lteam.protocol.wire.messages import PING_INTERVAL

# Seconds. A cluster that dies with its client has ended by then, and leaves its run to be resumed.
GRACE = 3.0


class Clients:
    def __init__(self) -> None:
        self._origins: dict[str, Origin] = {}  # by run
        self._lost: dict[str, float] = {}  # when each run's connection was found closed
        self._probed = 0.0

    def submitted(self, run: str, origin: Origin) -> None:
        self._origins[run] = origin
        self._lost.pop(run, None)

    def unreachable(self, origin: Origin, now: float) -> None:
        for run, its_origin in self._origins.items():
            if its_origin == origin:
                self._lost.setdefault(run, now)

    def keep(self, runs: Container[str]) -> None:
        self._origins = {run: origin for run, origin in self._origins.items() if run in runs}
        self._lost = {run: since for run, since in self._lost.items() if run in runs}

    def abandoned(self, now: float) -> list[str]:
        return [run for run, since in self._lost.items() if now >= since + GRACE]

    def to_probe(self, now: float) -> list[Origin]:
        """Who is due a message, since only sending one tells that a connection has closed."""
        if self._probed <= now < self._probed + PING_INTERVAL:
            return []
        self._probed = now
        return list(self._origins.values())
