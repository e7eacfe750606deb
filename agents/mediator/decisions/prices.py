"""What each limit that binds costs: the saving of the best design with that one eased."""

from collections.abc import Collection

from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.decisions.study import Study
from lteam.agents.mediator.decisions.variation import Variation
from lteam.agents.mediator.search import Cycles
from lteam.agents.mediator.soft_limits import allows
from lteam.protocol.problem.binding import binds, flags, is_loop
from lteam.protocol.problem.designs import Check, Design, checks
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.shortlists import Price
from lteam.protocol.search.variants import Variant

Name = tuple[str, str]  # of a limit: its part, and its own as the team file has it


class Prices:
    """Between two catalogue rows a limit may have room to spare, and yet rule out the cheaper.
    So one binds here too if easing it alone proves to save anything.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.searched: dict[Name, Design] = {}  # each with its best design
        self._base: Design | None = None  # the best design when those searches began

    def search(self) -> Cycles[None]:
        """A better design may turn up on the way, and the prices are then sought from there."""
        study, wiring = self.study, self.study.wiring
        discrete = any(not wiring.domains[name].continuous for name in wiring.chosen)
        while True:
            if self._base is None or study.gained_on(self._base):
                self._base, self.searched = study.best, {}
            due = [name for name in self._binding() if name not in self.searched]
            others = [name for name in self._priceable() if name not in self.searched]
            if discrete and others and not due:
                found = yield from study.explore(self._eased(others), [study.best], 0)
                missed = self._missed(found) if found and found.score < study.best.score else ()
                suspects = {*missed, *self._binding()}
                due = [name for name in others if name in suspects]
            if not due:
                return
            start = self._cheapest(due[0])
            yield from study.explore(self._eased(due[:1]), [start], settings.PRICE_PATIENCE)
            self.searched[due[0]] = self._cheapest(due[0])
            self._show()

    def show(self) -> None:
        """The search for one price may have met a better design for another."""
        self.searched = {name: self._cheapest(name) for name in self.searched}
        self._show()

    def _show(self) -> None:
        binding, best = self._binding(), self.study.best
        found = self.searched.items()
        prices = (
            Price(*name, it) for name, it in found if it.score < best.score or name in binding
        )
        self.study.show(prices=tuple(sorted(prices, key=lambda price: price.design.score)))

    def _priceable(self) -> list[Name]:
        """The limits that are not flags."""
        flag_names = self._flags()
        names = (_name(it) for it in self._checks(self.study.best) if not is_loop(it))
        return [name for name in dict.fromkeys(names) if ".".join(name) not in flag_names]

    def _binding(self) -> list[Name]:
        flag_names, found = self._flags(), self._checks(self.study.best)
        return [*dict.fromkeys(_name(check) for check in found if binds(check, flag_names))]

    def _cheapest(self, name: Name) -> Design:
        """Of all the designs so far that hold once this limit is eased."""
        study, eased = self.study, self._eased([name])
        cheaper = (design for design in study.archive if design.score < study.best.score)
        for design in sorted(cheaper, key=lambda design: design.score):
            if allows(eased.wiring, eased.verdict(design), study.relaxations):
                return design
        return study.best

    def _missed(self, design: Design) -> set[Name]:
        allowed = self.study.relaxations
        return {
            _name(it)
            for it in self._checks(design)
            if not it.met or it.steps > allowed.get((it.part, it.limit.name), 0)
        }

    def _flags(self) -> set[str]:
        parts, calls = self.study.wiring.parts.items(), self.study.search.calls
        return {name for part, own in parts for name in flags(own, calls[part].values())}

    def _checks(self, design: Design) -> list[Check]:
        wiring, relax = self.study.wiring, self.study.search.options.relax
        every = checks(wiring, design.values, design.calls, relax, design.sizes)
        return [check for check in every if check.part not in wiring.agentless]

    def _eased(self, names: Collection[Name]) -> Variation:
        variants = {
            part: Variant(eased=tuple(limit for owner, limit in names if owner == part))
            for part, _ in names
        }
        return Variation(self.study.search, variants)


def _name(check: Check) -> Name:
    return check.part, stem(check.limit.name)
