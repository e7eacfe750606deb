"""Folding a log as the board did, to check its results and to see what was in flight."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from lteam.blackboard.designs import Designing
from lteam.blackboard.state import Ledger, Slot
from lteam.orgmanager.learning import Learning
from lteam.protocol.log import records as r
from lteam.protocol.problem.designs import judge
from lteam.protocol.problem.problems import Ending
from lteam.protocol.problem.wiring import Wiring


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
        relax = effort.problem.options.relax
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
