"""The mediator's side of revision: round after round on the drafts that promise most."""

import math
from collections.abc import Iterable, Sequence
from itertools import count

from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.revision.drafts import Draft, Scales
from lteam.agents.revision.finishing import Finisher
from lteam.agents.revision.leads import Leads
from lteam.agents.revision.patience import CLEAR_GAIN, Patience, Rank, strained
from lteam.agents.revision.population import Population
from lteam.agents.revision.prices import update_prices
from lteam.agents.revision.proposals import combine, propose, shortlist
from lteam.agents.revision.relay import TRIES, estimate, verify
from lteam.agents.revision.story import post
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.advice import Tally

TURNS = 16  # in a round
DRAWS = 16  # random designs, from which the parts make their first estimates
ATTEMPTS = 30  # at finding designs on which no model fails
REPRICING = MENDING = 4  # rounds from one to the next
LESSER = 0.3  # the credit for improving a design that is not the best: only a step on the way


class Revision:
    def __init__(self, search: Search, relax: bool, learned: Iterable[Tally]) -> None:
        self.search, self.wiring = search, search.wiring
        self.scales = Scales(search, relax)
        self.population = Population(self.scales)
        self.leads = Leads(self.scales, learned)
        self.winners: list[Draft] = []  # of the last round, the best first
        self.record: Rank = math.inf, math.inf, math.inf  # of the best design so far
        self.finisher = Finisher(self.scales)

    def adopt(self, designs: Iterable[Design]) -> None:
        for design in designs:
            self.population.keep(self.scales.draft(design))
            self.record = min(self.record, design.rank)

    def start(self, starts: Sequence[Values], draws: int) -> Cycles[None]:
        """Call the models on the starts and on random designs; then let the parts mend each."""
        wiring, search, scales = self.wiring, self.search, self.scales
        # However small the budget, it should reach to a whole design.
        most = max(1, (search.options.max_calls or 10**9) // (3 * len(wiring.parts)))
        blank: Values = {}
        wanted = [*starts, *[blank] * draws][:most]
        for attempt in range(ATTEMPTS):
            drafts = [Draft(self._draw() | start | search.requirements) for start in wanted]
            self._keep((yield from verify(scales, drafts, TRIES if attempt else 1)))
            if self.population.drafts:
                break
            wanted = [blank] * DRAWS
        else:
            return
        yield from self._study()
        scales.scale = min(map(scales.size, self.population.drafts.values()))
        firsts = sorted(self.population.drafts.values(), key=scales.merit)[:DRAWS]
        drafts = [draft.revised(draft.leader, "invite", 0.0) for draft in firsts]
        for draft in drafts:
            draft.invited = frozenset(self.leads.invitees)
        self._keep((yield from verify(scales, (yield from estimate(scales, drafts)))))

    def run(self, doubt: float) -> Cycles[None]:
        """Revise until patience runs out. `doubt` is that of the starts, from 0 to 1."""
        search, scales, population = self.search, self.scales, self.population
        if not population.drafts or not self.leads.lately:
            return
        patience = Patience(self.record, doubt)
        for number in count():
            self._take((yield from self.finisher.close(population.top())))
            top, spent = population.top(), search.spent
            if not number or not 0.8 < scales.size(top) / scales.scale < 1.25:
                scales.rescale(top)
                population.forget_wear()
            scales.adapt(top, afresh=not number)
            parent = population.next(searching=number % 2 == 0)
            scales.levels = parent.values
            if number < 3 or number % REPRICING == 0:
                yield from update_prices(scales, parent)
            yield from self._round(parent)
            if number % MENDING == MENDING - 1:
                yield from self._mend()
            calls = (search.spent - spent) / len(self.wiring.parts)
            patience.count(self.record, scales.scale, calls)
            if not patience.lasts:
                break
        yield from self._mend()
        yield from self.finisher.finish()

    def _study(self) -> Cycles[None]:
        """Have parts with many inputs try mixtures of the values seen, so as to tell them apart."""
        search, mixtures = self.search, {}
        for part, own in self.wiring.parts.items():
            seen = list(search.calls[part])
            mixtures[part] = [
                tuple(search.rng.choice(seen)[n] for n in range(len(own.inputs)))
                for _ in range(3 * len(own.inputs) // 2 - len(seen))
            ]
        yield from search.evaluate(mixtures)

    def _round(self, parent: Draft) -> Cycles[None]:
        scales, population, leads = self.scales, self.population, self.leads
        turns = leads.draw(parent, TURNS)
        drafts = yield from propose(scales, parent, turns, leads.invitees)
        drafts += combine(scales, parent, self.winners)
        chosen = yield from shortlist(population, parent, drafts, turns)
        verified = yield from verify(scales, chosen)
        base, top, clear = (
            scales.merit(parent),
            scales.merit(population.top()),
            CLEAR_GAIN * scales.scale,
        )
        gains = {d: (min(base, population.to_beat(d)) - scales.merit(d)) / clear for d in verified}
        for lead, taken in turns.items():
            leads.credit(lead, parent, turns=taken)
        for draft in chosen:
            gain = min(max(gains.get(draft, 0.0), 0.0), 1.0)
            gain *= 1.0 if scales.merit(draft) < top else LESSER
            leads.credit((draft.leader, draft.method), parent, calls=draft.calls, gain=gain)
        self.winners = sorted((d for d in verified if gains[d] > 0), key=scales.merit)
        if max(gains.values(), default=0.0) < 1:
            population.wear_out(parent)
        self._keep(verified)

    def _mend(self) -> Cycles[None]:
        if not strained(self.record):
            drafts = self.population.drafts.values()
            self._take((yield from self.finisher.mend(drafts, self.record[2])))

    def _take(self, design: Design | None) -> None:
        """Keep what the finisher has found."""
        if design:
            draft = self.scales.draft(design)
            self.finisher.closed.add(draft)
            self.population.keep(draft, regardless=design.acceptable)
            self.record = min(self.record, design.rank)

    def _keep(self, drafts: Iterable[Draft]) -> None:
        for draft in sorted(drafts, key=self.scales.merit):
            self.population.keep(draft)
            if strained(self.record) or (
                draft.score < self.record[2] and not self.scales.strains(draft)
            ):
                design = self.search.judge(draft.values)
                if design.rank < self.record:
                    self.record = design.rank
                    post(self.search, draft, design)

    def _draw(self) -> Values:
        names = self.wiring.variables
        return {name: self.wiring.domains[name].sample(self.search.rng) for name in names}
