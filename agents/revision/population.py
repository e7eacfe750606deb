"""The verified drafts that revision may start from, and which of them to take next."""

import math

from lteam.agents.revision.drafts import Draft, Scales
from lteam.protocol.problem.parameters import Value

SIZE = 150
NICHE = 0.04  # the distance within which two drafts are much the same design
FATIGUE = 0.012  # the share of the objective that one barren round counts for
MENDABLE = 0.012  # the share of the objective that a fresh near miss is let off its penalty

Key = tuple[Value, ...]


class Population:
    """The best draft for each set of discrete choices.

    A round that brings nothing wears out its draft and all those like it, so that the search
    moves on to a worse design of another kind, and comes back when that has worn out too.
    """

    def __init__(self, scales: Scales) -> None:
        self.scales = scales
        wiring = scales.wiring
        self.discrete = [name for name in wiring.chosen if not wiring.domains[name].continuous]
        self.drafts: dict[Key, Draft] = {}
        self.tried: set[Key] = set()  # those that calls have been spent on
        self.barren: list[list[float]] = []  # the profile of each barren round's draft
        self._wear: dict[Draft, tuple[list[float], float]] = {}

    def key(self, draft: Draft) -> Key:
        return tuple([draft.values[name] for name in self.discrete])

    def to_beat(self, draft: Draft) -> float:
        """The merit of the kept draft with the same discrete choices."""
        kept = self.drafts.get(self.key(draft))
        return self.scales.merit(kept) if kept else math.inf

    def keep(self, draft: Draft, regardless: bool = False) -> None:
        if regardless or self.scales.merit(draft) <= self.to_beat(draft):
            self.drafts[self.key(draft)] = draft
            self.tried.add(self.key(draft))

    def top(self) -> Draft:
        return min(self.drafts.values(), key=self.scales.merit)

    def next(self, searching: bool) -> Draft:
        """The best draft, allowing for wear: much of it if `searching` afar, and else little."""
        scales = self.scales
        merits = {draft: scales.merit(draft) for draft in self.drafts.values()}
        # Some with no strain stay, for the time when penalties have risen.
        ranked = sorted(merits, key=merits.__getitem__)
        kept = ranked[:SIZE] + [draft for draft in ranked[SIZE:] if not scales.strains(draft)][:5]
        self.drafts = {self.key(draft): draft for draft in kept}
        self._wear = {draft: self._wear.get(draft) or self._assess(draft) for draft in kept}

        def appeal(draft: Draft) -> float:
            wear = FATIGUE * scales.scale * self._wear[draft][1]
            if searching:
                return merits[draft] + wear
            # The best designs often lie in narrow windows, which a near miss points to.
            lenience = (
                0.0 if draft.rounds else min(merits[draft] - draft.score, MENDABLE * scales.scale)
            )
            return merits[draft] + wear / 4 - lenience

        chosen = min(kept, key=appeal)
        chosen.rounds += 1
        return chosen

    def wear_out(self, draft: Draft) -> None:
        spot = self._profile(draft)
        self.barren.append(spot)
        self._wear = {d: (p, wear + _likeness(p, spot)) for d, (p, wear) in self._wear.items()}

    def familiarity(self, draft: Draft) -> float:
        """How many rounds have gone to designs like this one, the present round included."""
        profile, wear = self._assess(draft)
        return wear + _likeness(profile, self._wear[draft.parent][0]) if draft.parent else wear

    def forget_wear(self) -> None:
        self.barren, self._wear = [], {}

    def _assess(self, draft: Draft) -> tuple[list[float], float]:
        profile = self._profile(draft)
        return profile, sum([_likeness(profile, spot) for spot in self.barren])

    def _profile(self, draft: Draft) -> list[float]:
        """What tells one kind of design from another: the split of the cost, or the outputs."""
        offers, team_spec = draft.offers.values(), self.scales.wiring.team_spec
        if team_spec.objective:
            return [0.1 * math.log(abs(x) + 1e-9) for offer in offers for x in offer.outputs]
        return [math.sqrt(0.05 + abs(offer.score) / self.scales.scale) for offer in offers]


def _likeness(this: list[float], that: list[float]) -> float:
    return max(0.0, 1 - math.dist(this, that) / NICHE)
