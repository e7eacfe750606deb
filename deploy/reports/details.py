"""What the report shows of one problem. Its size is bounded, however long the search was."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from msgspec import Struct

from lteam.deploy.reports import explanation, limits
from lteam.deploy.reports.accounts import Account
from lteam.deploy.reports.blocks import Block, Table
from lteam.deploy.reports.story import Narrator, StoryEvent, goal_events, setbacks, story_of
from lteam.deploy.reports.wording import attained, counted, objective
from lteam.protocol.log.notes import Bound, Concession, Move

T = TypeVar("T")

_MOST_OF_STORY = 150  # notes; the last are kept
_MOST_BESIDE = 60  # notes on other designs
_MOST_DEEDS = 200
_MOST_POINTS = 100
_MOST_VALUES = 6  # that are listed for a move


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
    said: list[Block] = [explanation.verdict(result), *limits.findings(result)]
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
        found.table = explanation.parts_table(result)
        found.margins = [
            Margin(
                limits.limit_row(result, check),
                round(min(max(check.margin, -1.0), 1.0), 3),
                limits.standing(check),
            )
            for check in limits.tightest_first(result)
        ]
    return found


def _negotiation(account: Account) -> tuple[list[tuple[StoryEvent, bool]], str]:
    notes, bests = account.notes, account.bests
    story = set(story_of(account, bests[-1].number)[-_MOST_OF_STORY:] if bests else ())
    told = [n for n, note in enumerate(notes) if isinstance(note, Move | Bound | Concession)]
    shown = sorted([*story, *_spread([n for n in told if n not in story], _MOST_BESIDE)])
    narrator = Narrator(account, _MOST_VALUES)
    events = [(event, n in story) for n in shown for event in narrator.events(notes[n])]
    return events, _left_out(len(told) - len(shown))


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
