"""Designs under revision, and the terms on which the team weighs them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from lteam.agents.mediator.search import Search
from lteam.agents.revision.strain import MISSED, change, offer_of, room
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.limits import EQUALITY, Limit
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.revision import Offer, Price, Terms
from lteam.protocol.wire.messages import MEDIATOR

UNMOVED = 2e-3  # an estimated output that moves by less is taken to stay as it is
STRICTNESS = 1.5  # the least penalty in a part's own choices: it should rather meet its limits
LOOP = Limit("loop", "", "equal", "")


@dataclass(eq=False)
class Draft:
    """Its offers are estimates until the models have been called."""

    values: Values
    offers: dict[str, Offer] = field(default_factory=dict)
    parent: "Draft | None" = None
    leader: str = MEDIATOR  # where no part leads
    method: str = "start"
    held: frozenset[str] = frozenset()  # the parts that keep their private choices
    invited: frozenset[str] = frozenset()  # those that choose again even if nothing else changes
    heed: float = 0.0  # how much prices count in those choices
    ceiling: float = math.inf  # the merit above which no more calls are spent on it
    calls: float = 0.0  # its share of those that its batches took
    rounds: int = 0  # that have revised it
    number: int | None = None  # once it has been posted

    @property
    def score(self) -> float:
        return sum([offer.score for offer in self.offers.values()])

    def revised(self, leader: str, method: str, heed: float) -> "Draft":
        return Draft(dict(self.values), dict(self.offers), self, leader, method, heed=heed)


class Scales:
    """Weighs drafts: the objective, a penalty for each part's strain, and prices."""

    def __init__(self, search: Search, relax: bool) -> None:
        self.search, self.relax = search, relax
        wiring = self.wiring = search.wiring
        self.scale = 1.0  # the size of the objective
        self.penalties = dict.fromkeys(wiring.parts, 1.0)  # as shares of `scale`
        self.slopes: dict[str, dict[str, float]] = {}  # of prices, by name and then by reader
        self.levels: Values = {}  # at which the slopes hold
        self.private = {part: tuple(wiring.private(part)) for part in wiring.parts}
        chosen = set(wiring.chosen)
        self.shared = {
            part: tuple(n for n in own.inputs if n in chosen and n not in self.private[part])
            for part, own in wiring.parts.items()
        }
        self.received = {
            part: tuple(name for name in own.inputs if name in wiring.producer)
            for part, own in wiring.parts.items()
        }
        # The parts that may answer a change by choosing anew, as they would extend a design.
        self.choosers = [
            part
            for part, own in wiring.parts.items()
            if self.private[part] and set(own.roles) - {"critique"}
        ]

    def terms(self, part: str) -> Terms:
        prices = {
            name: Price(level, sum(s for reader, s in self.slopes[name].items() if reader != part))
            for name in self.wiring.parts[part].outputs + self.shared[part]
            if name in self.slopes and (level := float(self.levels[name]))
        }
        team_spec = self.wiring.team_spec
        return Terms(
            self.private[part],
            self.shared[part],
            self.received[part],
            self.scale,
            max(STRICTNESS, self.penalties[part]),
            self.relax,
            prices,
            objective=team_spec.objective,
            sign=team_spec.sign,
        )

    def strains(self, draft: Draft) -> dict[str, float]:
        """Of the parts that have any. A loop that does not close strains its producer."""
        strains = {part: offer.strain for part, offer in draft.offers.items() if offer.strain}
        for name, produced in self.fed_back(draft).items() if self.wiring.feedback else ():
            if (gap := abs(room(LOOP, produced, float(draft.values[name])))) > EQUALITY:
                part = self.wiring.producer[name]
                strains[part] = strains.get(part, 0.0) + gap
        return strains

    def merit(self, draft: Draft) -> float:
        """The objective, plus penalties for what the draft misses. Lower is better."""
        merit = draft.score
        for part, strain in self.strains(draft).items():
            merit += self.scale * (MISSED + self.penalties[part] * strain)
        return merit

    def prospects(self, waiting: set[str]) -> Callable[[Draft], float]:
        """The merit, with prices standing in for the parts that have yet to answer."""
        prices = [
            (name, level, slope)
            for name, slopes in self.slopes.items()
            if (slope := sum([s for reader, s in slopes.items() if reader in waiting]))
            and (level := float(self.levels[name]))
        ]
        return lambda draft: (
            self.merit(draft)
            + sum(
                [slope * change(float(draft.values[name]), level) for name, level, slope in prices]
            )
        )

    def size(self, draft: Draft) -> float:
        return sum(abs(offer.score) for offer in draft.offers.values()) or 1.0

    def rescale(self, top: Draft) -> None:
        factor, self.scale = self.size(top) / self.scale, self.size(top)
        for slopes in self.slopes.values():
            slopes.update({reader: factor * slope for reader, slope in slopes.items()})

    def adapt(self, top: Draft, afresh: bool) -> None:
        """Raise the penalties that let a strained draft come top, and let the others sink.

        They rest low for cheap parts, whose objections can often be met for little.
        """
        strains = self.strains(top)
        for part, offer in top.offers.items():
            least = 1.0 if self.relax else 0.1 + 2 * abs(offer.score) / self.scale
            factor = 0.0 if afresh else 1.5 if part in strains else 0.93
            self.penalties[part] = min(max(least, factor * self.penalties[part]), 1000.0)

    def fed_back(self, draft: Draft) -> dict[str, float]:
        wiring = self.wiring
        return {
            name: offer.outputs[wiring.parts[wiring.producer[name]].outputs.index(name)]
            for name in wiring.feedback
            if (offer := draft.offers.get(wiring.producer[name]))
        }

    def accept(self, draft: Draft, part: str, offer: Offer) -> None:
        """Write a part's offer into a draft."""
        own, values = self.wiring.parts[part], draft.values
        draft.offers[part] = offer
        values.update(zip(own.inputs, offer.point, strict=True))
        called = offer.point in self.search.calls[part]
        for name, output in zip(own.outputs, offer.outputs, strict=True):
            if name in self.wiring.feedback:
                continue
            if called or abs(output - float(values.get(name, math.inf))) > UNMOVED * abs(output):
                values[name] = output

    def draft(self, design: Design) -> Draft:
        offers = {
            part: offer
            for part, own in self.wiring.parts.items()
            if (offer := offer_of(own, design.calls[part], self.terms(part)))
        }
        return Draft(dict(design.values), offers)
