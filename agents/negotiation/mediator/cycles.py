"""The paper's negotiated search, as the mediator runs it: one turn for each part in a cycle."""

import math
from collections import deque

from msgspec.structs import replace

from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.negotiation.mediator.bound_exchange import BoundExchange
from lteam.agents.negotiation.mediator.completion import complete_design
from lteam.agents.negotiation.mediator.partial_designs import PartialDesign, Pool
from lteam.agents.negotiation.mediator.relaxation import Relaxation, Thresholds
from lteam.agents.negotiation.mediator.situation_vector import SituationVector
from lteam.protocol.log.notes import Move, Objection
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.advice import Rating
from lteam.protocol.search.negotiation import Picking, Proposal, Turn
from lteam.protocol.search.tasks import Answer
from lteam.protocol.wire.messages import MEDIATOR

EARLIEST = 5  # cycles before agreement, so that each part has seen what it can reach
DROP_EVERY = 2  # cycles that pass without agreement or progress before thresholds drop
PROGRESS = 1e-4  # the least share by which a design must beat the best to count as progress
SPARE_CYCLES = 3  # in a period, beyond the team's depth, so that a few designs are finished
HOLD_OUT = 10  # periods of stagnation without any design, after which soft limits give way
TRIAL = 2  # periods that each concession gets: in the first, the parts only learn what it allows
GIVE_UP = 16  # periods after which the search ends, once nothing is left to give way
FULL_LATITUDE = 5  # periods after which a part may propose up to twice its lowest score
REMEMBERED = 3  # of a part's proposals, from which its next search starts


def negotiate(search: Search) -> Cycles[None]:
    """Negotiate to a mutually acceptable design."""
    negotiation = Negotiation(search)
    yield from negotiation.find()
    yield from negotiation.agree()
    yield from negotiation.close()


