"""A front by the epsilon-constraint method: the least `y` under one cap on `x` after another."""

import math
from collections.abc import Sequence

import numpy as np

from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.decisions.hypervolume import undominated
from lteam.agents.mediator.decisions.point_selection import PointSelection
from lteam.agents.mediator.decisions.study import Study
from lteam.agents.mediator.decisions.variation import Objective, Variation
from lteam.agents.mediator.search import Cycles
from lteam.agents.mediator.strategy import led_by_tables
from lteam.agents.settings import EFFORTS
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.measures import measures
from lteam.protocol.problem.parameters import Value
from lteam.protocol.problem.shortlists import TradeOff
from lteam.protocol.search.variants import MEASURE

_COST = "", 1.0  # as a variation's objective


class Front:
    """Only one part's measure can be capped, so `y` is the cost if that is either of the two."""

    def __init__(self, study: Study, trade_off: TradeOff) -> None:
        self.study, self.most, wiring = study, trade_off.points, study.wiring
        self.other = Objective(measures(wiring)[trade_off.name], -1 if trade_off.maximize else 1)
        own = Objective.of_team(wiring)
        self.x, self.y = (self.other, own) if self.other.measure.part else (own, self.other)
        self._by_tables = led_by_tables(wiring)
        self._discrete = [name for name in wiring.chosen if not wiring.domains[name].continuous]
        # For each cap so far, the discrete choices that descents under it began or ended with.
        self.caps: dict[float, set[tuple[Value, ...]]] = {}
        self._checked: list[float] = []  # the caps of the searches that took turns

    def find_far_end(self) -> Cycles[None]:
        """Optimize the traded number alone. The problem's own search has found the other end."""
        study, other, designs = self.study, self.other, self.study.acceptable
        values = np.array([other.at(design, study.wiring) for design in designs])
        if part := other.measure.part:
            unit = self._by_tables * float(values[0] - values.min()) / settings.MET_SHARE
            variant = other.variant(float(values.min()), unit, capped=False)
            objective = MEASURE, other.sign * variant.factor
            variation = Variation(study.search, {part: variant}, objective=objective)
        else:
            variation = Variation(study.search, objective=_COST)
        yield from self._explore(variation, [designs[values.argmin()]], settings.END_PATIENCE)

    def search(self) -> Cycles[None]:
        """Descents place the points. Longer searches then check some, for as long as that pays."""
        self.caps[math.inf] = set()
        self._update()
        misses, patience = 0, settings.CHECKS * EFFORTS[self.study.search.options.effort]
        for _ in range(settings.LEAST_SEARCHES + settings.POINT_SEARCHES * self.most):
            if (cap := self.selection.next_cap()) is not None:
                yield from self._search(cap, self._starts(cap))
            elif not self._by_tables and (due := self._untried_neighbours()):
                yield from self._search(*due)
            elif misses < patience and (cap := self.selection.new_gap(self._checked)) is not None:
                before = self.selection
                self._checked.append(cap)
                yield from self._search(cap, self._starts(cap), settings.CHECK_PATIENCE)
                misses += before.gain_by(self.selection.points) < settings.LEAST_GAIN
            else:
                return

    def show(self) -> None:
        self._update()
        chosen = (self.designs[n] for n in self.selection.chosen)
        self.study.show(front=tuple(sorted(chosen, key=lambda design: design.score)))

    def _search(self, cap: float, starts: Sequence[Design], patience: float = 0) -> Cycles[None]:
        unit = self._by_tables * self.selection.unit_at(cap)
        variant = self.x.variant(cap, unit, capped=True)
        objective = None if self.x is self.other else _COST
        variation = Variation(self.study.search, {self.x.measure.part: variant}, (), objective)
        if unit:  # below the front's own slope, it would pay to miss the cap
            size = abs(self.x.sign * variant.factor * cap + variant.offset)
            variation.penalty = max(variation.penalty, settings.CAP_PENALTY * size / unit)
        found = yield from self._explore(variation, starts, patience)
        self.caps.setdefault(cap, set()).update(map(self._choices, filter(None, [*starts, found])))
        self.show()

    def _explore(
        self, variation: Variation, starts: Sequence[Design], patience: float
    ) -> Cycles[Design | None]:
        """After a whole search, the parts know enough to predict a design before calling it."""
        known = variation.spent >= settings.INFORMED * len(variation.variants)
        variation.informed |= self._by_tables and known
        return self.study.explore(variation, starts, patience)

    def _starts(self, cap: float) -> list[Design]:
        """The best design under the cap, and the nearest that is over it."""
        over = int(self.selection.points[:, 0].searchsorted(cap, "right"))
        return self.designs[max(over - 1, 0) : over + 1]

    def _untried_neighbours(self) -> tuple[float, list[Design]] | None:
        """A point whose neighbours have choices that were not tried under its cap, with those."""
        chosen = self.selection.chosen.tolist()
        for place, n in enumerate(chosen):
            caps = self.selection.caps_of(n)
            tried = {self._choices(self.designs[n])}.union(*(self.caps[cap] for cap in caps))
            near = (self.designs[k] for k in chosen[max(place - 1, 0) : place + 2])
            new = [design for design in near if self._choices(design) not in tried]
            if new and caps and caps[0] < math.inf:
                return caps[0], new
        return None

    def _choices(self, design: Design) -> tuple[Value, ...]:
        return tuple(design.values[name] for name in self._discrete)

    def _update(self) -> None:
        """`designs` are those that no other beats in both, in the order of `selection.points`."""
        designs, wiring = self.study.acceptable, self.study.wiring
        points = np.array([(self.x.at(it, wiring), self.y.at(it, wiring)) for it in designs])
        kept = undominated(points)
        self.designs = [designs[n] for n in kept]
        self.selection = PointSelection(points[kept], list(self.caps), self.most)
