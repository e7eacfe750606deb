"""What each limit that binds costs: the saving of the best design with that one eased."""

from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.decisions.study import Study
from lteam.agents.mediator.decisions.variation import Variation
from lteam.agents.mediator.search import Cycles
from lteam.agents.mediator.soft_limits import allows
from lteam.protocol.problem.binding import binds, flags, is_flag, is_loop
from lteam.protocol.problem.designs import Check, Design, checks
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.shortlists import Price
from lteam.protocol.search.variants import Variant

Name = tuple[str, str]  # of a limit: its part, and its own as the team file has it


class Prices:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.searched: set[Name] = set()

    def search(self) -> Cycles[None]:
        """A better design may turn up on the way, and other limits bind there."""
        while due := [it for it in self._binding().items() if it[0] not in self.searched]:
            name, design = due[0]
            yield from self.study.explore(self._eased(name), [design], settings.PRICE_PATIENCE)
            self.searched.add(name)
            self.show()

    def show(self) -> None:
        found = [Price(*name, it) for name, it in self._binding().items() if name in self.searched]
        self.study.show(prices=tuple(sorted(found, key=lambda price: price.design.score)))

    def _binding(self) -> dict[Name, Design]:
        """Each with the best design so far that holds once it is eased.

        Between catalogue rows a limit may have room to spare, and yet rule out a cheaper one.
        """
        study, best, relaxations = self.study, self.study.best, self.study.relaxations
        parts, calls = study.wiring.parts.items(), study.search.calls
        tests = {name for part, own in parts for name in flags(own, calls[part].values())}
        found = {_name(it): best for it in self._checks(best) if binds(it, tests)}
        eased: dict[Name, Variation] = {}
        for design in sorted(study.met, key=lambda design: -design.score):
            if design.score >= best.score:
                continue
            missed = [
                it
                for it in self._checks(design)
                if not it.met or it.steps > relaxations.get((it.part, it.limit.name), 0)
            ]
            if len(names := set(map(_name, missed))) == 1:
                if any(is_loop(it) or is_flag(it, tests) for it in missed):
                    continue
                [name] = names
                variation = eased[name] = eased.get(name) or self._eased(name)
                if allows(variation.wiring, variation.verdict(design), relaxations):
                    found[name] = design
        return found

    def _checks(self, design: Design) -> list[Check]:
        wiring, relax = self.study.wiring, self.study.search.options.relax
        every = checks(wiring, design.values, design.calls, relax, design.sizes)
        return [check for check in every if check.part not in wiring.unstaffed]

    def _eased(self, name: Name) -> Variation:
        return Variation(self.study.search, {name[0]: Variant(eased=name[1])})


def _name(check: Check) -> Name:
    return check.part, stem(check.limit.name)
