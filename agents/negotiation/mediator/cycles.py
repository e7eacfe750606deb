"""The paper's negotiated search, as the mediator runs it: one turn for each part in a cycle."""

import math
from collections import deque

from msgspec.structs import replace

from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.negotiation.mediator.bound_exchange import Exchange
from lteam.agents.negotiation.mediator.completion import settle
from lteam.agents.negotiation.mediator.partial_designs import PartialDesign, Pool
from lteam.agents.negotiation.mediator.relaxation import Relaxation, Thresholds
from lteam.agents.negotiation.mediator.situation_vector import Situation
from lteam.protocol.log.notes import Move, Objection
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.advice import Rating
from lteam.protocol.search.negotiation import Picking, Proposal, Turn
from lteam.protocol.search.tasks import Answer
from lteam.protocol.wire.messages import MEDIATOR

EARLIEST = 5  # cycles before agreement, so that each part has seen what it can reach
PATIENCE = 2  # cycles that pass without agreement or progress before thresholds drop
PROGRESS = 1e-4  # the least share by which a design must beat the best to count as progress
HOLD_OUT = 10  # spells of stagnation without any design, after which soft limits give way
TRIAL = 2  # spells that each concession gets: in the first, the parts only learn what it allows
GIVE_UP = 16  # spells after which the search ends, once nothing is left to give way


def negotiate(search: Search, opening: int | None = None) -> Cycles[list[Design]]:
    """Negotiate to a mutually acceptable design, and return the whole designs made, best first.

    An `opening` ends at the first design within all limits, or after about that many calls.
    """
    talks = Negotiation(search)
    if opening is None:
        yield from talks.find(math.inf, search.options.relax)
        yield from talks.bargain()
        yield from talks.close()
    else:
        yield from talks.find(search.spent + opening, relax=False)
    return sorted(talks.designs, key=lambda design: design.rank)


