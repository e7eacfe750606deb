"""What the report shows of one problem. Its size is bounded, however long the search was."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec import Struct

from lteam.deploy.api.results import Result
from lteam.deploy.reports.page.design_data import Sheet, sheet
from lteam.deploy.reports.result import explanation, shortlists
from lteam.deploy.reports.result.design_table import left_out
from lteam.deploy.reports.story.design_events import Narrator
from lteam.deploy.reports.story.events import StoryEvent
from lteam.deploy.reports.story.goal_events import goal_events, setbacks
from lteam.deploy.reports.story.lineage import story_of
from lteam.deploy.reports.story.problem_log import UNFINISHED, ProblemLog
from lteam.deploy.reports.table_files import no_formula
from lteam.deploy.reports.text.blocks import Block, Heading, Table, abridged, whole
from lteam.deploy.reports.text.formatting import (
    attained,
    counted,
    listing,
    objective,
    rounded,
    titled,
    units_of,
)
from lteam.protocol.log.notes import Bound, Concession, Move, Note

T = TypeVar("T")

_MOST_OF_STORY = 150  # events; the last are kept
_MOST_BESIDE = 60  # notes on other designs
_MOST_JOBS = 200
_MOST_OPENED = 5000  # rows behind an "and N more"
_MOST_POINTS = 100


class Choices(Struct):
    """A table whose rows open designs."""

    title: str
    table: Table
    sheets: list[int]  # the place of each row's among the problem's
    note: str


class Front(Struct):
    x: str
    y: str
    points: list[tuple[float | None, float | None]]
    choices: Choices


class Detail(Struct, omit_defaults=True):
    given: str
    said: list[Block]
    records: list[list[tuple[object, object]]]  # its rows in a saved table, as `--out` has them
    board: Sequence[Block] = ()  # if it is unfinished
    sheets: list[Sheet] = []  # its own design first
    choices: list[Choices] = []
    front: Front | None = None
    goals: list[Block] = []
    objective: str = ""
    curve: list[tuple[int, float, bool]] = []  # calls, the best objective, and if it is relaxed
    lanes: list[str] = []
    events: list[tuple[StoryEvent, bool]] = []  # and whether each is part of the result's story
    left_out: str = ""


def detail(log: ProblemLog, board: Sequence[Block] = (), running: bool = False) -> Detail:
    result, team = log.result, log.result.team
    said: list[Block] = [(explanation.progress if running else explanation.verdict)(result)]
    if running and result.solved and result.reason != UNFINISHED:
        said.append("It rests on earlier calls, and live ones have yet to confirm it.")
    said += [*explanation.warnings(result), *left_out(result), *shortlists.nothing_to_list(result)]
    said += explanation.failures(result.ending.faults, result.team_files, result.has_goals)
    records = [[(no_formula(n), no_formula(v)) for n, v in it.items()] for it in result.records()]
    found = Detail(listing(result.requirements, units_of(team)), said, records, board)
    if team is None:
        return found
    if result.has_goals:
        found.goals = _goals(log)
        found.lanes = [own.name for own in team.declarations]
        found.events, found.left_out = _assignments(log)
        return found
    found.lanes = [part for part in result.wiring.parts if part not in result.wiring.agentless]
    found.events, found.left_out = _search_steps(log)
    name = objective(team.team_spec)
    found.objective = titled(name, units_of(team).get(name, ""))
    found.curve = [
        (best.calls, rounded(attained(team.team_spec, best.design.score)), best.design.steps > 0)
        for best in _thinned([one for one in log.bests if one.design.acceptable], _MOST_POINTS)
    ]
    if found.curve:
        found.curve.append((max(result.calls, found.curve[-1][0]), *found.curve[-1][1:]))
    if result.ending.design:
        _add_designs(found, result)
    return found


def _add_designs(found: Detail, result: Result) -> None:
    found.sheets = [sheet("", result)]

    def choices(listed: shortlists.Listed) -> Choices:
        places = []
        for name, one in listed.designs:
            is_own = one.ending.design == result.ending.design
            places.append(0 if is_own else len(found.sheets))
            found.sheets += [] if is_own else [sheet(name, one)]
        return Choices(listed.title, listed.table, places, listed.note)

    lists = shortlists.runners_up(result), shortlists.prices(result)
    found.choices = [choices(listed) for listed in lists if listed]
    if result.trade_off and (front := shortlists.front(result)):
        traded = titled(result.trade_off.name, shortlists.traded_unit(result))
        points = [(point.traded, point.objective) for point in result.front]
        found.front = Front(traded, found.objective, points, choices(front))


def _goals(log: ProblemLog) -> list[Block]:
    tables = {
        "Outputs": explanation.outputs_table(log.result),
        "Achieved": explanation.assignments_table(log.result, by_parameters=True),
        "Setbacks": setbacks(log),
    }
    shown = ((Heading(title), _shortened(it)) for title, it in tables.items() if it and it.rows)
    return [block for pair in shown for block in pair]


def _search_steps(log: ProblemLog) -> tuple[list[tuple[StoryEvent, bool]], str]:
    notes, bests, narrator = log.notes, log.bests, Narrator(log, terse=True)
    places = story_of(log, bests[-1].number) if bests else []
    story, told = list(narrator.story(places)), set(places)
    others = [n for n, note in enumerate(notes) if n not in told and _is_step(note)]
    beside = _thinned(others, _MOST_BESIDE)
    events = [(n, event, True) for n, event in story[-_MOST_OF_STORY:]]
    omitted = len(story) - len(events) + len(others) - len(beside)
    events += [(n, event, False) for n in beside for event in narrator.events(n)]
    return [one[1:] for one in sorted(events, key=lambda one: one[0])], _left_out(omitted)


def _is_step(note: Note) -> bool:
    """Beside the story, the rounds of critiques and of local models would crowd out the rest."""
    if isinstance(note, Move):
        return note.role != "critique" or bool(note.situation)
    return isinstance(note, Bound | Concession)


def _assignments(log: ProblemLog) -> tuple[list[tuple[StoryEvent, bool]], str]:
    """Setbacks are thinned out apart, so that a few are not lost among many successes."""
    events = list(goal_events(log))
    smooth = [n for n, event in enumerate(events) if event.kind == "achieved"]
    rough = [n for n, event in enumerate(events) if event.kind != "achieved"]
    shown = sorted([*_thinned(smooth, _MOST_JOBS), *_thinned(rough, _MOST_JOBS)])
    return [(events[n], True) for n in shown], _left_out(len(events) - len(shown))


def _thinned(items: list[T], most: int) -> list[T]:
    """At most so many, at even intervals from the first to the last."""
    if len(items) <= most:
        return items
    return [items[n * (len(items) - 1) // (most - 1)] for n in range(most)]


def _shortened(table: Table) -> Table:
    shown, rest = table.rows[:_MOST_JOBS], table.rows[_MOST_JOBS:]
    if not rest:
        return table
    lines = [", ".join(filter(None, map(whole, row))) for row in rest[:_MOST_OPENED]]
    lines += [_left_out(len(rest) - len(lines))] * (len(rest) > len(lines))
    more = abridged(f"and {len(rest):,} more", "\n".join(lines))
    return Table(table.header, [*shown, ["", more, *[""] * (len(table.header) - 2)]], table.right)


def _left_out(count: int) -> str:
    return f"It leaves out {counted(count, 'step')}, which the log keeps." if count else ""
