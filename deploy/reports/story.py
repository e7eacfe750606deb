"""The story of one design, or of one goal problem: who did what, who objected, and why."""

from collections import Counter
from collections.abc import Iterable, Iterator

from lteam.deploy.reports.accounts import Account, accounts
from lteam.deploy.reports.blocks import Block, Table
from lteam.deploy.reports.explanation import title, verdict
from lteam.deploy.reports.narration import TEAM, Narrator, StoryEvent
from lteam.deploy.reports.selection import Selection
from lteam.deploy.reports.terminal import print_blocks
from lteam.deploy.reports.wording import listing
from lteam.protocol.errors import LteamError
from lteam.protocol.goals.assignments import Abandoned, Assigned, Outcome, Withdrawn
from lteam.protocol.log.notes import Bound, Concession, Constraint, Move
from lteam.protocol.log.records import Entry


def tell(entries: Iterable[Entry], wanted: Selection, design: str) -> None:
    """Print the story of `design`, a number or "best", in the latest problem that is wanted."""
    account = max(
        (one for one in accounts(entries) if one.result.submitted in wanted),
        key=lambda one: (bool(one.result.team), one.result.submitted.problem),
        default=None,
    )
    if account is None:
        raise LteamError(wanted.missing())
    print_blocks(_story(account, design))


def _story(account: Account, design: str) -> Iterator[Block]:
    result = account.result
    if result.has_goals:
        events, header = list(goal_events(account)), "job"
    else:
        places, header = story_of(account, _numbered(account, design)), "design"
        events = [event for _, event in Narrator(account).story(places)]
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


def _numbered(account: Account, design: str) -> int:
    known = {note.design for note in account.notes if isinstance(note, Move)}
    if design == "best" and account.bests:
        return account.bests[-1].number
    if design.isdecimal() and len(design) < 20 and int(design) in known:
        return int(design)
    problem = f"Problem {account.result.id}"
    if not known:
        raise LteamError(f"{problem} has no design to tell of: {account.result.reason}.")
    listed = ", ".join(map(str, sorted(known)[-20:]))
    best = "`best` or " * bool(account.bests)
    raise LteamError(
        f"{problem} has no story of a design {design!r}. "
        f"Give {best}one of {'..., ' * (len(known) > 20)}{listed}."
    )


def story_of(account: Account, design: int) -> list[int]:
    """The places of the notes on a design and its ancestors, and on the terms that they met."""
    notes = account.notes
    moves = {place: note for place, note in enumerate(notes) if isinstance(note, Move)}
    parents = {move.design: move.parent for move in moves.values() if move.parent is not None}
    lineage = {design}
    ancestor = design
    while (ancestor := parents.get(ancestor, design)) not in lineage:
        lineage.add(ancestor)
    end = max((place for place, move in moves.items() if move.design == design), default=0)
    is_best = bool(account.bests) and account.bests[-1].number == design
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


def goal_events(account: Account) -> Iterator[StoryEvent]:
    """One event for each assignment that ended, and one for each policy that gave way."""
    running: dict[int, Assigned] = {}
    for deed in account.deeds:
        match deed:
            case Assigned():
                running[deed.job] = deed
                for policy in deed.suspended:
                    said = f"is given {_job(deed)}, for want of another. Suspended: {policy}"
                    yield StoryEvent(deed.job, deed.agent, "suspension", said)
            case Outcome(error=""):
                raised = (
                    f"{e.name} ({listing(e.values)})" if e.values else e.name for e in deed.events
                )
                found = f", and raises {', '.join(raised)}" if deed.events else ""
                yield StoryEvent(deed.job, deed.agent, "achieved", f"achieves {_job(deed)}{found}")
            case Outcome():
                yield StoryEvent(
                    deed.job, deed.agent, "failed", f"fails {_job(deed)}: {deed.error}"
                )
            case Withdrawn() if job := running.get(deed.job):
                yield StoryEvent(job.job, job.agent, "withdrawn", f"is relieved of {_job(job)}")
            case Abandoned():
                yield StoryEvent(None, TEAM, "failed", f"gives up: {deed.reason}")


def setbacks(account: Account) -> Table | None:
    """What went wrong in a goal problem, with how often."""
    counts = Counter((e.who, e.text) for e in goal_events(account) if e.kind != "achieved")
    rows = [(who, text, f"{count:,}") for (who, text), count in counts.items()]
    return Table(("who", "what", "times"), rows, right=["times"]) if rows else None


def _job(job: Assigned | Outcome) -> str:
    given = f" ({listing(job.values)})" if job.values else ""
    return f"{job.goal}{given} as {job.role}"
