"""A front by the epsilon-constraint method: the least `y` under one cap on `x` after another."""

import math

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.decisions.hypervolume import undominated
from lteam.agents.mediator.decisions.placing import Placing
from lteam.agents.mediator.decisions.study import Study
from lteam.agents.mediator.decisions.variation import Aim, Variation
from lteam.agents.mediator.search import Cycles
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.measures import measures
from lteam.protocol.problem.shortlists import TradeOff
from lteam.protocol.search.variants import Variant


class Front:
    """Only one part's measure can be capped, so `y` is the cost if that is either of the two."""

    def __init__(self, study: Study, trade_off: TradeOff) -> None:
        self.study, self.most = study, trade_off.points
        self.own = Aim.of_team(study.wiring)
        self.other = Aim(measures(study.wiring)[trade_off.name], -1 if trade_off.maximize else 1)
        self.x, self.y = (self.other, self.own)[:: 1 if self.other.measure.part else -1]
        self.caps: list[float] = []  # under which a search has ended

    def search(self) -> Cycles[None]:
        study = self.study
        far = min(study.acceptable, key=lambda design: self.other.at(design, study.wiring))
        variation = Variation(study.search, aim=self.other)
        yield from study.explore(variation, [far], settings.END_PATIENCE)
        self.caps.append(math.inf)
        for _ in range(settings.MOST_CAPS * self.most + 1):
            self.show()
            designs, points = self._known()
            if (cap := Placing(points, self.caps, self.most).next_cap()) is None:
                return
            limit = self.x.cap(cap, float(np.ptp(points[:, 0])))
            part, name = self.x.measure
            variation = Variation(study.search, {part: Variant("", name, limit)}, aim=self.y)
            above = int(points[:, 0].searchsorted(cap, "right"))
            starts = designs[above - 1 : above + 1]
            yield from study.explore(variation, starts, settings.POINT_PATIENCE)
            self.caps.append(cap)

    def show(self) -> None:
        designs, points = self._known()
        chosen = [designs[n] for n in Placing(points, self.caps, self.most).chosen()]
        self.study.show(front=tuple(sorted(chosen, key=lambda design: design.score)))

    def _known(self) -> tuple[list[Design], Array]:
        """The designs that no other beats in both, with their `x` and `y`."""
        designs, wiring = self.study.acceptable, self.study.wiring
        points = np.array([(self.x.at(it, wiring), self.y.at(it, wiring)) for it in designs])
        kept = undominated(points)
        return [designs[n] for n in kept], points[kept]
