"""The story of one design, or of one goal problem: who did what, who objected, and why."""

from collections import Counter
from collections.abc import Iterable, Iterator

from lteam.deploy.reports.problem_selection import Selection
from lteam.deploy.reports.result.explanation import title, verdict
from lteam.deploy.reports.story.design_events import TEAM, Narrator, StoryEvent
from lteam.deploy.reports.story.problem_log import ProblemLog, problem_logs
from lteam.deploy.reports.text.blocks import Block, Table
from lteam.deploy.reports.text.formatting import listing
from lteam.deploy.reports.text.terminal import print_blocks
from lteam.protocol.errors import LteamError
from lteam.protocol.goals.assignments import Abandoned, Assigned, Outcome, Withdrawn
from lteam.protocol.log.notes import Bound, Concession, Constraint, Move
from lteam.protocol.log.records import Entry


def tell(entries: Iterable[Entry], wanted: Selection, design: str) -> None:
    """Print the story of `design`, a number or "best", in the latest problem that is wanted."""
    log = max(
        (one for one in problem_logs(entries) if one.result.submitted in wanted),
        key=lambda one: (bool(one.result.team), one.result.submitted.problem),
        default=None,
    )
    if log is None:
        raise LteamError(wanted.missing())
    print_blocks(_story(log, design))


def _story(log: ProblemLog, design: str) -> Iterator[Block]:
    result = log.result
    if result.has_goals:
        events, header = list(goal_events(log)), "job"
    else:
        places, header = story_of(log, _numbered(log, design)), "design"
        events = [event for _, event in Narrator(log).story(places)]
    yield title(result)
    yield events_table(events, header)
    yield verdict(result)


def events_table(events: Iterable[StoryEvent], header: str) -> Table:
    rows, last = [], None
    for event in events:
        fresh = event.number not in (None, last)
        rows.append((str(event.number) if fresh else "", event.who, event.text))
        last = event.number if fresh else last
    return Table((header, "who", "what"), rows, right=[header])


def _numbered(log: ProblemLog, design: str) -> int:
    known = {note.design for note in log.notes if isinstance(note, Move)}
    if design == "best" and log.bests:
        return log.bests[-1].number
    if design.isdecimal() and len(design) < 20 and int(design) in known:
        return int(design)
    problem = f"Problem {log.result.id}"
    if not known:
        raise LteamError(f"{problem} has no design to tell of: {log.result.reason}.")
    listed = ", ".join(map(str, sorted(known)[-20:]))
    best = "`best` or " * bool(log.bests)
    raise LteamError(
        f"{problem} has no story of a design {design!r}. "
        f"Give {best}one of {'..., ' * (len(known) > 20)}{listed}."
    )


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


def goal_events(log: ProblemLog) -> Iterator[StoryEvent]:
    """One event for each assignment that ended, and one for each policy that gave way."""
    running: dict[int, Assigned] = {}
    for record in log.goal_records:
        match record:
            case Assigned():
                running[record.job] = record
                for policy in record.suspended:
                    said = f"is given {_job(record)}, for want of another. Suspended: {policy}"
                    yield StoryEvent(record.job, record.agent, "suspension", said)
            case Outcome(error=""):
                raised = (
                    f"{e.name} ({listing(e.values)})" if e.values else e.name for e in record.events
                )
                found = f", and raises {', '.join(raised)}" if record.events else ""
                yield StoryEvent(
                    record.job, record.agent, "achieved", f"achieves {_job(record)}{found}"
                )
            case Outcome():
                yield StoryEvent(
                    record.job, record.agent, "failed", f"fails {_job(record)}: {record.error}"
                )
            case Withdrawn() if job := running.get(record.job):
                yield StoryEvent(job.job, job.agent, "withdrawn", f"is relieved of {_job(job)}")
            case Abandoned():
                yield StoryEvent(None, TEAM, "failed", f"gives up: {record.reason}")


def setbacks(log: ProblemLog) -> Table | None:
    """What went wrong in a goal problem, with how often."""
    counts = Counter((e.who, e.text) for e in goal_events(log) if e.kind != "achieved")
    rows = [(who, text, f"{count:,}") for (who, text), count in counts.items()]
    return Table(("who", "what", "times"), rows, right=["times"]) if rows else None


def _job(job: Assigned | Outcome) -> str:
    given = f" ({listing(job.values)})" if job.values else ""
    return f"{job.goal}{given} as {job.role}"
