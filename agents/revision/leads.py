"""Who leads each round's revisions, and how: by what has paid, here and in earlier problems."""

import math
from collections import Counter
from collections.abc import Iterable

from lteam.agents.revision.drafts import Draft, Scales
from lteam.protocol.search.advice import Tally
from lteam.protocol.wire.messages import MEDIATOR

Tactic = tuple[str, str]  # a leader and a method
REPAIRING, IMPROVING = "repairing", "improving"
HABITS = {"own": 1.0, "nudge": 1.5, "leap": 1.5, "invite": 0.3}
FADING = 0.95  # of what a lead has gained in this problem, each round
# What was learned takes over from habit up to a share, half of which it reaches in so many turns.
MOST_TRUST, SEASONED = 0.8, 200
SHARPNESS = 0.7  # below 1, a lead's turns grow more slowly than its rate of gain


class Leads:
    def __init__(self, scales: Scales, learned: Iterable[Tally]) -> None:
        self.scales = scales
        self.learned = {(t.part, t.method, t.situation): t for t in learned}
        self.tallies: dict[tuple[str, str, str], Tally] = {}
        self.revisers = [p for p, own in scales.wiring.parts.items() if "revise" in own.roles]
        self.invitees = [part for part in self.revisers if scales.private[part]]
        leads = [(MEDIATOR, "invite")] if self.invitees else []
        for part in self.revisers:
            private, shared = scales.private[part], scales.shared[part]
            able = {"own": private, "nudge": shared, "leap": (private + shared)[1:]}
            leads += [(part, method) for method, inputs in able.items() if inputs]
        wiring = scales.wiring
        self.followers: dict[str, dict[str, None]] = {}  # each part, and all that it supplies
        for part, own in reversed(wiring.parts.items()):
            readers = [reader for name in own.outputs for reader in wiring.readers.get(name, ())]
            later = [p for reader in readers for p in self.followers.get(reader, ())]
            self.followers[part] = dict.fromkeys([part, *later])
        self.lately = dict.fromkeys(leads, (0.0, 0.0))  # gain and turns

    def draw(self, parent: Draft, turns: int) -> Counter[Tactic]:
        """Share out a round's turns."""
        situation, menders = self._situation(parent), self._menders(parent)
        habits = {lead: self._habit(lead, parent, menders) for lead in self.lately}
        known = {lead: t for lead in habits if (t := self.learned.get((*lead, situation)))}
        worth = {lead: tally.rate**SHARPNESS for lead, tally in known.items()}
        if any(worth.values()):
            seen = sum(tally.turns for tally in known.values())
            trust = MOST_TRUST * seen / (seen + SEASONED)
            unit = sum(habits.values()) / sum(worth.values())
            habits = {
                lead: (1 - trust) * habit + trust * unit * worth[lead] if lead in worth else habit
                for lead, habit in habits.items()
            }
        weights = [
            habits[lead] * ((gain + 1) / (turns + 5)) ** 0.5
            for lead, (gain, turns) in self.lately.items()
        ]
        self.lately = {lead: (FADING * g, FADING * t) for lead, (g, t) in self.lately.items()}
        return Counter(self.scales.search.rng.choices(list(habits), weights, k=turns))

    def credit(
        self, lead: Tactic, parent: Draft, turns: int = 0, calls: float = 0.0, gain: float = 0.0
    ) -> None:
        if lead in self.lately:
            gained, taken = self.lately[lead]
            self.lately[lead] = gained + gain, taken + turns
            key = (*lead, self._situation(parent))
            self.tallies[key] = self.tallies.get(key, Tally(*key)).plus(
                Tally(*key, turns, calls, gain)
            )

    def _situation(self, parent: Draft) -> str:
        return REPAIRING if self.scales.strains(parent) else IMPROVING

    def _menders(self, parent: Draft) -> set[str]:
        """The strained parts or, for those with no choices of their own, their suppliers."""
        scales, menders = self.scales, set()
        for part in scales.strains(parent):
            suppliers = (scales.wiring.producer[name] for name in scales.received[part])
            menders.update([part] if part in self.invitees else [part, *suppliers])
        return menders

    def _habit(self, lead: Tactic, parent: Draft, menders: set[str]) -> float:
        """Until more is known, the parts that move most of the cost, or can mend, lead most."""
        part, method = lead
        if part == MEDIATOR:
            return HABITS[method]
        shared = 0 if method == "own" else len(self.scales.shared[part])
        moved = self.followers[part] if shared else [part]
        stake = sum(abs(parent.offers[p].score) for p in moved) / self.scales.scale
        stake = min(stake + 0.5 * (part in menders), 1.0)
        return HABITS[method] * max(shared, 1) * math.pow(stake + 0.03, 0.7)
