"""What came of a problem, as Python gives it.

The reports build on this module, so a result loads them only when it is asked to show itself.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from msgspec import structs, to_builtins

from lteam.deploy.api.limit_groups import LimitGroup, tightest_first
from lteam.deploy.api.result_rows import json_line, plain_values, table_row, traded_value
from lteam.protocol.log.records import Began, Submitted
from lteam.protocol.problem.designs import Check, Design, checks
from lteam.protocol.problem.measures import measures
from lteam.protocol.problem.names import nested
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.problems import Ending, Options, Status, Stopped, Usage
from lteam.protocol.problem.rules import RULES
from lteam.protocol.problem.shortlists import Shortlist, TradeOff, best_distinct
from lteam.protocol.problem.wiring import Wiring


@dataclass(frozen=True, repr=False)
class Result:
    """What came of one problem."""

    submitted: Submitted
    team: Began | None  # None if it ended before it could begin
    ending: Ending
    cancelled: bool = False
    team_files: dict[str, str] = field(default_factory=dict, compare=False)  # by agent, if known
    place: int = 1  # among the best designs, or on a front

    @property
    def id(self) -> str:
        return self.submitted.spec.id

    @property
    def requirements(self) -> Values:
        return self.submitted.spec.requirements

    @property
    def options(self) -> Options:
        return self.submitted.spec.options

    @property
    def status(self) -> Status:
        return self.ending.status

    @property
    def solved(self) -> bool:
        return self.status == "solved"

    @property
    def reason(self) -> str:
        """Why it ended where it did."""
        return self.ending.reason

    @property
    def warning(self) -> str:
        """A fault of lteam's own that the search got over, if there was one."""
        return self.ending.warning

    @property
    def stopped(self) -> Stopped:
        """`reason`, as a code."""
        return "interrupted" if self.cancelled else self.ending.stopped

    @property
    def unfinished(self) -> bool:
        """Whether it was cut short, so that more work might give another result."""
        return self.stopped not in ("converged", "target")

    @property
    def resumable(self) -> bool:
        """Whether a plain `--resume` goes on with it: it was stopped by none of its own options."""
        return self.stopped in ("interrupted", "outage")

    @property
    def only_judged(self) -> bool:
        """Whether it is the verdict on a given design, with no search."""
        return self.options.evaluate

    @property
    def reported(self) -> Design | None:
        """The design, by plain names, if it is acceptable or was only to be judged."""
        return self.ending.design if self.solved or self.only_judged else None

    @property
    def objective(self) -> float | None:
        """The output that the team maximizes or minimizes, or else the cost."""
        design = self.reported
        return self.wiring.team_spec.sign * design.score if design else None

    @property
    def cost(self) -> float | None:
        if self.has_goals:
            return self.ending.cost
        return self.reported.cost if self.reported else None

    @property
    def design(self) -> dict[str, Any]:
        """The chosen values, with lists, dicts by case, and None for no row.

        Unless it is solved, or was only to be judged, there are none; see `nearest`.
        """
        return self.nearest if self.reported else {}

    @property
    def nearest(self) -> dict[str, Any]:
        """The chosen values of the best design that was tried, acceptable or not."""
        found = self.ending.design
        return self._nested(found, self.wiring.chosen) if found else {}

    @property
    def outputs(self) -> dict[str, Any]:
        if self.has_goals:
            return self.ending.outputs
        if not self.reported:
            return {}
        return self._nested(self.reported, self.wiring.producer) | traded_value(self)

    @property
    def governing(self) -> dict[str, str]:
        """By `part.limit`, the case that leaves a limit the least to spare."""
        return {group.key: group.cases[0] for group in self.limit_groups if group.by_case}

    @property
    def relaxed(self) -> dict[str, float]:
        given = (check for check in self.checks if check.steps and self.solved)
        return {f"{check.part}.{check.limit.name}": check.bound for check in given}

    @cached_property
    def alternatives(self) -> list["Result"]:
        """With `top`, the next best designs in order, each as if it were the result."""
        options, top = self.options, self.ending.shortlist.top
        # If it was cut short, the best design may be newer than the list.
        ranked = [self.reported, *top] if self.reported and top else []
        others = best_distinct(ranked, options.differ_in, options.top)[1:]
        return [self._showing(design, place) for place, design in enumerate(others, 2)]

    @property
    def prices(self) -> dict[str, float]:
        """By `part.limit`, how much better the objective of its `eased` design is."""
        best, prices = self.reported, self.ending.shortlist.prices
        return {
            f"{p.part}.{p.limit}": max(best.score - p.design.score, 0.0) for p in prices if best
        }

    @cached_property
    def eased(self) -> dict[str, "Result"]:
        """By `part.limit`, the best design with that limit eased. Its `checks` may show a miss."""
        prices = self.ending.shortlist.prices
        return {f"{price.part}.{price.limit}": self._showing(price.design) for price in prices}

    @cached_property
    def front(self) -> list["Result"]:
        """The points of a front, from the best objective to the best `traded` value."""
        designs = self.ending.shortlist.front
        return [self._showing(design, place) for place, design in enumerate(designs, 1)]

    @property
    def lines(self) -> list["Result"]:
        """Those that `--json` prints a line for: the points of its front, or else itself."""
        return self.front or [self]

    @property
    def trade_off(self) -> TradeOff | None:
        return self.options.front

    @property
    def traded(self) -> float | None:
        """The value that a front trades the objective against."""
        trade_off, design = self.trade_off, self.reported
        measure = measures(self.wiring).get(trade_off.name) if trade_off and design else None
        return measure.of(design, self.wiring) if measure and design else None

    @property
    def assignments(self) -> list[dict[str, Any]]:
        return [to_builtins(achievement) for achievement in self.ending.assignments]

    @property
    def calls(self) -> int:
        return self.ending.calls

    @property
    def reused(self) -> int:
        """The calls from outside this problem that stood in for live ones."""
        return self.ending.reused

    @property
    def usage(self) -> dict[str, Usage]:
        return self.ending.usage

    @property
    def failures(self) -> int:
        return sum(fault.count for fault in self.ending.faults.values())

    @property
    def cycles(self) -> int:
        return self.ending.cycles

    @property
    def seconds(self) -> float:
        return round(self.ending.seconds, 3)

    @property
    def has_goals(self) -> bool:
        return self.team is not None and bool(self.team.team_spec.goals)

    @cached_property
    def wiring(self) -> Wiring:
        assert self.team is not None
        return Wiring(self.team.team_spec, self.team.declarations)

    @cached_property
    def checks(self) -> list[Check]:
        """How every limit stands in the design, or in the nearest one."""
        found, relax = self.ending.design, self.options.relax
        if found is None:
            return []
        every = checks(self.wiring, found.values, found.calls, relax, found.sizes)
        return [check for check in every if check.part != RULES]

    @cached_property
    def limit_groups(self) -> list[LimitGroup]:
        """The `checks` by the limit that they are of, the tightest first."""
        cases = dict.fromkeys(self.team.team_spec.cases if self.team else ())
        return tightest_first(self.checks, cases, self.ending.flags)

    def to_dict(self) -> dict[str, Any]:
        """The line that `--json` prints."""
        return json_line(self)

    def record(self) -> dict[str, Any]:
        """One flat row, with the same columns for every problem of a team."""
        return table_row(self)

    def records(self) -> list[dict[str, Any]]:
        """The rows that `--out` writes: with the runners-up, or for each point of a front."""
        return [one.record() for one in (*self.lines, *self.alternatives)]

    def _showing(self, design: Design, place: int = 1) -> "Result":
        ending = structs.replace(self.ending, design=design, shortlist=Shortlist())
        return replace(self, ending=ending, place=place)

    def _nested(self, design: Design, names: Iterable[str]) -> dict[str, Any]:
        return nested(plain_values(design, names, self.wiring), self.wiring.team_spec.cases)

    def __repr__(self) -> str:
        shown = f"cost={self.cost:.6g}, design={self.design}" if self.reported else ""
        said = shown or (f"reason={self.reason!r}" if self.reason else f"calls={self.calls}")
        said += f", stopped={self.stopped!r}" if self.unfinished else ""
        return f"Result(id={self.id!r}, status={self.status!r}, {said})"

    def __str__(self) -> str:
        """What `lteam run` prints."""
        from lteam.deploy.reports.result.explanation import summary
        from lteam.deploy.reports.text.terminal import rendered

        return rendered(summary(self))

    def _repr_html_(self) -> str:
        from lteam.deploy.reports.result.explanation import summary
        from lteam.deploy.reports.text.blocks import as_html

        return as_html(summary(self))


class Results(list[Result]):
    def records(self) -> list[dict[str, Any]]:
        """Rows for `pandas.DataFrame`."""
        return [record for result in self for record in result.records()]

    def _repr_html_(self) -> str:
        from lteam.deploy.reports.result.explanation import overview
        from lteam.deploy.reports.text.blocks import as_html

        return as_html(overview(self))
