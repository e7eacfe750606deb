"""What `lteam replay --story` prints."""

from collections.abc import Iterable, Iterator

from lteam.deploy.reports.problem_selection import Selection
from lteam.deploy.reports.result.explanation import title, verdict
from lteam.deploy.reports.story.design_events import Narrator
from lteam.deploy.reports.story.events import StoryEvent
from lteam.deploy.reports.story.goal_events import goal_events
from lteam.deploy.reports.story.lineage import story_of
from lteam.deploy.reports.story.problem_log import ProblemLog, problem_logs
from lteam.deploy.reports.text.blocks import Block, Table
from lteam.deploy.reports.text.terminal import print_blocks
from lteam.protocol.errors import LteamError
from lteam.protocol.log.notes import Move
from lteam.protocol.log.records import Entry


def print_story(entries: Iterable[Entry], wanted: Selection, design: str) -> None:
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
    yield _events_table(events, header)
    yield verdict(result)


def _events_table(events: Iterable[StoryEvent], header: str) -> Table:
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
