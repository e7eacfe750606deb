"""What is on the board for an unfinished problem: designs and constraints, or assignments."""

import time
from collections.abc import Iterator, Mapping

from lteam.blackboard.designs.open_designs import OpenDesigns, Posted
from lteam.blackboard.designs.problem import DesignProblem
from lteam.blackboard.goals.problem import GoalProblem
from lteam.blackboard.problems import OpenProblem
from lteam.deploy.reports.story.design_events import clause
from lteam.deploy.reports.story.problem_log import ProblemLog
from lteam.deploy.reports.text.blocks import Block, Heading, Table, joined
from lteam.deploy.reports.text.formatting import (
    attained,
    first_of,
    in_objective,
    listing,
    objective,
    units_of,
)
from lteam.protocol.log.notes import Bound
from lteam.protocol.problem.names import stem

_FEW = 6  # values or names in a cell
_MOST_DESIGNS = 20  # the newest


def board_blocks(log: ProblemLog, problem: OpenProblem, given: Mapping[int, float]) -> list[Block]:
    """`given` has the time at which each job was assigned."""
    if isinstance(problem, DesignProblem):
        return [*_designs(log, problem.open), *_constraints(log, problem.open)]
    assert isinstance(problem, GoalProblem)
    rows = [
        (one.goal, listing(one.values, most=_FEW), one.agent, one.role, _clock(given[one.job]))
        for one in problem.running.values()
    ]
    table = Table(("goal", "parameters", "agent", "role", "since"), rows)
    return [Heading("Assignments in flight"), table if rows else "None just now."]


def _clock(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))


def _designs(log: ProblemLog, board: OpenDesigns) -> Iterator[Block]:
    team_spec, units = log.result.wiring.team_spec, units_of(log.result.team)
    designs, name = board.designs(), objective(team_spec)
    rows = [
        (
            str(one.number),
            "" if one.score is None else in_objective(team_spec, attained(team_spec, one.score)),
            f"partial, after {one.part}" if one.state == "partial" else one.state,
            listing(one.values, units, _FEW, among=log.result.wiring.readers),
        )
        for one in designs[-_MOST_DESIGNS:]
    ]
    newest = f", the newest {len(rows)} of {len(designs):,}" * (len(rows) < len(designs))
    yield Heading(f"Open designs{newest}")
    yield Table(("design", name, "state", "values"), rows, [name]) if rows else "None just now."


def _constraints(log: ProblemLog, board: OpenDesigns) -> Iterator[Block]:
    units = units_of(log.result.team)

    def said(posted: Posted) -> str:
        if isinstance(posted, Bound):
            return clause(posted, units)
        names = first_of(list(dict.fromkeys(map(stem, posted.names))), _FEW)
        rules = [f"{one} must suit {other}" for one, other in posted.rules]
        model = joined(f"a local model ({posted.kind}) in ", names)
        return joined(model, "; ", first_of(rules, _FEW)) if rules else model

    rows = [
        (one.part, "any" if one.design is None else str(one.design), said(one))
        for one in board.constraints()
    ]
    yield Heading("Constraints on the board")
    yield Table(("part", "design", "constraint"), rows) if rows else "None yet."
