"""Which of a search's notes led to one design."""

from lteam.deploy.reports.story.problem_log import ProblemLog
from lteam.protocol.log.notes import Bound, Concession, Constraint, Move


def story_of(log: ProblemLog, design: int) -> list[int]:
    """The places of the notes on a design and its ancestors, and on the terms that they met."""
    notes = log.notes
    moves = {place: note for place, note in enumerate(notes) if isinstance(note, Move)}
    parents = {move.design: move.parent for move in moves.values() if move.parent is not None}
    lineage = {design}
    ancestor = design
    while (ancestor := parents.get(ancestor, design)) not in lineage:
        lineage.add(ancestor)
    end = max((place for place, move in moves.items() if move.design == design), default=0)
    is_best = bool(log.bests) and log.bests[-1].number == design
    places, ours, posted = [], False, set()
    standing: dict[tuple[str, ...], int] = {}  # of what other designs led to, only the last word
    for place, note in enumerate(notes):
        if isinstance(note, Move):
            ours = note.design in lineage
        if isinstance(note, Move | Bound) and ours:
            places.append(place)
        elif isinstance(note, Constraint) and note.design in lineage and note not in posted:
            # A part posts again after each call. What it posts on an ancestor later is no cause.
            posted.add(note)
            places += [place] * (place < end or note.design == design)
        elif isinstance(note, Bound) and note.design is None and place < end:
            key = note.part, note.parameter, note.sense
            standing[key] = place
            if note.withdrawn:
                del standing[key]
        elif isinstance(note, Concession) and (is_best or place < end):
            standing[note.part, note.limit] = place
    return sorted([*places, *standing.values()])
