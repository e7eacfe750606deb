"""The mediator's side of revision: round after round on the drafts that promise most."""

import math
import os
from collections.abc import Iterable, Sequence

from lteam.agents.quotes import polish
from lteam.agents.revision.drafts import Draft, Scales
from lteam.agents.revision.knobs import K
from lteam.agents.revision.leads import Leads
from lteam.agents.revision.pool import Pool
from lteam.agents.revision.prices import update_prices
from lteam.agents.revision.proposals import combine, propose, shortlist
from lteam.agents.revision.relay import TRIES, estimate, verify
from lteam.agents.revision.story import post
from lteam.agents.search import Cycles, Search
from lteam.protocol.designs import Design
from lteam.protocol.notes import Tally
from lteam.protocol.parameters import Values

TURNS = K("SLOTS", 16)  # in a round
DRAWS = K("SEEDS", 16)  # random designs, from which the parts make their first estimates
ATTEMPTS = 30  # at finding designs on which no model fails
PATIENCE, LEAST_PATIENCE = K("PATIENCE", 24), K("LEASTP", 5)  # rounds without a clear gain
REPRICING = K("REPRICE", 4)  # rounds
CLEAR_GAIN = 0.003  # as a share of the objective
SURPRISE = K("SURPRISE", 0.08)  # a gain over the starts that shows them to have been poor


