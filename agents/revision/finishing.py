"""Where chance would not do, revision leaves continuous values to trust-region steps."""

import math
from collections.abc import Iterable

from lteam.agents.mediator.continuous import mend, polish
from lteam.agents.mediator.search import Cycles
from lteam.agents.revision.drafts import Draft, Scales
from lteam.agents.revision.patience import CLEAR_GAIN
from lteam.protocol.problem.designs import Design

FINE = 1000  # steps in a range, beyond which it is as good as continuous


class Finisher:
    def __init__(self, scales: Scales) -> None:
        self.scales, self.search, wiring = scales, scales.search, scales.wiring
        ranges = {n: wiring.domains[n] for n in wiring.chosen if not wiring.domains[n].choices}
        self.fine = [name for name, own in ranges.items() if own.continuous or own.size > FINE]
        limits = [limit for own in wiring.parts.values() for limit in own.limits]
        self.exacting = bool(wiring.feedback) or any(it.sense == "equal" for it in limits)
        self.closed: set[Draft] = set()
        self._mended: set[frozenset[tuple[str, float]]] = set()

    def close(self, draft: Draft) -> Cycles[Design | None]:
        """Meet a leading draft's equalities, and close its loops, to the last digit."""
        if not self.exacting or draft in self.closed or not self.scales.strains(draft):
            return None
        self.closed.add(draft)
        return (yield from polish(self.search, draft.values))

    def mend(self, drafts: Iterable[Draft], best: float) -> Cycles[Design | None]:
        """Move the fine values of the likeliest near miss that would beat the `best` score.

        The best choice from the catalogues often holds only in a narrow window of those values.
        """
        scale, hopes = self.scales.scale, {}
        for draft in drafts if self.fine else ():
            # Drafts that miss by the very same amounts differ only in parts that do not matter.
            strains = frozenset(self.scales.strains(draft).items())
            hope = draft.score + scale * math.fsum(strain for _, strain in strains)
            gains = draft.score < best - CLEAR_GAIN * scale and hope < best
            if strains and gains and strains not in self._mended:
                hopes[draft] = hope, strains
        if not hopes:
            return None
        draft = min(hopes, key=lambda draft: hopes[draft][0])
        self._mended.add(hopes[draft][1])
        return (yield from mend(self.search, draft.values, self.fine))

    def finish(self) -> Cycles[None]:
        """Settle the best design's fine values. Nudges can settle just one that is shared."""
        best, readers = self.search.best, self.scales.wiring.readers
        if best and (len(self.fine) > 1 or any(len(readers[name]) == 1 for name in self.fine)):
            yield from polish(self.search, best.values)
