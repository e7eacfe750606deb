"""The mediator's side of revision: round after round on the designs that promise most."""

import math
import os
from collections.abc import Sequence

from lteam.agents.revision.drafts import Draft, Table
from lteam.agents.revision.prices import ask_prices
from lteam.agents.search import Cycles, Search
from lteam.protocol.parameters import Values
from lteam.protocol.revision import Lead, Offers

def K(name, default): return type(default)(os.environ.get(name, default))
SLOTS = K("SLOTS", 6)
EACH = K("EACH", 8)
PATIENCE = K("PATIENCE", 30)
TOL = K("TOL", 0.02)
FATIGUE = K("FATIGUE", 0.004)
NICHE = K("NICHE", 0.03)
TRIES = K("TRIES", 3)
REPRICE = K("REPRICE", 4)
HEED = K("HEED", 0.7)
SEEDS = K("SEEDS", 8)


class Revision:
    def __init__(self, search: Search, relax: bool) -> None:
        self.search, self.rng, self.wiring = search, search.rng, search.wiring
        self.table = Table(search, relax)
        self.pool: dict[tuple, Draft] = {}
        self.discrete = [n for n in self.wiring.chosen if not self.wiring.domains[n].continuous]
        self.visits = []
        self.failed = {}
        t = self.table
        self.leads = []
        for part, own in self.wiring.parts.items():
            if "revise" not in own.roles: continue
            if t.private[part]: self.leads.append((part, "own"))
            if t.shared[part]:
                self.leads.append((part, "nudge"))
                if t.private[part]: self.leads.append((part, "leap"))
            if self.suppliers(part): self.leads.append((part, "invite"))
        self.stats = {lead: [0.0, 0.0] for lead in self.leads}

    def suppliers(self, part):
        found, frontier = {}, [part]
        while frontier:
            for name in self.wiring.parts[frontier.pop()].inputs:
                p = self.wiring.producer.get(name)
                if p and p not in found:
                    found[p] = None; frontier.append(p)
        return [p for p in found if p in self.table.choosers]

    def key(self, draft):
        return tuple([draft.values[n] for n in self.discrete])

    def keep(self, drafts):
        t = self.table
        for d in drafts:
            k = self.key(d)
            if k not in self.pool or t.merit(d) <= t.merit(self.pool[k]):
                d.profile = [o.score for o in d.offers.values()]
                d.wear = sum(self.likeness(d.profile, v) for v in self.visits)
                self.pool[k] = d
            best = self.search.best
            if best is None or not best.acceptable or best.steps or (not t.strain(d) and t.merit(d) < best.score):
                self.search.offer(next(self.search.numbers), self.search.judge(d.values))

    def likeness(self, a, b):
        return max(0.0, 1 - math.dist(a, b) / (NICHE * self.table.scale))

    def run(self, starts: Sequence[Values]) -> Cycles[None]:
        t, wiring, rng, search = self.table, self.wiring, self.rng, self.search
        names = wiring.chosen + wiring.feedback
        def draw(): return {n: wiring.domains[n].sample(rng) for n in names} | search.requirements
        drafts = [Draft(draw() | s) for s in starts] + [Draft(draw()) for _ in range(SEEDS - len(starts))]
        drafts = yield from t.carry(drafts, 1)
        t.scale = min(sum(abs(o.score) for o in d.offers.values()) for d in drafts) or 1.0
        self.keep(drafts)
        drafts = [d.revised("", "", 0) for d in drafts]
        for d in drafts: d.invited = frozenset(wiring.parts)
        drafts = yield from t.carry(drafts, 0)
        self.keep((yield from t.carry(drafts, TRIES)))
        idle, record, n = 0, math.inf, 0
        while idle < PATIENCE:
            merits = {d: t.merit(d) for d in self.pool.values()}
            top = min(merits, key=merits.get)
            parent = min(merits, key=lambda d: merits[d] + FATIGUE * t.scale * d.wear)
            t.scale = sum(abs(o.score) for o in top.offers.values()) or 1.0
            t.penalty = min(t.penalty * 1.15, 30) if t.strain(top) else max(1.5, t.penalty / 1.1)
            if n % REPRICE == 0 and HEED:
                t.prices = yield from ask_prices(t, parent)
            n += 1
            yield from self.round(parent)
            if os.environ.get("V"): print(n, search.spent, round(search.best.score), round(t.merit(parent)), round(t.strain(parent), 3), round(parent.wear,1), round(t.penalty,1), parent.leader, parent.method, [round(v,1) if isinstance(v,float) else v for v in (parent.values[k] for k in wiring.chosen)])
            best = search.best
            now = best.score if best.acceptable else 1e9 * (1 + best.violation)
            idle += 1
            if now < record - 0.002 * abs(now): idle, record = 0, now

    def round(self, parent):
        t, rng, search = self.table, self.rng, self.search
        base = t.merit(parent)
        prior = {"own": 1, "nudge": K("WN", 1.5), "leap": K("WL", 1.5), "invite": K("WI", 0.3)}
        weights = [prior[l[1]] * (self.stats[l][0] + 0.5) / (self.stats[l][1] + 3) for l in self.leads]
        slots = {}
        for lead in rng.choices(self.leads, weights, k=SLOTS):
            slots[lead] = slots.get(lead, 0) + 1
        wanted, drafts = {}, []
        for (part, method), count in slots.items():
            if method == "invite":
                for _ in range(count * EACH // 2):
                    d = parent.revised(part, method, HEED * rng.lognormvariate(0, 1.2))
                    sup = self.suppliers(part)
                    d.invited = frozenset(rng.sample(sup, rng.randint(1, len(sup))))
                    drafts.append(d)
            else:
                wanted.setdefault(part, []).append((method, count * (EACH // 2 if method == "own" else EACH)))
        answers = yield from search.ask({p: Lead(parent.offers[p].point, w, t.terms(p)) for p, w in wanted.items()})
        for part, answer in answers.items():
            methods = [m for m, c in wanted[part] for _ in range(c)]
            for method, offer in zip(methods, answer.finding.offers):
                if offer:
                    d = parent.revised(part, method, HEED * rng.expovariate(1) * (rng.random() < 0.7))
                    d.held = frozenset([part])
                    t.accept(d, part, offer)
                    drafts.append(d)
        drafts = yield from t.carry(drafts, 0)
        hoped = {d: t.merit(d) for d in drafts}
        chosen, seen, left = [], set(), dict(slots)
        for d in sorted(drafts, key=hoped.get):
            k, lead = self.key(d), (d.leader, d.method)
            if not left[lead] or k in seen or hoped[d] > base + TOL * t.scale: continue
            if k in self.pool and hoped[d] > t.merit(self.pool[k]) - 1e-3 * t.scale: continue
            left[lead] -= 1; seen.add(k); chosen.append(d)
            d.ceiling = base + TOL * t.scale
        done = yield from t.carry(chosen, TRIES)
        for lead, count in slots.items():
            self.stats[lead][1] += count
        gain = 0
        for d in done:
            k = self.key(d)
            g = (min(base, t.merit(self.pool[k])) if k in self.pool else base) - t.merit(d)
            gain = max(gain, g / t.scale)
            self.stats[d.leader, d.method][0] += min(1, max(0, g / t.scale / 0.003))
            STATS.setdefault((d.leader, d.method), [0, 0, 0])[0] += min(1, max(0, g / t.scale / 0.003))
        for d in chosen: STATS.setdefault((d.leader, d.method), [0, 0, 0])[1] += d.calls
        for l, c in slots.items(): STATS.setdefault(l, [0, 0, 0])[2] += c
        for s in self.stats.values(): s[0] *= 0.95; s[1] *= 0.95
        if gain < 0.003:
            self.visits.append(parent.profile)
            for d in self.pool.values(): d.wear += self.likeness(d.profile, parent.profile)
        self.keep(done)

STATS = {}
