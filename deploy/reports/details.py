"""What the report shows of one problem. Its size is bounded, however long the search was."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from msgspec import Struct

from lteam.deploy.reports import explanation, limits
from lteam.deploy.reports.accounts import Account
from lteam.deploy.reports.blocks import Block, Table
from lteam.deploy.reports.narration import Narrator, StoryEvent
from lteam.deploy.reports.parts import left_out, parts_table
from lteam.deploy.reports.story import goal_events, setbacks, story_of
from lteam.deploy.reports.wording import attained, counted, objective
from lteam.protocol.log.notes import Bound, Concession, Move, Note

T = TypeVar("T")

_MOST_OF_STORY = 150  # events; the last are kept
_MOST_BESIDE = 60  # notes on other designs
_MOST_DEEDS = 200
_MOST_POINTS = 100


class Margin(Struct, array_like=True):
    cells: Sequence[str]
    share: float
    standing: limits.Standing


class Detail(Struct, omit_defaults=True):
    title: str
    status: str
    said: list[Block]
    table: Table | None = None  # the design, or the goals achieved
    setbacks: Table | None = None
    margins: list[Margin] = []
    objective: str = ""
    curve: list[tuple[int, float, bool]] = []  # calls, the best objective, and if it is relaxed
    lanes: list[str] = []
    events: list[tuple[StoryEvent, bool]] = []  # and whether each is part of the result's story
    left_out: str = ""


def detail(account: Account, runs: Mapping[str, int]) -> Detail:
    result, team = account.result, account.result.team
    said: list[Block] = [explanation.verdict(result), *explanation.warnings(result)]
    said += [*limits.findings(result), *left_out(result)]
    said += explanation.failures(result.ending.faults, result.team_files, result.has_goals)
    found = Detail(explanation.title(result, runs), result.status, said)
    if team is None:
        return found
    if result.has_goals:
        found.table = _shortened(explanation.assignments_table(result, by_parameters=True))
        found.setbacks = _shortened(setbacks(account))
        found.lanes = [own.name for own in team.declarations]
        found.events, found.left_out = _assignments(account)
        return found
    found.lanes = list(result.wiring.parts)
    found.events, found.left_out = _negotiation(account)
    found.objective = objective(team.team_spec)
    found.curve = [
        (best.calls, _short(attained(team.team_spec, best.design.score)), best.design.steps > 0)
        for best in _spread([one for one in account.bests if one.design.acceptable], _MOST_POINTS)
    ]
    if found.curve:
        found.curve.append((result.calls, *found.curve[-1][1:]))
    if result.ending.design:
        found.table = parts_table(result)
        found.margins = [
            Margin(
                limits.limit_row(result, group),
                round(min(max(group.worst.margin, -1.0), 1.0), 3),
                group.standing,
            )
            for group in limits.tightest_first(result)
        ]
    return found


def _negotiation(account: Account) -> tuple[list[tuple[StoryEvent, bool]], str]:
    notes, bests, narrator = account.notes, account.bests, Narrator(account, terse=True)
    places = story_of(account, bests[-1].number) if bests else []
    story, told = list(narrator.story(places)), set(places)
    others = [n for n, note in enumerate(notes) if n not in told and _is_step(note)]
    beside = _spread(others, _MOST_BESIDE)
    events = [(n, event, True) for n, event in story[-_MOST_OF_STORY:]]
    omitted = len(story) - len(events) + len(others) - len(beside)
    events += [(n, event, False) for n in beside for event in narrator.events(n)]
    return [one[1:] for one in sorted(events, key=lambda one: one[0])], _left_out(omitted)


def _is_step(note: Note) -> bool:
    """Beside the story, the rounds of critiques and of local models would crowd out the rest."""
    if isinstance(note, Move):
        return note.role != "critique" or bool(note.situation)
    return isinstance(note, Bound | Concession)


def _assignments(account: Account) -> tuple[list[tuple[StoryEvent, bool]], str]:
    """Setbacks are thinned out apart, so that a few are not lost among many successes."""
    events = list(goal_events(account))
    smooth = [n for n, event in enumerate(events) if event.kind == "achieved"]
    rough = [n for n, event in enumerate(events) if event.kind != "achieved"]
    shown = sorted([*_spread(smooth, _MOST_DEEDS), *_spread(rough, _MOST_DEEDS)])
    return [(events[n], True) for n in shown], _left_out(len(events) - len(shown))


def _spread(items: list[T], most: int) -> list[T]:
    """At most so many, at even intervals from the first to the last."""
    if len(items) <= most:
        return items
    return [items[n * (len(items) - 1) // (most - 1)] for n in range(most)]


def _shortened(table: Table | None) -> Table | None:
    if table is None or len(table.rows) <= _MOST_DEEDS:
        return table
    rest = [f"and {len(table.rows) - _MOST_DEEDS:,} more", *[""] * (len(table.header) - 1)]
    return Table(table.header, [*table.rows[:_MOST_DEEDS], rest], table.right)


def _left_out(count: int) -> str:
    return f"It leaves out {counted(count, 'step')}, which the log keeps." if count else ""


def _short(value: float) -> float:
    return float(f"{value:.8g}")
