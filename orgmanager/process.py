"""The manager's process."""

import os
import time

from lteam.orgmanager import snapshots
from lteam.orgmanager.manager import Manager
from lteam.protocol.wire.link import Link
from lteam.protocol.wire.messages import PING_INTERVAL
from lteam.protocol.workspace import Workspace

_SNAPSHOT_INTERVAL = 10.0  # seconds


def run_manager(workspace: Workspace) -> None:
    """Learn and advise until the board shuts down."""
    learning = snapshots.load(workspace)
    manager = Manager(learning, os.getpid())
    saved, due = learning.state.seq, time.monotonic() + _SNAPSHOT_INTERVAL
    with Link(workspace.address) as link:
        while not manager.dismissed:
            link.exchange(manager, PING_INTERVAL)
            if learning.state.seq != saved and (manager.dismissed or time.monotonic() >= due):
                snapshots.save(learning, workspace)
                saved, due = learning.state.seq, time.monotonic() + _SNAPSHOT_INTERVAL
