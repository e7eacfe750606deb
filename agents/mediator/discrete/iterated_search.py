"""Iterated local search: descents from new designs, and from the best with some choice given up."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.continuous.polish import descend
from lteam.agents.mediator.discrete.descent import DiscreteDescent
from lteam.agents.mediator.discrete.joint_step import JointStep
from lteam.agents.mediator.discrete.perturbations import Perturbations, importances
from lteam.agents.mediator.discrete.pool import Node, Pool
from lteam.agents.mediator.discrete.proposals import (
    Barred,
    Candidate,
    cheaper_swaps,
)
from lteam.agents.mediator.discrete.revisions import ask_to_leave
from lteam.agents.mediator.discrete.screening import screen
from lteam.agents.mediator.discrete.trials import critique, extend
from lteam.agents.mediator.search import Cycles
from lteam.agents.mediator.starts.new_designs import open_designs
from lteam.agents.mediator.turns import Turn, Turns
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.search.moves import Draw


class IteratedSearch:
    """A turn's descent starts from a new design, or from a perturbation of a good one."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.turns, self.search = pool, Turns(pool.search), pool.search
        self.ends: list[Node] = []  # of the descents so far
        self._perturbations = Perturbations(pool.search.rng)
        self._swaps: set[tuple[Value, ...]] = set()
        self._polished: set[Node] = set()
        self._refined: Node | None = None  # the last best design to be polished finely
        self._polish_gain = 0.0  # the most that a continuous descent has added to a discrete one
        wiring = pool.wiring
        domains = [wiring.domains[name] for name in wiring.variables]
        self._fine = any(it.step and it.size > settings.FINE_STEPS for it in domains)
        self._smooth = self._fine or any(it.continuous for it in domains)

    @property
    def found(self) -> bool:
        return self.pool.best is not None

    def run(self, starts: Sequence[Values], trusted: bool) -> Cycles[None]:
        """Search until the turns that may still gain are used up."""
        pool, turns = self.pool, self.turns
        if not (nodes := (yield from self._open_first(starts, trusted))):
            return
        misses = settings.TURN_PATIENCE if trusted else settings.DESCENT_PATIENCE
        yield from self._descend(nodes, {}, misses)
        step = yield from self._step(self.ends[0])
        weights = importances(step) if step else {}
        patience = settings.LEAST_TURNS + settings.TURNS_PER_VARIABLE * len(weights)
        # A handful of combinations cannot hide many optima.
        bits = sum(math.log2(pool.wiring.domains[name].size) for name in weights)
        patience = min(patience, settings.MOST_TURNS, max(bits, 1))
        rugged = min(
            max((bits - settings.FEW_BITS) / settings.RUGGED_BITS, 1), settings.MOST_RUGGED
        )
        rugged = min(rugged, settings.INFORMED_RUGGED) if self.search.informed else rugged
        patience *= settings.DEAR_TURNS if self.search.dear else 1
        turns.begin(weights, patience, settings.INITIATE_SHARE, trusted and self.found, rugged)
        while True:
            while turn := turns.next(self.found):
                yield from self._take(turn)
            best_score = pool.best_score
            yield from self._finish()
            if not pool.best_score < best_score - settings.TURN_GAIN * pool.scale:
                break
            turns.renew()
        yield from self._enumerate()

    def follow(self, design: Design) -> Cycles[None]:
        yield from self._descend([self.pool.add(design, None)], {}, settings.BEHIND_PATIENCE)

    def check(self, design: Design) -> Cycles[None]:
        """Try the single swaps of a design whose continuous values are already at their best."""
        self._refined = self.pool.add(design, None)
        yield from self._finish()

    def _take(self, turn: Turn) -> Cycles[None]:
        pool, turns, spent = self.pool, self.turns, self.search.spent
        best_score, nearest = pool.best_score, min(end.violation for end in self.ends)
        pool.credits = {
            part: min(n + 1, settings.REVISE_CREDIT) for part, n in pool.credits.items()
        }
        fresh = turn.role == "initiate"
        end = yield from self._initiate(turn.part) if fresh else self._perturb(turn.part)
        if pool.best and pool.best_score == best_score:  # with what the turn has taught the parts
            descent = DiscreteDescent(pool, [pool.best], {})
            descent.penalty *= settings.FIRM if self.search.screens else 1
            yield from descent.run(1)
        calls, scale = self.search.spent - spent, pool.scale
        gain = min((best_score - pool.best_score) / scale, 1) if pool.best else 0.0
        if end is None:
            behind = math.inf
        elif pool.best:
            behind = pool.merit(end, pool.penalty, scale) - pool.best_score / scale
        else:  # as far behind as a lost one, if it misses by twice as much as the nearest
            behind = abs(end.violation / nearest - 1) * settings.LOST
        if fresh and not settings.RIVAL <= behind <= settings.LOST:
            turns.restarted(lost=behind > settings.LOST)
        turns.report(turn, gain, calls, _weight(fresh, behind, calls))
        if not pool.best and end and end.violation < nearest / 2:
            turns.renew()
        if gain > settings.TURN_GAIN:
            self._perturbations.forget()

    def _descend(self, nodes: Sequence[Node], barred: Barred, patience: float) -> Cycles[Node]:
        end = yield from DiscreteDescent(self.pool, nodes, barred).run(patience)
        end = yield from self._polish(end, settings.ROUGH_TOLERANCE)
        self.ends += [end] * (end not in self.ends)
        return end

    def _finish(self) -> Cycles[None]:
        """Call every cheaper single swap that may hold, and go on from any gain."""
        pool = self.pool
        while best := pool.best:
            step = yield from pool.step(
                best.design, settings.FIRM * pool.penalty, settings.STEP_RADIUS
            )
            with np.errstate(all="ignore"):
                swaps = cheaper_swaps(step, self._swapped) if step else []
            self._swaps |= {self._sizes(swap.choices) for swap in swaps}
            if not step or not swaps:
                flat = step and pool.predicts_continuous and not step.saving > settings.LEAST_GAIN
                if best is not self._refined and not flat:
                    self._refined = yield from self._polish(best, settings.FINE_TOLERANCE)
                return
            if self.search.screens:
                screened = yield from screen(pool, step, swaps, 0.0, len(swaps))
                swaps = [swap for swap in screened if swap.gain > pool.least_gain]
            nodes = yield from critique(pool, step, swaps, 0.0)
            least = best.score / step.scale
            if better := [it for it in nodes if pool.merit(it, pool.penalty, step.scale) < least]:
                yield from self._descend(better, {}, settings.BEHIND_PATIENCE)

    def _enumerate(self) -> Cycles[None]:
        """Where there is only a handful of designs, try those that are left."""
        pool, wiring = self.pool, self.pool.wiring
        domains = [wiring.domains[name] for name in wiring.variables]
        if self.search.dear or any(domain.continuous for domain in domains):
            return
        if math.prod(domain.size for domain in domains) <= settings.FEW_DESIGNS:
            every = product(*(map(it.at, range(it.size)) for it in domains))
            designs = (dict(zip(wiring.variables, one, strict=True)) for one in every)
            left = [choices for choices in designs if not pool.nodes.get(pool.search.key(choices))]
            for design in filter(None, (yield from self.search.complete(left))):
                pool.offer(design.values, None)

    def _sizes(self, values: Values) -> tuple[Value, ...]:
        wiring = self.pool.wiring
        return tuple(values[n] for n in wiring.variables if not wiring.domains[n].continuous)

    def _swapped(self, values: Values) -> bool:
        return self.pool.tried(values) or self._sizes(values) in self._swaps

    def _open_first(self, starts: Sequence[Values], trusted: bool) -> Cycles[list[Node]]:
        """The given starts, middling and the largest sizes, the cheapest rows, and random ones."""
        draws = [Draw((), start, settings.FIRST_SHARES[0]) for start in starts]
        if draws and self.search.informed and (nodes := (yield from self._open_screened(draws))):
            return nodes
        if not trusted:
            draws += [Draw((), {}, share) for share in settings.FIRST_SHARES]
            cheapest = self.search.rules.cheapest()
            draws += [Draw((), cheapest, settings.FIRST_SHARES[0])] * bool(cheapest)
            draws += [Draw(())] * (settings.FIRST_DRAWS - bool(cheapest))
        nodes = []
        for n in range(len(draws) + round(settings.FAILING_DRAWS * self.turns.effort)):
            if n >= len(draws) and nodes:
                break
            draw = draws[n] if n < len(draws) else Draw(())
            node = yield from self._open(draw, self.turns.initiator())
            nodes += [node] if node else []
        return nodes

    def _open_screened(self, draws: Sequence[Draw]) -> Cycles[list[Node]]:
        """The first start, and the most promising of the others."""
        first = yield from self._open(draws[0], self.turns.initiator())
        if not first or not (step := (yield from self._step(first))):
            return []
        opened = yield from open_designs(
            self.search, [(self.turns.initiator(), it) for it in draws[1:]]
        )
        others = [Candidate(choices) for choices, _ in opened]
        best = yield from screen(self.pool, step, others, step.standing(), 1)
        worthwhile = [it for it in best if it.gain > self.pool.least_gain]
        return [first, *(yield from critique(self.pool, step, worthwhile))]

    def _open(self, draw: Draw, initiator: str) -> Cycles[Node | None]:
        [(choices, contributions)] = yield from open_designs(self.search, [(initiator, draw)])
        return (yield from extend(self.pool, None, choices, contributions))

    def _initiate(self, part: str) -> Cycles[Node | None]:
        node = yield from self._open(Draw(()), part)
        if node and not node.descent:
            return (yield from self._descend([node], {}, settings.TURN_PATIENCE))
        return node

    def _perturb(self, part: str) -> Cycles[Node | None]:
        pool, rng, scale = self.pool, self.search.rng, self.pool.scale
        ranked = sorted(self.ends, key=lambda end: pool.merit(end, 2 * pool.penalty, scale))
        base = ranked[min(int(rng.expovariate(settings.BASE_DECAY)), len(ranked) - 1)]
        if pool.best and rng.random() < settings.BEST_BASE:
            base = pool.best
        if not (step := (yield from self._step(base))):
            return None
        given_up = self._perturbations.choose(step, part)
        nodes, barred = yield from ask_to_leave(pool, step, part, given_up)
        if not nodes:
            return None
        end = yield from self._descend(nodes, barred, settings.TURN_PATIENCE)
        self._perturbations.ended(barred, end.design.values)
        return end

    def _step(self, node: Node) -> Cycles[JointStep | None]:
        return self.pool.step(node.design, self.pool.penalty, settings.WIDE_RADIUS)

    def _polish(self, end: Node, tolerance: float) -> Cycles[Node]:
        """Give a design's continuous values their own descent, if that may make it the best."""
        pool, scale, last = self.pool, self.pool.scale, tolerance < settings.ROUGH_TOLERANCE
        behind = (end.score - pool.best_score) / scale
        reach = settings.POLISH_REACH * self._polish_gain
        hopeful = behind < reach if end.violation else behind <= reach
        hopeful &= end.violation < (settings.NEAR_MISS if pool.best else math.inf)
        hopeful &= not pool.predicts_continuous
        if not self._smooth or not (last or (hopeful and end not in self._polished)):
            return end
        rival = math.inf if end is pool.best else pool.best_score
        path = descend(pool.lockstep, end.design, pool.relaxations, tolerance, rival, self._fine)
        [design] = yield from pool.lockstep.run([path])
        self._polished.add(end)
        if design is None or not pool.allows(design):
            return end
        self._polish_gain = max(self._polish_gain, (end.score - design.score) / scale)
        node = pool.add(design, None)
        self._polished.add(node)
        return node


def _weight(fresh: bool, behind: float, calls: int) -> float:
    """How much a turn without a gain says that none is left."""
    if behind < settings.SAME_SCORE:
        return settings.CONFIRMING_TURN if fresh else 1.0
    # An optimum of its own near the best shows that there are many, and a cheap turn saw little.
    rival = settings.RIVAL_TURN if behind < settings.RIVAL else 1.0
    return min(rival, max(calls / settings.FULL_TURN, settings.LEAST_TURN))
