"""Limits as a story speaks of them: with their units, and with the bounds of the team file."""

from collections.abc import Iterable
from functools import cached_property

from lteam.deploy.api.results import Result
from lteam.deploy.reports.result.limits import unit_of
from lteam.deploy.reports.text.formatting import first_of, number, quantity
from lteam.protocol.log.notes import Concession, Objection
from lteam.protocol.problem.designs import Check, Design, checks
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.rules import RULES
from lteam.protocol.problem.wiring import LOOP

_MOST_RELAXED = 3  # that are named


def worst_first(objections: Iterable[Objection]) -> list[Objection]:
    return sorted(objections, key=lambda it: -abs(it.value - it.bound) / (abs(it.bound) or 1))


class LimitWording:
    def __init__(self, result: Result) -> None:
        self.result, self.wiring = result, result.wiring
        parts = self.wiring.parts.items()
        self.soft = {(part, it.name): it for part, own in parts for it in own.limits if it.relax}

    def acceptance(self, design: Design | None) -> str:
        """The log has the margins of a design only if it was once the best."""
        relax = self.result.options.relax
        if design and design.steps:
            found = checks(self.wiring, design.values, design.calls, relax, design.sizes)
            names = [f"{check.part}.{check.limit.name}" for check in found if check.steps]
            return first_of(names, _MOST_RELAXED, "acceptable with {} relaxed")
        return "all limits are met" if design or not (relax and self.soft) else "acceptable"

    def objection(self, objection: Objection) -> str:
        part, name = objection.part, objection.limit
        value, bound = (self._quantity(part, name, x) for x in (objection.value, objection.bound))
        if name == "quality threshold":
            return f"holds out for better: its share is {value}, and its threshold {bound}"
        if name == "best score":
            return f"gives up: it would score {value} at best, and another design has {bound}"
        if part == RULES:
            return f"objects: it breaks the rule {name.rpartition('[')[0]}"
        if name.endswith(LOOP):
            return (
                f"objects: {name.removesuffix(LOOP)} comes out as {value}, not the assumed {bound}"
            )
        side = "above" if objection.value > objection.bound else "below"
        soft = self.soft.get((part, name))
        if soft and objection.bound in soft.relax:
            bound = f"{self._quantity(part, name, soft.bound)}, even if relaxed to {bound}"
        return f"objects: {name} is {value}, {side} its limit of {bound}"

    def concession(self, concession: Concession) -> str:
        part, name = concession.part, concession.limit
        if not name:
            return f"eases its quality threshold to {number(concession.bound)}"
        soft = self.soft.get((part, name))
        before = f" from {self._quantity(part, name, soft.bound)}" if soft else ""
        return f"relaxes {name}{before} to {self._quantity(part, name, concession.bound)}"

    def _quantity(self, part: str, limit: str, value: float | str) -> str:
        """A bound that is a name stays one."""
        if isinstance(value, str):
            return value
        if check := self._checks.get((part, limit)):
            return quantity(value, unit_of(self.result, check))
        own = self.wiring.parts.get(part)
        return quantity(value, own.limit_units.get(stem(limit), "") if own else "")

    @cached_property
    def _checks(self) -> dict[tuple[str, str], Check]:
        return {(check.part, check.limit.name): check for check in self.result.checks}
