"""The partial designs, and which of them each part is offered."""

from dataclasses import dataclass, field

from lteam.protocol.parameters import Values
from lteam.protocol.wiring import Wiring

CAPACITY = 10  # when the pool is full nobody initiates, so every design is finished in the end


@dataclass
class Draft:
    number: int
    values: Values = field(default_factory=dict)  # chosen, assumed or produced
    scores: dict[str, float] = field(default_factory=dict)  # of the parts that have joined


class Pool:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.drafts: dict[int, Draft] = {}
        # Only an initiator assumes, or a part that opens a loop: the others wait for producers.
        self.suppliers = {
            part: {
                wiring.producer[name]
                for name in own.inputs
                if name in wiring.producer and name not in wiring.feedback
            }
            for part, own in wiring.parts.items()
        }
        self.settable = {
            part: [name for name in own.inputs if name not in wiring.charter.requirements]
            for part, own in wiring.parts.items()
        }

    @property
    def room(self) -> int:
        return max(0, CAPACITY - len(self.drafts))

    def offers(self) -> dict[str, Draft]:
        """For each part the fullest design that is ready for it, the newest among equals.

        Parts work on one design at once only if they cannot both set the same name.
        """
        drafts = sorted(self.drafts.values(), key=lambda d: (-len(d.scores), -d.number))
        claimed: dict[int, set[str]] = {number: set() for number in self.drafts}
        offers = {}
        for part, own in self.wiring.parts.items():
            for draft in drafts:
                if part in draft.scores or not self.suppliers[part] <= draft.scores.keys():
                    continue
                sets = {n for n in self.settable[part] if n not in draft.values} | {*own.outputs}
                if sets.isdisjoint(claimed[draft.number]):
                    claimed[draft.number] |= sets
                    offers[part] = draft
                    break
        return offers
