"""Descents from many starts, side by side, until another is unlikely to find anything new."""

import math
from collections.abc import Sequence

from lteam.agents import settings
from lteam.agents.mediator.continuous.size_moves import move_sizes
from lteam.agents.mediator.continuous.space import Sizes, Space
from lteam.agents.mediator.continuous.trust_region import Descent
from lteam.agents.mediator.lineage import Contribution
from lteam.agents.mediator.lockstep import Path, Trial
from lteam.agents.mediator.search import Cycles
from lteam.agents.mediator.soft_limits import Relaxations
from lteam.agents.mediator.starts.new_designs import open_designs
from lteam.agents.mediator.turns import Turn, Turns
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.moves import Draw


class Multistart:
    """All descents that are allowed the same concessions."""

    def __init__(self, space: Space, relaxations: Relaxations) -> None:
        self.space, self.lockstep, self.relaxations = space, space.lockstep, relaxations
        self.turns = Turns(space.search)
        self.ended: list[Descent] = []
        self._refined = math.inf
        self._moved = False  # whether any descent has found a slope
        self._tried: set[Sizes] = set()

    @property
    def leader(self) -> Descent | None:
        return min((it for it in self.ended if it.best), key=lambda it: it.best_score, default=None)

    @property
    def best_score(self) -> float:
        return self.leader.best_score if self.leader else math.inf

    @property
    def found(self) -> bool:
        return self.leader is not None

    def run(self, starts: Sequence[Values], trusted: bool) -> Cycles[None]:
        """The first descents go alone, since each makes the next cheaper. Later rounds grow."""
        search, turns, waiting = self.space.search, self.turns, list(starts)
        importances = dict.fromkeys((n for n in self.space.free if n in search.wiring.chosen), 1.0)
        share = settings.DEAR_STARTS if search.dear else 1
        turns.begin(importances, share * self._starts(settings.LEAST_STARTS), 1 / 2, trusted)
        begun = gained = 0
        while not begun or (self.space.free and not self._enough(begun, gained)):
            count = min(max(int(settings.ROUND_SHARE * begun), 1), settings.MOST_IN_ROUND)
            if (width := search.parallel_calls) > 1 and begun:  # a round keeps all replicas busy
                count = max(count, settings.MOST_IN_ROUND) // width * width or width
            if begun < (least := self._least()):
                count = min(count, least - begun)
            given, waiting = waiting[:count], waiting[count:]
            led = yield from self._open(range(begun, begun + count), given)
            first = settings.SIZES_RADIUS if self.space.discrete else settings.COLD_RADIUS
            radius = settings.RESTART_RADIUS if begun else first
            paths = [
                self.explore(trial, settings.WARM_RADIUS if n < len(given) else radius)
                for n, (_, trial) in enumerate(led)
            ]
            before, spent = self._standing(), search.spent
            ends = yield from self.lockstep.run([*paths, self.refine()] if count > 1 else paths)
            for (turn, _), end in zip(led if begun else (), ends, strict=False):
                turns.report(turn, _gain(before[1], end), (search.spent - spent) // count)
            begun += count
            if any(
                now < then and not math.isclose(now, then, rel_tol=settings.SAME_SCORE)
                for now, then in zip(self._standing(), before, strict=True)
            ):
                gained = begun
            if trusted and self.leader and gained == 1 and begun >= self._least():
                break
            if self.leader and turns.spared and begun + turns.spared >= self._least():
                break
        yield from self.lockstep.run([self.refine()])

    def follow(self, design: Design) -> Cycles[None]:
        yield from self.lockstep.run([self._descend(design, settings.WARM_RADIUS)])

    def explore(self, start: Trial, radius: float) -> Path[Descent | None]:
        """One descent; None if the models fail at its start, and at each that is drawn instead."""
        design = yield start
        for number in range(settings.REDRAWS):
            if design is None or design.score > settings.REFUSAL:
                design = (yield Trial(self.space.draw(self._zoom(number)))) or design
        return (yield from self._descend(design, radius)) if design else None

    def _descend(self, design: Design, radius: float) -> Path[Descent]:
        descent = Descent(self.space, design, self.relaxations, radius)
        if self.space.free:
            looks = 0 if self.ended or self.space.discrete or self.space.large else settings.LOOKS
            yield from descent.run(settings.ROUGH_TOLERANCE, ended=self.ended, looks=looks)
            if not descent.joined:
                yield from move_sizes(descent, settings.ROUGH_TOLERANCE, self._tried)
        self._moved |= descent.design.score != design.score
        self.ended.append(descent)
        return descent

    def refine(self) -> Path[None]:
        """Take the best design to the bottom of its basin, afresh for as long as that pays.

        A descent stops short at a kink or in noise, where only a longer step sees the trend.
        """
        leader = self.leader
        # Among very many variables, the last tenth of a percent takes as long as all the rest.
        if not self.space.smooth or self.space.large:
            return
        while (
            leader
            and leader.best
            and not math.isclose(
                leader.best_score, self._refined, rel_tol=settings.ROUGH_TOLERANCE, abs_tol=1e-12
            )
        ):
            self._refined = leader.best_score
            leader.design, leader.radius = leader.best, max(leader.radius, settings.SAME_BASIN)
            yield from leader.run(settings.FINE_TOLERANCE, resize=False)

    def _open(self, numbers: range, given: Sequence[Values]) -> Cycles[list[tuple[Turn, Trial]]]:
        """Who leads each of these starts, and with what.

        Most are new designs. In the others a part revises the best, by drawing some values anew.
        """
        search, leader = self.space.search, self.leader
        best, turns, wanted = leader and leader.best, [], []
        for n, number in enumerate(numbers):
            every = 2 if number >= settings.LEAST_STARTS else settings.REVISE_EVERY
            revises = best and n >= len(given) and number % every == every - 1
            turns.append(turn := self.turns.due("revise" if revises else "initiate"))
            start = given[n] if n < len(given) else {}
            if best and turn.role == "revise":
                own = [
                    name
                    for name in search.wiring.parts[turn.part].inputs
                    if name in self.space.free
                ]
                most = math.ceil(len(self.space.free) * (1 - settings.KEPT_SHARE))
                fresh = search.rng.sample(own, min(len(own), most))
                start = {
                    name: best.values[name] for name in search.wiring.variables if name not in fresh
                }
            # From the middle of the ranges, the optimum is nearest on average.
            middle = 1.0 if number else settings.FIRST_START_SHARE
            wanted.append((turn.part, Draw((), start, zoom=self._zoom(number), middle=middle)))
        trials = []
        for turn, (choices, moves) in zip(
            turns, (yield from open_designs(search, wanted)), strict=True
        ):
            if best and turn.role == "revise":
                changed = {name: it for name, it in choices.items() if it != best.values[name]}
                trials.append(Trial(choices, best, [Contribution(turn.part, "revise", changed)]))
            else:
                trials.append(Trial(choices, None, moves))
        return list(zip(turns, trials, strict=True))

    def _least(self) -> int:
        """How many descents it takes to trust their best."""
        patience = self.turns.patience(self.found) / (1 if self.found else settings.SEEKING)
        return max(
            round(patience), min(settings.TRUSTED_CHECKS + 1, self._starts(settings.LEAST_STARTS))
        )

    def _zoom(self, number: int) -> float:
        """Some starts lie far nearer to zero, since most of a generous range may be flat."""
        leader = self.leader
        suspect = leader is None or leader.zoomed or not self._moved
        if (number + 1) % settings.SMALL_START_EVERY or not suspect:
            return 1.0
        return math.pow(0.1, settings.SMALL_START_DECADES * self.space.search.rng.random())

    def _enough(self, begun: int, gained: int) -> bool:
        """Whether another start is unlikely to end anywhere new, acceptable or not."""
        if not self._moved:  # the models have failed, or all starts lay on a plateau
            return (
                begun >= settings.SEEKING * self._starts(settings.LEAST_STARTS) * self.turns.effort
            )
        if begun < self._least():
            return False
        ends = sorted(
            (it.joined or it).best_score if self.leader else it.design.violation
            for it in self.ended
        )
        optima, last = 1, ends[0]
        for end in ends:
            if not math.isclose(end, last, rel_tol=settings.SAME_SCORE, abs_tol=1e-6):
                optima, last = optima + 1, end
        # Boender and Rinnooy Kan's estimate of the share of starts that lead to an unseen optimum.
        # Among several optima, a start that the model alone sent to a known one is no evidence.
        guessed = 0 if self.space.discrete else sum(it.guessed for it in self.ended)
        count = max(begun - guessed, 2)
        unseen = optima * (optima + 1) / (count * (count - 1))
        patient = begun - gained < self._least() * settings.START_PATIENCE / settings.LEAST_STARTS
        return optima == 1 or unseen < settings.UNSEEN_SHARE or not patient

    def _starts(self, count: int) -> int:
        """Among very many variables, a start costs more and samples less, so there are fewer."""
        share = min(1.0, settings.MANY_VARIABLES / max(len(self.space.free), 1))
        return max(2, round(share * count))

    def _standing(self) -> tuple[float, float]:
        """The least violation, and the best score."""
        least = min((it.design.violation for it in self.ended), default=math.inf)
        return 0.0 if self.leader else least, self.best_score


def _gain(best_score: float, end: Descent | None) -> float:
    """By what share a descent beat the best score; 1 if it found the first acceptable design."""
    if end is None or not end.best_score < best_score:
        return 0.0
    return min((best_score - end.best_score) / (abs(end.best_score) or 1.0), 1.0)