class Negotiation:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.wiring = wiring = search.wiring
        self.pool = Pool(search)
        self.exchange = Exchange(search)
        self.relaxation = Relaxation(search)
        self.thresholds = Thresholds(search)
        self.situation = Situation()
        self.designs: list[Design] = []  # every whole one
        self.agreed: list[Design] = []  # those within all limits, as they stood
        self.nearest: tuple[tuple[int, float], PartialDesign] | None = (
            None  # the best rejected draft
        )
        self.latest: Values = {}  # the last value proposed for each name
        self.earlier = {part: deque[Point](maxlen=3) for part in wiring.parts}
        self.stuck = 0  # spells of stagnation before any design is within all limits
        self.idle = False  # whether every part waited in the last cycle
        self.closing = False
        self.due = max(len(wiring.stages), EARLIEST)  # the cycle from which agreement is due

        without = search.options.without
        self.picking: Picking = (
            "default" if "roles" in without else "best" if "learning" in without else "proportional"
        )
        self.ratings: dict[tuple[str, str], tuple[Rating, ...]] = {}
        for rating in search.advice.ratings:
            key = rating.part, rating.situation
            self.ratings[key] = (*self.ratings.get(key, ()), rating)
        self.shared = {
            part: tuple(
                name
                for name in dict.fromkeys(own.inputs + own.outputs)
                if (name not in own.domains or own.domains[name].numeric)
                and name not in search.requirements
                and len({*wiring.readers.get(name, ()), wiring.producer.get(name, part)}) > 1
            )
            for part, own in wiring.parts.items()
        }

    def find(self, calls: float, relax: bool) -> Cycles[None]:
        """Go on until a design is within all limits, or there is no hope of one."""
        spell = len(self.wiring.stages) + 3  # long enough for a few new designs to be finished
        firm_until = HOLD_OUT
        while True:
            for _ in range(spell):
                yield from self._cycle()
                if self.agreed or self.search.spent >= calls:
                    break
            if not self.agreed:
                yield from self._salvage()
            if self.agreed or self.search.spent >= calls:
                return
            self.stuck += 1
            self.exchange.doubt()
            if relax and self.stuck >= firm_until and self.relaxation.concede():
                firm_until = self.stuck + TRIAL
            elif self.stuck >= max(GIVE_UP, firm_until):
                return

    def bargain(self) -> Cycles[None]:
        """Go on until a design meets every part's quality threshold too."""
        while self.agreed and (
            self.situation.cycle < self.due or all(map(self.thresholds.objections, self.agreed))
        ):
            yield from self._cycle()

    def close(self) -> Cycles[None]:
        """Start nothing new, but finish the open designs that could still beat the best."""
        self.closing = True
        while self.agreed and self.pool.drafts:
            yield from self._cycle()

    def _best(self) -> Design:
        return min(self.agreed, key=lambda design: design.rank)

    def _improves(self, design: Design) -> bool:
        best = self._best()
        return (design.steps, design.score + PROGRESS * abs(best.score)) < (best.steps, best.score)

    def _cycle(self) -> Cycles[None]:
        self.situation.cycle += 1
        situation = "any" if "situations" in self.search.options.without else str(self.situation)
        picking = "default" if self.idle else self.picking
        initiators = [] if self.closing else self._initiators(picking)
        if not self.pool.drafts and not initiators:
            self.pool.open()
        offers = self.pool.offers()
        turns = {
            part: self._turn(part, offers.get(part), part in initiators, picking, situation)
            for part in self.wiring.parts
            if part in offers or part in initiators
        }
        answers = yield from self.search.ask(turns)
        played = [(part, answers[part], _proposal(answers[part])) for part in turns]
        played = [play for play in played if play[2].role]
        self.idle = not played
        # Conflicts apply last, so that a design's last move is the one that ends it.
        for part, answer, proposal in sorted(played, key=lambda play: _refuses(play[2])):
            draft = self.pool.open() if proposal.role == "initiate" else offers[part]
            yield from self._apply(draft, part, proposal, situation, len(answer.calls))
        overdue = self.situation.cycle - self.due
        stagnant = overdue > 0 and overdue % PATIENCE == 0
        if stagnant and self.thresholds.drop(self._best() if self.agreed else None):
            self.situation.dropped = self.situation.cycle

    def _initiators(self, picking: Picking) -> list[str]:
        able = [
            part
            for part, own in self.wiring.parts.items()
            if "initiate" in (own.default_roles if picking == "default" else own.roles)
            and all(name in own.domains for name in self.pool.settable[part])
        ]
        return self.search.rng.sample(able, min(len(able), self.pool.room))

    def _turn(
        self,
        part: str,
        draft: PartialDesign | None,
        may_initiate: bool,
        picking: Picking,
        situation: str,
    ) -> Turn:
        own, search, team_spec = self.wiring.parts[part], self.search, self.wiring.team_spec
        design = None
        if draft is not None:
            # It is told what it cannot choose: everything, if it only judges.
            free = own.domains if "extend" in own.roles else {}
            fixed = [name for name in self.pool.settable[part] if name not in free]
            known = self._filled([n for n in fixed if n not in draft.values]) | draft.values
            names = (*own.inputs, *(name for name in own.outputs if name in own.domains))
            design = {name: known[name] for name in names if name in known}
        remedies = draft.bounds if draft else ()
        best = [self._best().calls[part].point] if self.agreed else []
        objective = team_spec.objective
        scored = not objective or objective in own.outputs
        return Turn(
            requirements={n: v for n, v in search.requirements.items() if n in own.inputs},
            design=design,
            may_initiate=may_initiate,
            picking=picking,
            ratings=self.ratings.get((part, situation), ()) if may_initiate else (),
            potential="potential" not in search.options.without,
            shared=self.shared[part],
            bounds=self.exchange.known_to(part, self.shared[part]),
            remedies=tuple(bound for bound in remedies if bound.parameter in self.shared[part]),
            steps=dict(self.relaxation.steps[part]),
            earlier=tuple(dict.fromkeys([*best, *self.earlier[part]])) if draft else (),
            # The cheapest parts may never fit together, so a stuck team tries dearer ones too.
            latitude=0.0 if self.agreed else min(self.stuck, 5) * search.rng.random() ** 3 / 5,
            objective=objective if scored else "",
            weight=team_spec.sign if scored else 0.0,
        )

    def _apply(
        self, draft: PartialDesign, part: str, proposal: Proposal, situation: str, calls: int
    ) -> Cycles[None]:
        assert proposal.role is not None
        values = self._join(draft, part, proposal)
        objections, score = proposal.objections, math.fsum(draft.scores.values())
        move = Move(draft.number, part, proposal.role, "partial", values, score, objections)
        move = replace(move, situation=situation, calls=calls)
        if draft.kept and len(draft.moves) <= len(draft.kept) + 1:
            move = replace(move, parent=draft.parent, kept=draft.kept)
        if _refuses(proposal):
            first = self.pool.drafts.pop(draft.number, None) is not None
            self._regret(draft, objections)
            at = len(self.search.notes)
            inferred = [bound for bound in proposal.bounds if not bound.declared]
            mendable = first and self.pool.branch(draft, inferred)
            # What one design can mend by itself need not hold back the others.
            exchanged = self.exchange.post(b for b in proposal.bounds if b.declared or not mendable)
            if exchanged:
                self.situation.exchanged = self.situation.cycle
            self.search.notes.insert(at, replace(move, state="rejected", exchanged=exchanged))
        elif draft.number not in self.pool.drafts:  # another part has just ended it
            self.search.notes.append(replace(move, state="rejected"))
        elif len(draft.scores) < len(self.wiring.parts):
            if objection := self._hopeless(draft, part):
                del self.pool.drafts[draft.number]
                move = replace(move, state="rejected", objections=(objection,))
            self.search.notes.append(move)
        else:
            del self.pool.drafts[draft.number]
            design = yield from settle(self.search, draft.values)
            self._conclude(move, design)

    def _hopeless(self, draft: PartialDesign, part: str) -> Objection | None:
        """Whether it would lose to the best design even if the other parts did their best yet."""
        if not self.agreed or (best := self._best()).steps:
            return None
        least = math.fsum((self.thresholds.lowest | draft.scores).values())
        return Objection(part, "best score", least, best.score) if least >= best.score else None

    def _join(self, draft: PartialDesign, part: str, proposal: Proposal) -> Values:
        """Add a proposal to a design, and return the values that it changes."""
        if proposal.point is None:
            return draft.moves.setdefault(part, {})
        own, call = self.wiring.parts[part], self.search.calls[part][proposal.point]
        known = dict(zip(own.inputs + own.outputs, call.point + call.outputs, strict=True))
        values = {
            name: value
            for name, value in known.items()
            if name in own.outputs or not (name in draft.values or name in self.search.requirements)
        }
        draft.moves[part] = values
        draft.values |= values
        self.latest |= values
        if proposal.point not in self.earlier[part]:
            self.earlier[part].append(proposal.point)
        if not proposal.objections:
            draft.scores[part] = self.wiring.score(part, call)
            self.thresholds.reached(part, draft.scores[part])
            self.exchange.witness(part, {name: known[name] for name in self.shared[part]})
        return values

    def _regret(self, draft: PartialDesign, objections: tuple[Objection, ...]) -> None:
        self.relaxation.hear(objections)
        miss = sum(abs(o.value - o.bound) / (abs(o.bound) or 1.0) for o in objections)
        distance = -len(draft.scores), miss
        if objections and (self.nearest is None or distance < self.nearest[0]):
            self.nearest = distance, draft

    def _conclude(self, move: Move, design: Design | None) -> None:
        """Post the last move of a whole design, with the verdict of all parts."""
        if design is None:
            self.search.notes.append(replace(move, state="rejected"))
            return
        self.designs.append(design)
        if objections := self.relaxation.objections(design):
            move = replace(move, state="rejected")
        else:
            if not self.agreed or self._improves(design):
                # Only stagnation lowers the parts' standards, and this is progress.
                self.due, self.thresholds.drops = max(self.due, self.situation.cycle), 0
            self.agreed.append(design)
            self.situation.informed = True
            self.thresholds.include(design)
            move, objections = replace(move, state="accepted"), self.thresholds.objections(design)
        self.search.notes.append(replace(move, score=design.score, objections=objections))
        self.search.offer(move.design, design)

    def _salvage(self) -> Cycles[None]:
        """Make the nearest of the rejected designs whole, and mend it if that can be done."""
        draft, self.nearest = self.nearest[1] if self.nearest else None, None
        values = self._filled(self.wiring.variables)
        design = yield from settle(self.search, values | (draft.values if draft else {}))
        if design is not None:
            chosen = {name: design.values[name] for name in self.wiring.chosen}
            move = Move(next(self.search.numbers), MEDIATOR, "revise", "partial", chosen)
            self._conclude(replace(move, parent=draft.number if draft else None), design)

    def _filled(self, names: list[str]) -> Values:
        """For each parameter the last value proposed or, if there is none, a random one."""
        domains, rng = self.wiring.domains, self.search.rng
        return {
            name: self.latest[name] if name in self.latest else domains[name].sample(rng)
            for name in names
            if name in domains
        }


def _proposal(answer: Answer) -> Proposal:
    assert isinstance(answer.finding, Proposal)
    return answer.finding


def _refuses(proposal: Proposal) -> bool:
    return proposal.point is None or bool(proposal.objections)
