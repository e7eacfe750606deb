"""Carrying revisions through the team, stage by stage: first by estimates, then by calls."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lteam.agents.revision.strain import offer_of, room
from lteam.agents.search import Cycles, Search
from lteam.protocol.limits import EQUALITY, Limit
from lteam.protocol.parameters import Values
from lteam.protocol.revision import Follow, Offer, Offers, Terms

UNMOVED = 2e-3  # an estimated output that moves by less is taken to stay as it is
LOOP = Limit("loop", "", "equal", "")


@dataclass(eq=False)
class Draft:
    """A design under revision. Its offers are estimates until the models have been called."""

    values: Values
    offers: dict[str, Offer] = field(default_factory=dict)
    leader: str = ""
    method: str = ""
    held: frozenset[str] = frozenset()  # the parts that keep their private choices
    invited: frozenset[str] = frozenset()  # those that choose again even if nothing else changes
    heed: float = 0.0  # how much prices count in those choices
    ceiling: float = math.inf  # the merit above which it is dropped
    calls: int = 0
    number: int = 0  # once it has been posted

    def revised(self, leader: str, method: str, heed: float) -> "Draft":
        return Draft(dict(self.values), dict(self.offers), leader, method, heed=heed)


class Table:
    """The terms on which the parts revise, and the passing of drafts among them."""

    def __init__(self, search: Search, relax: bool) -> None:
        self.search, self.relax = search, relax
        self.scale, self.penalty = 1.0, 1.5
        self.prices: dict[str, dict[str, float]] = {}  # for each part, what the others would pay
        wiring = self.wiring = search.wiring
        self.private = {part: tuple(wiring.private(part)) for part in wiring.parts}
        self.shared = {
            part: tuple(n for n in own.inputs if n in wiring.chosen and n not in self.private[part])
            for part, own in wiring.parts.items()
        }
        self.choosers = {
            part
            for part, own in wiring.parts.items()
            if self.private[part] and {"initiate", "extend", "revise"} & set(own.roles)
        }

    def terms(self, part: str) -> Terms:
        own, charter = self.wiring.parts[part], self.wiring.charter
        objective = charter.maximize or charter.minimize
        return Terms(
            self.private[part],
            self.shared[part],
            tuple(name for name in own.inputs if name in self.wiring.producer),
            self.scale,
            self.penalty,
            self.relax,
            gains={objective: -1.0 if charter.maximize else 1.0} if objective in own.outputs else {},
            prices=self.prices.get(part, {}),
            costs=not objective,
        )

    def strain(self, draft: Draft) -> float:
        total = sum([offer.strain for offer in draft.offers.values()])
        for name, produced in self.fed_back(draft).items():
            gap = abs(room(LOOP, produced, float(draft.values[name])))
            total += gap if gap > EQUALITY else 0.0
        return total

    def merit(self, draft: Draft) -> float:
        """The objective, plus a penalty for what the draft misses. Lower is better."""
        score = sum([offer.score for offer in draft.offers.values()])
        return score + self.penalty * self.scale * self.strain(draft)

    def fed_back(self, draft: Draft) -> dict[str, float]:
        producers = ((name, self.wiring.producer[name]) for name in self.wiring.feedback)
        return {
            name: draft.offers[part].outputs[self.wiring.parts[part].outputs.index(name)]
            for name, part in producers
            if part in draft.offers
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

    def carry(self, drafts: Sequence[Draft], tries: int) -> Cycles[list[Draft]]:
        """Have every part answer the drafts that touch it, and return those that get through."""
        alive = list(drafts)
        for stage in self.wiring.stages:
            asked = {part: self._unanswered(alive, part, tries) for part in stage}
            tasks = {
                part: Follow(
                    [self.wiring.parts[part].point(draft.values) for draft in own],
                    [self._heed(draft, part) for draft in own],
                    self.terms(part),
                    tries,
                )
                for part, own in asked.items()
                if own
            }
            lost = set()
            for part, answer in (yield from self.search.ask(tasks)).items():
                assert isinstance(answer.finding, Offers)
                for draft, offer in zip(asked[part], answer.finding.offers, strict=True):
                    draft.calls += len(answer.calls) / len(asked[part])
                    if offer is None:
                        lost.add(draft)
                    else:
                        self.accept(draft, part, offer)
            alive = [d for d in alive if d not in lost and (not tries or self.merit(d) <= d.ceiling)]
        return alive

    def _heed(self, draft: Draft, part: str) -> float | None:
        return draft.heed if part in self.choosers and part not in draft.held else None

    def _unanswered(self, drafts: Iterable[Draft], part: str, tries: int) -> list[Draft]:
        own, calls = self.wiring.parts[part], self.search.calls[part]
        unanswered = []
        for draft in drafts:
            point, offer = own.point(draft.values), draft.offers.get(part)
            if not tries:
                if offer is None or offer.point != point or part in draft.invited:
                    unanswered.append(draft)
            elif point not in calls or not calls[point].ok:
                unanswered.append(draft)
            elif offer is None or offer.outputs is not calls[point].outputs:
                known = offer_of(own, calls[point], self.terms(part))
                assert known is not None
                self.accept(draft, part, known)
        return unanswered
