"""The next best designs: each is the best that differs from all those before it."""

from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.decisions.study import Study
from lteam.agents.mediator.decisions.variation import Variation
from lteam.agents.mediator.search import Cycles
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.rules import DesignRule, exclusion
from lteam.protocol.problem.shortlists import best_distinct


class RunnersUp:
    def __init__(self, study: Study) -> None:
        self.study, options, wiring = study, study.search.options, study.wiring
        self.most = options.top
        free = (name for name in options.differ_in if name in wiring.chosen)
        self.names = [name for name in free if wiring.domains[name].size > 1]
        self.taken: list[Design] = []  # each is the best that has its values of `names`

    def search(self) -> Cycles[None]:
        """Until the best design outside those that are taken ranks last."""
        study = self.study
        for _ in range(settings.MOST_SEARCHES * self.most if self.names else 0):
            kept = [study.best, *self.taken, *self._taken_unsearched()]
            self.taken = best_distinct(kept, self.names, len(kept))
            variation = Variation(study.search, rules=[*map(self._unlike, self.taken)])
            starts = [*self._next_best(settings.KNOWN_STARTS), study.best]
            patience = settings.RUNNER_UP_PATIENCE
            found = yield from study.explore(variation, starts, patience, by_tables=True)
            self.show()
            if found is None:
                return
            self.taken.append(found)
            if sum(design.rank <= found.rank for design in self.taken) >= self.most:
                return

    def show(self) -> None:
        self.study.show(top=tuple(self._ranked(self.most)))

    def _ranked(self, most: int) -> list[Design]:
        return best_distinct(self.study.acceptable, self.names, most)

    def _next_best(self, most: int) -> list[Design]:
        """Of the designs that were met on the way, and are not taken."""
        return list(filter(self._is_new, self._ranked(len(self.taken) + most)))[:most]

    def _taken_unsearched(self) -> list[Design]:
        """Each search has a rule for each design before it, so a long list must grow by several.

        A design that was only met needs no search of its own if `names` leave nothing to improve.
        """
        wiring = self.study.wiring
        others = (wiring.domains[name] for name in wiring.chosen if name not in self.names)
        if any(domain.continuous or domain.size > 1 for domain in others):
            return []
        room = max(self.most - 1 - len(self.taken), 0)
        return self._next_best(min(int(settings.LIST_GROWTH * len(self.taken)), room))

    def _is_new(self, design: Design) -> bool:
        return all(any(design.values[n] != it.values[n] for n in self.names) for it in self.taken)

    def _unlike(self, design: Design) -> DesignRule:
        """It counts the choices that differ, so that its effects add up as tables assume."""
        differs = (f"holds({exclusion(n, design.values[n]).formula})" for n in self.names)
        return DesignRule("another design", f"sum({', '.join(differs)}) - 0.5")
