"""What came of a problem, as Python gives it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from msgspec import structs, to_builtins

from lteam.deploy.reports.result import explanation, limits
from lteam.deploy.reports.text import blocks, terminal
from lteam.protocol.log.records import Began, Submitted
from lteam.protocol.problem.designs import Check, Design, checks
from lteam.protocol.problem.measures import COST, measures
from lteam.protocol.problem.names import nested, stem
from lteam.protocol.problem.parameters import NO_ROW, Values
from lteam.protocol.problem.problems import Ending, Status, Stopped, Usage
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
    def only_judged(self) -> bool:
        """Whether it is the verdict on a given design, with no search."""
        return self.submitted.spec.options.evaluate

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
        return self._nested(self.reported, self.wiring.producer) | self._also_traded

    @property
    def governing(self) -> dict[str, str]:
        """By `part.limit`, the case that leaves a limit the least to spare."""
        return limits.governing(self)

    @property
    def relaxed(self) -> dict[str, float]:
        given = (check for check in self.checks if check.steps and self.solved)
        return {f"{check.part}.{check.limit.name}": check.bound for check in given}

    @cached_property
    def alternatives(self) -> list["Result"]:
        """With `top`, the next best designs in order, each as if it were the result."""
        options, top = self.submitted.spec.options, self.ending.shortlist.top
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
        return self.submitted.spec.options.front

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
        found, relax = self.ending.design, self.submitted.spec.options.relax
        if found is None:
            return []
        every = checks(self.wiring, found.values, found.calls, relax, found.sizes)
        return [check for check in every if check.part != RULES]

    def to_dict(self) -> dict[str, Any]:
        """The line that `--json` prints."""
        found = ["cost", "objective", "design", "outputs", "relaxed"]
        names = ["id", "requirements", "status", "stopped"]
        names += ["assignments", "outputs", "cost"] if self.has_goals else found
        names += ["governing"] if self.team and self.team.team_spec.cases else []
        names += ["calls"] if self.has_goals else ["calls", "reused"]
        names += ["failures", "cycles", "seconds"]
        line = {name: getattr(self, name) for name in names}
        options = self.submitted.spec.options
        if options.top > 1:
            line["alternatives"] = [
                {name: getattr(one, name) for name in found} for one in self.alternatives
            ]
        if options.prices:
            line["prices"] = self.prices
        if options.front:
            line |= {"point": self.place if self.solved else None, "traded": self.traded}
        if self.warning:
            line["warning"] = self.warning
        if not self.solved:
            line["reason"] = self.reason
        if not self.solved and self.ending.design:
            line["nearest"] = self.nearest
            line["conflicts"] = [
                {"part": c.part, "limit": c.limit.name, "value": c.value, "bound": c.bound}
                for c in self.checks
                if not c.met
            ]
        return line

    def record(self) -> dict[str, Any]:
        """One flat row, with the same columns for every problem of a team."""
        values: dict[str, Any] = dict(self.requirements)
        row: dict[str, Any] = {"id": self.id, "status": self.status, "stopped": self.stopped}
        if not self.has_goals:
            row["cost"] = self.cost
            row["relaxed"] = "; ".join(f"{name}={to:g}" for name, to in self.relaxed.items())
        if self.team and not self.has_goals:
            names = [*self.wiring.chosen, *self.wiring.producer]
            values |= self._plain(self.reported, names) if self.reported else dict.fromkeys(names)
        elif self.team:
            row["cost"] = self.cost
            for goal in self.team.team_spec.goals.values():
                for name in goal.outputs:
                    found = self.outputs.get(name)
                    column = f"{name} (output)" if name in self.requirements else name
                    whole = isinstance(found, list | dict)  # its shape may differ from row to row
                    values[column] = json.dumps(found, ensure_ascii=False) if whole else found
        if self.team and self.submitted.spec.options.shortlists:
            row, values = row | self._standing, values | self._also_traded
        counts = {"calls": self.calls, "failures": self.failures, "seconds": self.seconds}
        # A parameter may well be called `cycles` or `status`.
        ours = row.keys() | counts.keys()
        return row | {f"{n} (value)" if n in ours else n: v for n, v in values.items()} | counts

    def records(self) -> list[dict[str, Any]]:
        """The rows that `--out` writes: with the runners-up, or for each point of a front."""
        return [one.record() for one in (*self.lines, *self.alternatives)]

    @property
    def _standing(self) -> dict[str, Any]:
        """Its columns for a shortlist. Any limit may bind in some problem, so each has one."""
        options, wiring, columns = self.submitted.spec.options, self.wiring, dict[str, Any]()
        if options.top > 1 or options.front:
            columns["point" if options.front else "rank"] = self.place if self.solved else None
        if options.prices:
            prices, agents = self.prices, (p for p in wiring.parts if p not in wiring.unstaffed)
            names = (f"{p}.{stem(limit.name)}" for p in agents for limit in wiring.parts[p].limits)
            columns |= {f"price of {name}": prices.get(name) for name in names}
        return columns

    @property
    def _also_traded(self) -> dict[str, float | None]:
        """The traded value by its name, unless that is among the values already."""
        name = self.trade_off.name if self.trade_off else COST
        return (
            {}
            if name in (COST, *self.wiring.chosen, *self.wiring.producer)
            else {name: self.traded}
        )

    def _showing(self, design: Design, place: int = 1) -> "Result":
        ending = structs.replace(self.ending, design=design, shortlist=Shortlist())
        return replace(self, ending=ending, place=place)

    def _plain(self, design: Design, names: Iterable[str]) -> dict[str, Any]:
        rows = {name for name, domain in self.wiring.domains.items() if domain.catalog}
        values = {name: design.values[name] for name in names}
        return {n: None if n in rows and value == NO_ROW else value for n, value in values.items()}

    def _nested(self, design: Design, names: Iterable[str]) -> dict[str, Any]:
        return nested(self._plain(design, names), self.wiring.team_spec.cases)

    def __repr__(self) -> str:
        shown = f"cost={self.cost:.6g}, design={self.design}" if self.reported else ""
        said = shown or (f"reason={self.reason!r}" if self.reason else f"calls={self.calls}")
        said += f", stopped={self.stopped!r}" if self.unfinished else ""
        return f"Result(id={self.id!r}, status={self.status!r}, {said})"

    def __str__(self) -> str:
        """What `lteam run` prints."""
        return terminal.rendered(explanation.summary(self))

    def _repr_html_(self) -> str:
        return blocks.as_html(explanation.summary(self))


class Results(list[Result]):
    def records(self) -> list[dict[str, Any]]:
        """Rows for `pandas.DataFrame`."""
        return [record for result in self for record in result.records()]

    def _repr_html_(self) -> str:
        return blocks.as_html(explanation.overview(self))
