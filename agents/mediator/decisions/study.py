"""Runs the searches behind one shortlist, and keeps an archive of all the designs that they try."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from lteam.agents import settings
from lteam.agents.mediator.decisions.settings import MOST_CLOSED
from lteam.agents.mediator.decisions.variation import Variation
from lteam.agents.mediator.discrete.iterated_search import IteratedSearch
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.search import Cycles, Stop
from lteam.agents.mediator.soft_limits import Relaxations, allows, concessions
from lteam.agents.mediator.starts.given_designs import applicable
from lteam.agents.mediator.starts.joined_calls import best_known
from lteam.agents.mediator.starts.warm_starts import offer
from lteam.agents.mediator.strategy import led_by_tables, new_attempt
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value
from lteam.protocol.problem.shortlists import Shortlist
from lteam.protocol.problem.wiring import LOOP
from lteam.protocol.wire.codec import encode


class Study:
    def __init__(self, lockstep: Lockstep) -> None:
        self.lockstep, self.search, self.wiring = lockstep, lockstep.search, lockstep.search.wiring
        self._archive: dict[tuple[Value, ...], Design] = {}  # by the variations
        self._memos: dict[bytes, bytes] = {}
        self._posted, self._posted_at = Shortlist(), -math.inf
        self._shortlist = Shortlist()

    @property
    def solved(self) -> bool:
        return bool(self.search.best and self.search.best.acceptable)

    @property
    def best(self) -> Design:
        assert self.search.best is not None
        return self.search.best

    @property
    def relaxations(self) -> Relaxations:
        """No design may give way on a soft limit further than the best one does."""
        return concessions(self.wiring, self.best)

    @property
    def archive(self) -> list[Design]:
        """Every whole design so far, as the problem itself judges it."""
        return [*self.lockstep.lineage.designs, *self._archive.values()]

    @property
    def acceptable(self) -> list[Design]:
        """The best comes first."""
        relaxations = self.relaxations
        return [self.best, *(it for it in self.archive if allows(self.wiring, it, relaxations))]

    def gained_on(self, before: Design) -> bool:
        """Whether the best design is now clearly better than this one."""
        clearly = before.score - settings.TURN_GAIN * abs(before.score)
        return self.best.rank < (0, before.steps, clearly)

    def explore(
        self,
        variation: Variation,
        starts: Sequence[Design],
        patience: float,
        by_tables: bool = False,
    ) -> Cycles[Design | None]:
        """Search a variation, and return its best design as the problem judges it.

        Whatever beats the problem's own best design takes its place. With no `patience`, it only
        descends from the starts. `by_tables` asks for the discrete search, since only that can
        step around single combinations.
        """
        if variation.rules.impasse:
            return None
        lockstep, before = Lockstep(variation), self.best
        try:
            yield from self._search(lockstep, starts, patience, by_tables)
        except Stop:
            self._gather(lockstep)
            raise
        self._gather(lockstep)
        found, wiring = variation.best, variation.wiring
        if self.gained_on(before):
            yield from self.explore(Variation(self.search), [self.best], 0)
        if found is None or not allows(wiring, found, concessions(self.wiring, before)):
            return None
        return self._archive[self.search.key(found.values)]

    def show(self, **changes: Any) -> None:
        """Post the shortlist, unless that would take more of the log than the calls since did."""
        self._shortlist = replace(self._shortlist, **changes)
        size = sum(len(design.calls) for design in self._shortlist.designs)
        if self.search.spent - self._posted_at >= size:
            self.post()

    def post(self) -> None:
        if self._shortlist != self._posted:
            self._posted, self._posted_at = self._shortlist, self.search.spent
            self.search.notes.append(self._shortlist)

    def _search(
        self, lockstep: Lockstep, starts: Sequence[Design], patience: float, by_tables: bool
    ) -> Cycles[None]:
        search, wiring = lockstep.search, lockstep.search.wiring
        assert isinstance(search, Variation)
        # The hyperparameters of a part's surrogate carry over while its responses stay the same.
        shapes = {
            part: encode([own.part, own.domains, len(own.limits), wiring.team_spec.objective])
            for part, own in wiring.parts.items()
        }
        memos = {part: self._memos.get(shape, b"") for part, shape in shapes.items()}
        by_tables |= led_by_tables(wiring)
        searching = new_attempt(lockstep, by_tables, memos, self.relaxations)
        if isinstance(searching, IteratedSearch):
            searching.pool.penalty = search.penalty
        known = [one.values for one in starts] + [one.values for one in best_known(search)[:1]]
        given = [applicable(wiring, values) for values in known]
        designs = yield from offer(lockstep, given)
        effort, searching.turns.effort = searching.turns.effort * patience, 0
        # One that misses a limit would never lead a joint descent, yet it may be of a better kind.
        for design in (it for it in designs if by_tables and not it.acceptable):
            yield from searching.run([applicable(wiring, design.values)], trusted=True)
        searching.turns.effort = effort
        if patience or by_tables:
            yield from searching.run(given, trusted=True)
        else:
            for design in designs:
                yield from searching.follow(design)
        if by_tables and wiring.feedback:
            yield from self._close_loops(lockstep)
        self._memos |= {shapes[part]: memo for part, memo in memos.items()}

    def _close_loops(self, lockstep: Lockstep) -> Cycles[None]:
        """A descent closes only those of its last design, and may have passed a good one."""
        search, wiring, closed = lockstep.search, lockstep.search.wiring, set[object]()
        for design in sorted(lockstep.lineage.designs, key=lambda design: design.score):
            beaten = search.best and search.best.rank <= (0, 0, design.score)
            if beaten or len(closed) == MOST_CLOSED:
                return
            choices = tuple(design.values[name] for name in wiring.chosen)
            missed = (objection.limit for objection in search.objections(design))
            if choices not in closed and all(name.endswith(LOOP) for name in missed):
                closed.add(choices)
                yield from offer(lockstep, [applicable(wiring, design.values)])

    def _gather(self, lockstep: Lockstep) -> None:
        search, fresh = self.search, []
        for design in lockstep.lineage.designs:
            key = self.search.key(design.values)
            if key not in self._archive and (values := search.known(design.values)):
                fresh.append(self._archive.setdefault(key, search.judge(values)))
        if fresh and search.improves(best := min(fresh, key=lambda design: design.rank)):
            self.lockstep.lineage.offer(best, None)
