"""A round's drafts: what the leaders propose, and which of them are worth any calls."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import cast

from lteam.agents.revision.drafts import MEDIATOR, Draft, Scales
from lteam.agents.revision.knobs import K
from lteam.agents.revision.leads import Lead
from lteam.agents.revision.pool import Pool
from lteam.agents.revision.relay import ask_offers, estimate
from lteam.agents.search import Cycles
from lteam.protocol import revision
from lteam.protocol.revision import Method

DRAFTS = {"own": 3, "nudge": K("EACH", 10), "leap": K("EACH", 10), "invite": 3}  # for each turn
HEED = K("HEED", 0.7)  # how much prices usually count
# As shares of the objective: how much worse than its parent a draft may be, and still be checked.
LEEWAY, LEAP_LEEWAY = K("TOL2", 0.01), K("TOL", 0.08)
DETOUR = K("HC", 0.02)  # what a leap loses for each round already spent where it lands
LEAST_GAIN = 1e-3


def propose(
    scales: Scales, parent: Draft, turns: Counter[Lead], invitees: Sequence[str]
) -> Cycles[list[Draft]]:
    rng = scales.search.rng
    drafts: list[Draft] = []
    wanted: dict[str, list[tuple[Method, int]]] = {}
    for (part, method), count in turns.items():
        if part != MEDIATOR:
            wanted.setdefault(part, []).append((cast(Method, method), count * DRAFTS[method]))
            continue
        for _ in range(count * DRAFTS[method]):
            draft = parent.revised(part, method, HEED * rng.lognormvariate(0, 1.2))
            size = min(len(invitees), int((2 * len(invitees)) ** rng.random()))
            draft.invited = frozenset(rng.sample(invitees, size))
            drafts.append(draft)
    tasks = {
        part: revision.Lead(parent.offers[part].point, counts, scales.terms(part))
        for part, counts in wanted.items()
    }
    for part, offers in (yield from ask_offers(scales.search, tasks)).items():
        methods = [method for method, count in wanted[part] for _ in range(count)]
        for method, offer in zip(methods, offers, strict=True):
            if offer and offer.point != parent.offers[part].point:
                heed = HEED * rng.expovariate(1) if rng.random() < 0.7 else 1e-3
                draft = parent.revised(part, method, heed)
                draft.held = frozenset([part])
                if method == "own" and rng.random() < K("PAIR", 0.3):
                    # Another part may take up the slack, or make room.
                    draft.invited = frozenset([rng.choice(invitees)]) - draft.held
                scales.accept(draft, part, offer)
                drafts.append(draft)
    return drafts


def combine(scales: Scales, parent: Draft, winners: Sequence[Draft]) -> list[Draft]:
    """The parent with the changes of more and more other winners, as far as they agree."""
    merged, drafts = parent, []
    for winner in winners:
        assert winner.parent is not None
        base = winner.parent.values
        changed = [name for name in scales.wiring.chosen if winner.values[name] != base[name]]
        if changed and all(merged.values[name] == base[name] for name in changed):
            values = merged.values | {name: winner.values[name] for name in changed}
            merged = Draft(values, dict(parent.offers), parent, method="combine", heed=1e-3)
            merged.held = frozenset([winner.leader])
            drafts.append(merged)
    return drafts


def shortlist(pool: Pool, drafts: Sequence[Draft], turns: Counter[Lead]) -> Cycles[list[Draft]]:
    """By the parts' estimates, the most promising new drafts: at most one for each turn."""
    scales = pool.scales

    def handicap(draft: Draft) -> float:
        return DETOUR * scales.scale * pool.familiarity(draft) if draft.method == "leap" else 0.0

    merits = {d: scales.merit(d) for d in (yield from estimate(scales, drafts, handicap))}
    left, chosen = turns + Counter({(MEDIATOR, "combine"): 2}), {}
    for draft in sorted(merits, key=lambda draft: merits[draft] + handicap(draft)):
        assert draft.parent is not None
        lead, base = (draft.leader, draft.method), scales.merit(draft.parent)
        leeway = scales.scale * (LEAP_LEEWAY if draft.method == "leap" else LEEWAY)
        draft.ceiling = base + leeway + LEEWAY * scales.scale
        # A poor leap is dropped after one stage of calls, but those correct the estimates.
        bar = base + leeway * (K("WILD", 5.0) if draft.method == "leap" else 1)
        if len(chosen) < K("MINV", 4) and not pool.key(draft) in pool.drafts and pool.key(draft) not in pool.tried:
            bar = math.inf
        bar = min(bar, pool.to_beat(draft) - LEAST_GAIN * scales.scale)
        if left[lead] and merits[draft] <= bar and pool.key(draft) not in chosen:
            pool.tried.add(pool.key(draft))
            left[lead] -= 1
            chosen[pool.key(draft)] = draft
    return list(chosen.values())
