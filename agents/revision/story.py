"""Posting how the best design came about. The many drafts that led nowhere are left out."""

from lteam.agents.mediator.search import Search
from lteam.agents.revision.drafts import Draft
from lteam.protocol.log.notes import Move
from lteam.protocol.problem.designs import Design


def post(search: Search, draft: Draft, design: Design) -> None:
    """Offer a verified draft's design, after a move for each revision on the way to it."""
    untold: list[Draft] = []
    step: Draft | None = draft
    while step and step.number is None:
        untold.append(step)
        step = step.parent
    for step in reversed(untold):
        step.number = next(search.numbers)
        search.notes.append(_move(search, step, step.number))
    assert draft.number is not None
    search.offer(draft.number, design)


def _move(search: Search, draft: Draft, number: int) -> Move:
    design = search.judge(draft.values)
    before = draft.parent.values if draft.parent else {}
    return Move(
        number,
        draft.leader,
        "revise",
        "accepted" if design.acceptable else "rejected",
        {n: draft.values[n] for n in search.wiring.chosen if draft.values[n] != before.get(n)},
        design.score,
        search.objections(design),
        parent=draft.parent.number if draft.parent else None,
        calls=round(draft.calls),
        method=draft.method,
    )
