"""Changing a log while no cluster is up, and carrying logs over into another workspace."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from msgspec.structs import replace

from lteam.blackboard.journal import Journal
from lteam.blackboard.logged_board import LoggedBoard
from lteam.orgmanager import snapshots
from lteam.protocol.log import records as r
from lteam.protocol.log.frames import Reader
from lteam.protocol.workspace import Workspace

_COMMIT_EVERY = 2_000  # entries


@contextmanager
def writing(workspace: Workspace) -> Iterator[LoggedBoard]:
    """A board with no members, for changes to a log while no cluster is up. Take the lock first."""
    with closing(Journal(workspace.log)) as journal:
        logged = LoggedBoard(journal, lambda *_: True, time.time(), launch="offline")
        yield logged
        logged.board.stopping = True
        logged.commit()


def absorb(target: Workspace, logs: Iterable[Iterable[r.Entry]]) -> None:
    """Append whole logs to a workspace's, numbering their problems on. The caller has the lock."""
    with writing(target) as logged:
        _cancel_unfinished(logged)
        for entries in logs:
            offset = logged.board.state.problems
            for entry in entries:
                if record := _renumbered(entry.record, offset):
                    logged.board.roster.now = entry.time
                    logged.board.write(record)
                if len(logged.board.entries) >= _COMMIT_EVERY:
                    logged.commit()
            _cancel_unfinished(logged)


def relearn(sources: Iterable[Workspace], target: Workspace) -> None:
    """Make a new workspace that holds the sources' logs, and what they teach."""
    with target.create().lock():
        absorb(target, (Reader(source.log) for source in sources))
        snapshots.save(snapshots.caught_up(target), target)


def _cancel_unfinished(logged: LoggedBoard) -> None:
    logged.board.cancel(None)
    logged.commit()


def _renumbered(record: r.Record, offset: int) -> r.Record | None:
    match record:
        case r.Checkpoint() | r.Seeded():
            return None
        case r.Submitted():
            return replace(record, problem=record.problem + offset, horizon=record.horizon + offset)
        case r.Advised():
            return replace(record, problem=record.problem + offset, fresh=False)
        case _ if isinstance(record, r.ProblemRecord):
            return replace(record, problem=record.problem + offset)
    return record