class Revision:
    def __init__(self, search: Search, relax: bool, learned: Iterable[Tally]) -> None:
        self.search, self.wiring = search, search.wiring
        self.scales = Scales(search, relax)
        self.pool = Pool(self.scales)
        self.leads = Leads(self.scales, learned)
        self.winners: list[Draft] = []  # of the last round, the best first
        self.record = math.inf, math.inf, math.inf  # the best rank of a design so far
        self.polished: set[Draft] = set()
        limits = [limit for own in self.wiring.parts.values() for limit in own.limits]
        # Only steps over quotes can meet an equality or close a loop to the last digit.
        self.exacting = bool(self.wiring.feedback) or any(it.sense == "equal" for it in limits)
        self.continuous = len(self.wiring.chosen) - len(self.pool.discrete)

    def adopt(self, designs: Iterable[Design]) -> None:
        for design in designs:
            self.pool.keep(self.scales.draft(design))
            self.record = min(self.record, design.rank)

    def start(self, starts: Sequence[Values], draws: int) -> Cycles[None]:
        """Call the models on the starts and on random designs; then let the parts mend each."""
        wiring, search, scales = self.wiring, self.search, self.scales
        most = max(1, (search.options.max_calls or 10**9) // (3 * len(wiring.parts)))
        wanted = [*starts, *[{}] * draws][:most]
        for attempt in range(ATTEMPTS):
            drafts = [Draft(self._draw() | start | search.requirements) for start in wanted]
            self._keep((yield from verify(scales, drafts, TRIES if attempt else 1)))
            if self.pool.drafts:
                break
            wanted = [{}] * DRAWS
        else:
            return
        yield from self._study()
        scales.scale = min(map(scales.size, self.pool.drafts.values()))
        firsts = sorted(self.pool.drafts.values(), key=scales.merit)[:DRAWS]
        drafts = [draft.revised(draft.leader, "invite", 0.0) for draft in firsts]
        for draft in drafts:
            draft.invited = frozenset(self.leads.invitees)
        self._keep((yield from verify(scales, (yield from estimate(scales, drafts)))))

    def run(self, doubt: float) -> Cycles[None]:
        """Revise until nothing is gained for a while: the longer, the more the starts are doubted."""
        scales, pool = self.scales, self.pool
        if not pool.drafts or not self.leads.lately:
            return
        rounds, idle, first, mark = 0, 0, self.record, self.record
        while idle < max(LEAST_PATIENCE, doubt * PATIENCE) and rounds < K("ROUNDS", 999):
            yield from self._polish(pool.top())
            top = pool.top()
            if not rounds or not 0.8 < scales.size(top) / scales.scale < 1.25:
                self._rescale(top)
            scales.adapt(top, afresh=not rounds)
            parent = pool.next()
            scales.levels = parent.values
            if rounds < 3 or rounds % REPRICING == 0:
                yield from update_prices(scales, parent)
            spent = self.search.spent
            yield from self._round(parent)
            if os.environ.get("V"): print(rounds, self.search.spent, [round(x,3) for x in self.record], round(scales.merit(parent),2), {p[:4]:round(s,3) for p,s in scales.strains(parent).items()}, parent.leader[:4], parent.method, [round(v,2) if isinstance(v,float) else v for v in (parent.values[k] for k in self.wiring.chosen)])
            # A round with nothing left worth a call says more than one that merely failed.
            rounds, idle = rounds + 1, idle + (1 if self.search.spent > spent else 4)
            if self._beats(mark, CLEAR_GAIN):
                idle, mark = 0, self.record
            if any(first[:2]):
                first = self.record
            if (any(self.record[:2]) and idle >= LEAST_PATIENCE) or (not any(first[:2]) and self._beats(first, SURPRISE)):
                doubt = 1.0
        if self.search.best and self.continuous > 1:
            yield from polish(self.search, self.search.best.values)

    def _study(self) -> Cycles[None]:
        """Have parts with many inputs try mixtures of the values seen, so as to tell them apart."""
        search, mixtures = self.search, {}
        for part, own in self.wiring.parts.items():
            seen = list(search.calls[part])
            mixtures[part] = [
                tuple(search.rng.choice(seen)[n] for n in range(len(own.inputs)))
                for _ in range(int(K("STUDY", 1.5) * len(own.inputs)) - len(seen))
            ]
        yield from search.evaluate(mixtures)

    def _round(self, parent: Draft) -> Cycles[None]:
        scales, pool, leads = self.scales, self.pool, self.leads
        turns = leads.draw(parent, TURNS)
        drafts = yield from propose(scales, parent, turns, leads.invitees)
        drafts += combine(scales, parent, self.winners)
        chosen = yield from shortlist(pool, drafts, turns)
        verified = yield from verify(scales, chosen)
        base, top, clear = scales.merit(parent), scales.merit(pool.top()), CLEAR_GAIN * scales.scale
        gains = {d: (min(base, pool.to_beat(d)) - scales.merit(d)) / clear for d in verified}
        for lead, count in turns.items():
            leads.credit(lead, parent, turns=count)
        for draft in chosen:
            gain = min(max(gains.get(draft, 0.0), 0.0), 1.0)
            # Improving a lesser design is only a step on the way.
            gain *= 1.0 if scales.merit(draft) < top else K("LESSER", 0.3)
            leads.credit((draft.leader, draft.method), parent, calls=draft.calls, gain=gain)
        self.winners = sorted((d for d in verified if gains[d] > 0), key=scales.merit)
        if max(gains.values(), default=0.0) < 1:
            pool.wear_out(parent)
        self._keep(verified)

    def _polish(self, draft: Draft) -> Cycles[None]:
        """Leave a leading draft's continuous values to quotes, where chance would not do."""
        if not self.exacting or draft in self.polished or not self.scales.strains(draft):
            return
        self.polished.add(draft)
        if design := (yield from polish(self.search, draft.values)):
            polished = self.scales.draft(design)
            self.polished.add(polished)
            self.pool.keep(polished, regardless=design.acceptable)
            self.record = min(self.record, design.rank)

    def _keep(self, drafts: Iterable[Draft]) -> None:
        for draft in sorted(drafts, key=self.scales.merit):
            self.pool.keep(draft)
            score = sum(offer.score for offer in draft.offers.values())
            if any(self.record[:2]) or (score < self.record[2] and not self.scales.strains(draft)):
                design = self.search.judge(draft.values)
                if design.rank < self.record:
                    self.record = design.rank
                    post(self.search, draft, design)

    def _beats(self, earlier: tuple[float, float, float], share: float) -> bool:
        """Whether the record is clearly better than it was."""
        violation, steps, score = earlier
        if violation:
            return self.record[0] < 0.97 * violation
        return self.record[1:] < (steps, score - share * self.scales.scale)

    def _rescale(self, top: Draft) -> None:
        scales = self.scales
        change, scales.scale = scales.size(top) / scales.scale, scales.size(top)
        for slopes in scales.slopes.values():
            slopes.update({reader: change * slope for reader, slope in slopes.items()})
        self.pool.forget_wear()

    def _draw(self) -> Values:
        names = self.wiring.chosen + self.wiring.feedback
        return {name: self.wiring.domains[name].sample(self.search.rng) for name in names}
