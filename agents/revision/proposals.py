"""A round's drafts: what the leaders propose, and which of them are worth any calls."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from lteam.agents.mediator.search import Cycles
from lteam.agents.revision.drafts import Draft, Scales
from lteam.agents.revision.leads import Tactic
from lteam.agents.revision.population import Key, Population
from lteam.agents.revision.relay import ask_offers, estimate
from lteam.protocol.search.revision import Lead, Method
from lteam.protocol.wire.messages import MEDIATOR

DRAFTS = {"own": 3, "nudge": 10, "leap": 10, "invite": 3}  # for each turn
HEED = 0.7  # how much prices usually count
HEEDLESS = 1e-3  # next to nothing, since a part that does not heed them at all is not loyal either
# The rest are shares of the objective. How much worse than its parent a draft may turn out:
LEEWAY, LEAP_LEEWAY = 0.02, 0.09
# How much worse it may look. A poor leap is dropped after a stage, but corrects the estimates.
BAR, LEAP_BAR = 0.01, 0.4
DETOUR = 0.02  # what a leap loses for each round already spent where it lands
LEAST_GAIN = 1e-3  # over a known draft with the same discrete choices
LEAST_CHECKED = 4  # drafts in a round, however poor they look: estimates may be wrong


def propose(
    scales: Scales, parent: Draft, turns: Counter[Tactic], invitees: Sequence[str]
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
        part: Lead(parent.offers[part].point, counts, scales.terms(part))
        for part, counts in wanted.items()
    }
    for part, offers in (yield from ask_offers(scales.search, tasks)).items():
        methods = [method for method, count in wanted[part] for _ in range(count)]
        for method, offer in zip(methods, offers, strict=True):
            if offer and offer.point != parent.offers[part].point:
                heed = HEED * rng.expovariate(1) if rng.random() < 0.7 else HEEDLESS
                draft = parent.revised(part, method, heed)
                draft.held = frozenset([part])
                if method == "own" and rng.random() < 0.3:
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
            merged = Draft(values, dict(parent.offers), parent, method="combine", heed=HEEDLESS)
            merged.held = frozenset([winner.leader])
            drafts.append(merged)
    return drafts


def shortlist(
    population: Population, parent: Draft, drafts: Sequence[Draft], turns: Counter[Tactic]
) -> Cycles[list[Draft]]:
    """By the parts' estimates, the most promising new drafts: at most one for each turn."""
    scales, base = population.scales, population.scales.merit(parent)

    def handicap(draft: Draft) -> float:
        return (
            DETOUR * scales.scale * population.familiarity(draft) if draft.method == "leap" else 0.0
        )

    merits = {d: scales.merit(d) for d in (yield from estimate(scales, drafts, handicap))}
    left = turns + Counter({(MEDIATOR, "combine"): 2})
    chosen: dict[Key, Draft] = {}
    for draft in sorted(merits, key=lambda draft: merits[draft] + handicap(draft)):
        lead, key, leap = (
            (draft.leader, draft.method),
            population.key(draft),
            draft.method == "leap",
        )
        # A gain that calls already bear out must not lose its turn to a fairer promise.
        proven = merits[draft] < base and _called(scales, draft)
        if key in chosen or not (left[lead] > 0 or proven):
            continue
        new = merits[draft] <= population.to_beat(draft) - LEAST_GAIN * scales.scale
        promising = merits[draft] <= base + scales.scale * (LEAP_BAR if leap else BAR)
        if new and (promising or (len(chosen) < LEAST_CHECKED and key not in population.tried)):
            draft.ceiling = base + scales.scale * (LEAP_LEEWAY if leap else LEEWAY)
            left[lead] -= 1
            chosen[key] = draft
    population.tried.update(chosen)
    return list(chosen.values())


def _called(scales: Scales, draft: Draft) -> bool:
    """Whether its leader has called what it proposes for itself."""
    calls = scales.search.calls
    return draft.method == "own" and draft.offers[draft.leader].point in calls[draft.leader]