class Negotiation:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.wiring = wiring = search.wiring
        self.pool = Pool(search)
        self.exchange = BoundExchange(search)
        self.relaxation = Relaxation(search)
        self.thresholds = Thresholds(search)
        self.situation = SituationVector()
        self.agreed: list[Design] = []  # the whole designs within all limits, as those stood
        # Of the rejected ones: the fullest and, among those, the one that missed by the least.
        self.nearest: tuple[tuple[int, float], PartialDesign] | None = None
        self.latest: Values = {}  # the last value proposed for each name
        self.earlier = {part: deque[Point](maxlen=REMEMBERED) for part in wiring.parts}
        self.stuck = 0  # periods of stagnation before any design is within all limits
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

    def find(self) -> Cycles[None]:
        """Go on until a design is within all limits, or there is no hope of one."""
        period, firm_until = len(self.wiring.stages) + SPARE_CYCLES, HOLD_OUT
        relax = self.search.options.relax
        while True:
            for _ in range(period):
                yield from self._cycle()
                if self.agreed:
                    return
            yield from self._complete_nearest()
            if self.agreed:
                return
            self.stuck += 1
            self.exchange.withdraw_some()
            if relax and self.stuck >= firm_until and self.relaxation.concede():
                firm_until = self.stuck + TRIAL
            elif self.stuck >= max(GIVE_UP, firm_until):
                return

    def agree(self) -> Cycles[None]:
        """Go on until a design meets every part's quality threshold too."""
        while self.agreed and (
            self.situation.cycle < self.due or all(map(self.thresholds.objections, self.agreed))
        ):
            yield from self._cycle()

    def close(self) -> Cycles[None]:
        """Start nothing new, but finish the open designs that could still beat the best."""
        self.closing = True
        while self.agreed and self.pool.designs:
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
        if not self.pool.designs and not initiators:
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
            partial = self.pool.open() if proposal.role == "initiate" else offers[part]
            yield from self._apply(partial, part, proposal, situation, len(answer.calls))
        overdue = self.situation.cycle - self.due
        stagnant = overdue > 0 and overdue % DROP_EVERY == 0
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
        partial: PartialDesign | None,
        may_initiate: bool,
        picking: Picking,
        situation: str,
    ) -> Turn:
        own, search, team_spec = self.wiring.parts[part], self.search, self.wiring.team_spec
        design = None
        if partial is not None:
            # It is told what it cannot choose: everything, if it only judges.
            free = own.domains if "extend" in own.roles else {}
            fixed = [name for name in self.pool.settable[part] if name not in free]
            known = self._filled([n for n in fixed if n not in partial.values]) | partial.values
            names = (*own.inputs, *(name for name in own.outputs if name in own.domains))
            design = {name: known[name] for name in names if name in known}
        remedies = partial.bounds if partial else ()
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
            earlier=tuple(dict.fromkeys([*best, *self.earlier[part]])) if partial else (),
            latitude=0.0 if self.agreed else self._latitude(),
            objective=objective if scored else "",
            weight=team_spec.sign if scored else 0.0,
        )

    def _latitude(self) -> float:
        """The cheapest parts may never fit together, so a stuck team tries dearer ones too."""
        return min(self.stuck, FULL_LATITUDE) * self.search.rng.random() ** 3 / FULL_LATITUDE

    def _apply(
        self, partial: PartialDesign, part: str, proposal: Proposal, situation: str, calls: int
    ) -> Cycles[None]:
        assert proposal.role is not None
        values = self._join(partial, part, proposal)
        objections, score = proposal.objections, math.fsum(partial.scores.values())
        move = Move(partial.number, part, proposal.role, "partial", values, score, objections)
        move = replace(move, situation=situation, calls=calls)
        if partial.kept and len(partial.moves) <= len(partial.kept) + 1:
            move = replace(move, parent=partial.parent, kept=partial.kept)
        if _refuses(proposal):
            first = self.pool.designs.pop(partial.number, None) is not None
            self._note_rejection(partial, objections)
            at = len(self.search.notes)
            inferred = [bound for bound in proposal.bounds if not bound.declared]
            mendable = first and self.pool.branch(partial, inferred)
            # What one design can mend by itself need not hold back the others.
            exchanged = self.exchange.post(b for b in proposal.bounds if b.declared or not mendable)
            if exchanged:
                self.situation.exchanged = self.situation.cycle
            self.search.notes.insert(at, replace(move, state="rejected", exchanged=exchanged))
        elif partial.number not in self.pool.designs:  # another part has just ended it
            self.search.notes.append(replace(move, state="rejected"))
        elif len(partial.scores) < len(self.wiring.parts):
            if objection := self._bounded_out(partial, part):
                del self.pool.designs[partial.number]
                move = replace(move, state="rejected", objections=(objection,))
            self.search.notes.append(move)
        else:
            del self.pool.designs[partial.number]
            design = yield from complete_design(self.search, partial.values)
            self._conclude(move, design)

    def _bounded_out(self, partial: PartialDesign, part: str) -> Objection | None:
        """Whether it would lose to the best design even if the other parts did their best yet."""
        if not self.agreed or (best := self._best()).steps:
            return None
        least = math.fsum((self.thresholds.lowest | partial.scores).values())
        return Objection(part, "best score", least, best.score) if least >= best.score else None

    def _join(self, partial: PartialDesign, part: str, proposal: Proposal) -> Values:
        """Add a proposal to a design, and return the values that it changes."""
        if proposal.point is None:
            return partial.moves.setdefault(part, {})
        own, call = self.wiring.parts[part], self.search.calls[part][proposal.point]
        known = dict(zip(own.inputs + own.outputs, call.point + call.outputs, strict=True))
        values = {
            name: value
            for name, value in known.items()
            if name in own.outputs
            or not (name in partial.values or name in self.search.requirements)
        }
        partial.moves[part] = values
        partial.values |= values
        # What a critic was handed is no proposal, and must not be handed to it for ever.
        self.latest |= {
            n: v for n, v in values.items() if n in own.outputs or "extend" in own.roles
        }
        if proposal.point not in self.earlier[part]:
            self.earlier[part].append(proposal.point)
        if not proposal.objections:
            partial.scores[part] = self.wiring.score(part, call)
            self.thresholds.reached(part, partial.scores[part])
            self.exchange.accepted_by(part, {name: known[name] for name in self.shared[part]})
        return values

    def _note_rejection(self, partial: PartialDesign, objections: tuple[Objection, ...]) -> None:
        self.relaxation.hear(objections)
        miss = sum(abs(o.value - o.bound) / (abs(o.bound) or 1.0) for o in objections)
        distance = -len(partial.scores), miss
        if objections and (self.nearest is None or distance < self.nearest[0]):
            self.nearest = distance, partial

    def _conclude(self, move: Move, design: Design | None) -> None:
        """Post the last move of a whole design, with the verdict of all parts."""
        if design is None:
            self.search.notes.append(replace(move, state="rejected"))
            return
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

    def _complete_nearest(self) -> Cycles[None]:
        """Make the nearest of the rejected designs whole, and feasible if that can be done."""
        partial, self.nearest = self.nearest[1] if self.nearest else None, None
        values = self._filled(self.wiring.variables)
        design = yield from complete_design(
            self.search, values | (partial.values if partial else {})
        )
        if design is not None:
            chosen = {name: design.values[name] for name in self.wiring.chosen}
            move = Move(next(self.search.numbers), MEDIATOR, "revise", "partial", chosen)
            self._conclude(replace(move, parent=partial.number if partial else None), design)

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
