"""Checking a log against itself, and carrying logs over into another workspace."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from msgspec.structs import replace

from lteam.blackboard.designing import Designing
from lteam.blackboard.host import Host
from lteam.blackboard.journal import Journal
from lteam.blackboard.ledger import Ledger, Slot
from lteam.orgmanager import snapshots
from lteam.orgmanager.learning import Learning
from lteam.protocol import records as r
from lteam.protocol.designs import judge
from lteam.protocol.log import Reader
from lteam.protocol.problems import Ending
from lteam.protocol.wiring import Wiring
from lteam.protocol.workspace import Workspace

_COMMIT_EVERY = 2_000  # entries


def discrepancies(entries: Iterable[r.Entry]) -> Iterator[str]:
    """Each recorded result that the logged calls, or advice that the logged story, do not give."""
    ledger, learning = Ledger(), Learning()
    for entry in entries:
        record = entry.record
        if isinstance(record, r.Finished):
            for fault in _unfounded(ledger.slots[record.problem], record.ending):
                yield f"Entry {entry.seq}: {fault}."
        elif isinstance(record, r.Advised) and record.fresh:
            relearned = learning.state.owed[record.problem]
            for field in relearned.__struct_fields__:
                if getattr(relearned, field) != getattr(record.advice, field):
                    yield f"Entry {entry.seq}: the posted {field} are not what the log teaches."
        ledger.apply(entry)
        learning.fold(entry)


def _unfounded(slot: Slot, recorded: Ending) -> Iterator[str]:
    effort = slot.effort
    if effort is None:
        return
    folded = effort.ending(recorded.reason)
    for field in ("design", "assignments", "calls", "faults", "cycles"):
        if getattr(folded, field) != getattr(recorded, field):
            yield f"the result's {field} and the log differ"
    if isinstance(effort, Designing) and (design := recorded.design):
        if any(call not in effort.calls[part] for part, call in design.calls.items()):
            yield "the design rests on a call that is not in the log"
        wiring = Wiring(effort.began.charter, effort.began.declarations)
        relax = "relaxation" not in effort.problem.options.without
        try:
            judged = judge(wiring, design.values, design.calls, relax)
        except ValueError as error:
            yield str(error)
        else:
            if judged != design or (recorded.status == "solved" and not judged.acceptable):
                yield "the design's calls do not give its verdict"


def unfinished(entries: Iterable[r.Entry]) -> Iterator[tuple[Slot, Ending]]:
    """The problems that are in flight at the last of these entries, each with its best so far."""
    ledger = Ledger()
    for entry in entries:
        ledger.apply(entry)
    for slot in ledger.slots.values():
        if slot.effort:
            ending = slot.effort.ending(f"it is unfinished at entry {ledger.seq}")
            yield slot, replace(ending, seconds=ledger.time - slot.clock)


@contextmanager
def writing(workspace: Workspace) -> Iterator[Host]:
    """A board with no members, for changes to a log while no cluster is up. Take the lock first."""
    with closing(Journal(workspace.log)) as journal:
        host = Host(journal, lambda *_: True, time.time())
        yield host
        host.board.stopping = True
        host.commit()


def absorb(target: Workspace, logs: Iterable[Iterable[r.Entry]]) -> None:
    """Append whole logs to a workspace's, numbering their problems on. The caller has the lock."""
    with writing(target) as host:
        _cancel_unfinished(host)
        for entries in logs:
            offset = host.board.ledger.problems
            for entry in entries:
                if record := _renumbered(entry.record, offset):
                    host.board.roster.now = entry.time
                    host.board.write(record)
                if len(host.board.entries) >= _COMMIT_EVERY:
                    host.commit()
            _cancel_unfinished(host)


def relearn(sources: Iterable[Workspace], target: Workspace) -> None:
    """Make a new workspace that holds the sources' logs, and what they teach."""
    with target.create().lock():
        absorb(target, (Reader(source.log) for source in sources))
        snapshots.save(snapshots.caught_up(target), target)


def _cancel_unfinished(host: Host) -> None:
    host.board.cancel(None)
    host.commit()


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
