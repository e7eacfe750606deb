"""Folding a log as the board did, to check its results and to see what was in flight."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from lteam.blackboard.designs.confirmation import unconfirmed
from lteam.blackboard.designs.problem import DesignProblem
from lteam.blackboard.state import BoardState, Slot
from lteam.orgmanager.learning import Learning
from lteam.protocol.log import records as r
from lteam.protocol.problem.designs import Design, judge
from lteam.protocol.problem.problems import Ending
from lteam.protocol.search.advice import Advice
from lteam.protocol.search.versions import LEARNER


def discrepancies(entries: Iterable[r.Entry]) -> Iterator[str]:
    """Each recorded result that the logged calls, or advice that the logged story, do not give."""
    state, learning = BoardState(), Learning()
    for entry in entries:
        record = entry.record
        if isinstance(record, r.Finished):
            for fault in _faults_in_result(state.slots[record.problem], record.ending):
                yield f"Entry {entry.seq}: {fault}."
        elif isinstance(record, r.Advised) and record.fresh:
            for field in _differences_in_advice(record.advice, learning.state.owed[record.problem]):
                yield f"Entry {entry.seq}: the posted {field} are not what the log teaches."
        state.apply(entry)
        learning.fold(entry)


def _differences_in_advice(posted: r.PostedAdvice, relearned: r.PostedAdvice) -> list[str]:
    # Another learner may well have advised otherwise.
    if posted == relearned or posted.learned.author != LEARNER:
        return []
    theirs, ours = Advice.read(posted), Advice.read(relearned)
    return [
        field for field in ours.__struct_fields__ if getattr(ours, field) != getattr(theirs, field)
    ]


def _faults_in_result(slot: Slot, recorded: Ending) -> Iterator[str]:
    problem = slot.problem
    if problem is None:
        return
    folded = problem.ending(recorded.reason)
    for field in ("design", "assignments", "calls", "faults", "cycles", "outputs"):
        if getattr(folded, field) != getattr(recorded, field):
            yield f"the result's {field} and the log differ"
    if isinstance(problem, DesignProblem) and recorded.design:
        shortlist, solved = recorded.shortlist, recorded.status == "solved"
        if folded.shortlist != shortlist:
            yield "the result's shortlist and the log differ"
        if solved and unconfirmed(problem.ledgers, recorded.design, *shortlist.designs):
            yield "the design rests on a call from before a resume that no live call confirmed"
        for design in (recorded.design, *shortlist.top, *shortlist.front):
            yield from _faults_in_design(problem, design, solved)
        for price in shortlist.prices:
            yield from _faults_in_design(problem, price.design, accepted=False)


def _faults_in_design(problem: DesignProblem, design: Design, accepted: bool) -> Iterator[str]:
    logged = {part: ledger.calls for part, ledger in problem.ledgers.items()}
    if any(calls.get(design.calls[p].point) != design.calls[p] for p, calls in logged.items()):
        yield "the design rests on a call that is not in the log"
    relax = problem.problem.options.relax
    try:
        judged = judge(problem.wiring, design.values, design.calls, relax, design.sizes)
    except ValueError as error:
        yield str(error)
    else:
        if judged != design or (accepted and not judged.acceptable):
            yield "the design's calls do not give its verdict"


def unfinished(entries: Iterable[r.Entry]) -> Iterator[tuple[Slot, Ending]]:
    """The problems that are in flight at the last of these entries, each with its best so far."""
    state = BoardState()
    for entry in entries:
        state.apply(entry)
    for slot in state.slots.values():
        if slot.problem:
            ending = slot.problem.ending(f"it is unfinished at entry {state.seq}")
            yield slot, replace(ending, seconds=state.time - slot.clock)
