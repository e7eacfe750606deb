"""The learned state on disk. It only saves time: the log alone can always give it again."""

from contextlib import suppress

from lteam.orgmanager.learning import Learning
from lteam.protocol.files import write_private
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Level
from lteam.protocol.workspace import Workspace


def save(learning: Learning, workspace: Workspace) -> None:
    # On a full disk the board says so. Whatever fails, the old snapshot still serves.
    with suppress(Exception):
        write_private(workspace.learned, learning.snapshot())


def load(workspace: Workspace) -> Learning:
    """The saved state if it is of this log and this learner, and otherwise a blank one."""
    try:
        learning = Learning(workspace.learned.read_bytes())
    except Exception:  # it is missing, damaged, or of another version
        return Learning()
    state = learning.state
    last = next(iter(Reader(workspace.log, max(0, state.seq - 1), Level.STORY)), None)
    return learning if last and last.time == state.time else Learning()


def caught_up(workspace: Workspace, until: int | None = None) -> Learning:
    """The state that a live manager has at the end of the log, or at the entry `until`."""
    learning = load(workspace.require())
    if until is not None and learning.state.seq > until:
        learning = Learning()
    for entry in Reader(workspace.log, learning.state.seq, Level.STORY, until):
        learning.fold(entry)
    return learning


def learned(workspace: Workspace) -> Learning:
    """All that the workspace's finished problems have taught."""
    learning = caught_up(workspace)
    learning.learn_finished()
    return learning
