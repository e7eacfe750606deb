"""Reading a log from its end, for what was done last."""

from collections.abc import Iterator
from typing import TypeVar

from lteam.protocol.log.frames import Reader, first_entries
from lteam.protocol.log.records import Began, Level, Run
from lteam.protocol.workspace import Workspace

R = TypeVar("R", Run, Began)


def newest_first(workspace: Workspace, kind: type[R]) -> Iterator[R]:
    """The records of one kind. An older file of the log is read only when its turn comes."""
    until = None
    for first in reversed(first_entries(workspace.log)):
        records = (one.record for one in Reader(workspace.log, first - 1, Level.RESULTS, until))
        yield from reversed([record for record in records if isinstance(record, kind)])
        until = first - 1
