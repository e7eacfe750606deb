"""The designs that a discrete search has tried, and the tables that the parts post for them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.discrete.joint_step import JointStep
from lteam.agents.mediator.discrete.team_tables import TeamTables
from lteam.agents.mediator.lineage import Contribution
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.search import Cycles
from lteam.agents.mediator.soft_limits import Relaxations, allows
from lteam.agents.surrogates.responses import Responses
from lteam.agents.surrogates.tables.samples import refusal
from lteam.protocol.log.notes import Constraint
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.search.effects import Effects, Scope, Tabulate
from lteam.protocol.search.moves import Terms


@dataclass(eq=False)
class Node:
    """A design, with the score and the violation that it has once its continuous values follow."""

    design: Design
    score: float
    violation: float  # 0 only if it is acceptable as it stands
    descent: object = None  # the last to stand on it


class Pool:
    """One serves all the descents that are allowed the same concessions."""

    def __init__(
        self, lockstep: Lockstep, relaxations: Relaxations, memos: dict[str, bytes]
    ) -> None:
        self.lockstep, self.relaxations, self.memos = lockstep, relaxations, memos
        self.search = search = lockstep.search
        self.wiring = wiring = search.wiring
        self.rng = np.random.default_rng(search.rng.getrandbits(64))
        self.scopes = {
            part: Scope(
                tuple(name for name in own.inputs if name in wiring.variables),
                tuple(n for n in own.inputs if n in wiring.producer and n not in wiring.feedback),
                lockstep.tables[part].scoring,
                tuple(relaxations.get((part, limit.name), 0) for limit in own.limits),
            )
            for part, own in wiring.parts.items()
        }
        self.responses = {
            part: Responses(wiring.parts[part], scope.scoring, scope.steps)
            for part, scope in self.scopes.items()
        }
        self.nodes: dict[tuple[Value, ...], Node | None] = {}  # None if it failed or was dropped
        self.best: Node | None = None  # of those that are acceptable
        self.penalty = settings.FIRST_PENALTY  # of a unit of violation, as descents have found it
        self.credits: dict[str, float] = {}  # how many more fruitless revisions each part may make
        self._scores: list[float] = []
        self._posted: dict[str, tuple[object, Effects]] = {}
        self.tabulated: dict[str, Tabulate] = {}  # the task behind each part's posted table
        self._units: dict[str, Array] = {}
        self._exchanges = 0

    @property
    def scale(self) -> float:
        """What gains are shares of."""
        sizes = np.abs(self._scores[-30:] or [0])
        usual = float(np.median(sizes[~refusal(sizes) | refusal(sizes).all()]))
        size = max(abs(self.best.score), settings.LEAST_SCALE * usual) if self.best else usual
        return size or 1.0

    @property
    def best_score(self) -> float:
        return self.best.score if self.best else math.inf

    @property
    def least_gain(self) -> float:
        """What a candidate must promise in order to be called."""
        return settings.SCREENED_GAIN if self.search.screens else settings.LEAST_GAIN

    @property
    def predicts_continuous(self) -> bool:
        """Whether screening sets the continuous values well enough to meet the limits."""
        senses = {limit.sense for own in self.wiring.parts.values() for limit in own.limits}
        return self.search.informed and not self.wiring.feedback and "equal" not in senses

    def merit(self, node: Node, penalty: float, scale: float) -> float:
        """A design that is all but acceptable comes just behind one that is."""
        missed = min(node.violation / settings.ADMM_ERROR, 1) + 0.1 * (node.violation > 0)
        return node.score / scale + penalty * node.violation + settings.ANY_MISS * missed

    def tried(self, values: Values) -> bool:
        return self.search.key(values) in self.nodes

    def allows(self, design: Design) -> bool:
        return allows(self.wiring, design, self.relaxations)

    def add(self, design: Design, step: JointStep | None) -> Node:
        """Take in a design that has been offered."""
        if known := self.nodes.get(self.search.key(design.values)):
            return known
        node = self.nodes[self.search.key(design.values)] = Node(design, design.score, 0.0)
        self._scores.append(design.score)
        if not self.allows(design):
            node.violation = design.violation + settings.TIGHT * design.steps
            if step:
                self.reassess(node, step)
        elif design.score < self.best_score:
            self.best = node
        return node

    def offer(
        self, values: Values, step: JointStep | None, contributions: Sequence[Contribution] = ()
    ) -> Node:
        """Judge values that every part has been called on, as a change to the step's centre."""
        if known := self.nodes.get(self.search.key(values)):
            return known
        design = self.search.judge(values)
        self.lockstep.lineage.offer(design, step.tables.design if step else None, contributions)
        return self.add(design, step)

    def reassess(self, node: Node, step: JointStep) -> None:
        with np.errstate(all="ignore"):
            score, violation = step.assess(node.design)
        if math.isfinite(score + violation):
            node.score, node.violation = score, max(violation, 1e-12)

    def terms(self, part: str, penalty: float) -> Terms:
        units = self._units[part] if self._units else self._units_of(part)
        memo = self.memos.get(part, b"")
        return Terms(self.scopes[part], self.scale, penalty, tuple(units.tolist()), memo)

    def step(self, design: Design, penalty: float, radius: float) -> Cycles[JointStep | None]:
        """Exchange tables around a design. None if some part could not fit one.

        A part posts again only if it has moved or made a call since.
        """
        search, tasks = self.search, {}
        for part, scope in self.scopes.items():
            point, posted = design.calls[part].point, self._posted.get(part)
            if not posted or posted[0] != (point, len(search.calls[part])):
                memo = self.memos.get(part)
                tasks[part] = Tabulate(point, scope, memo or b"", probe=memo is None)
        [number] = self.lockstep.lineage.open([design])
        answers = yield from search.ask(tasks)
        for part, answer in answers.items():
            if not isinstance(effects := answer.finding, Effects):
                self.memos[part] = b""
                return None
            self._posted[part] = (tasks[part].point, len(search.calls[part])), effects
            self.tabulated[part] = tasks[part]
            self.memos[part], scope = effects.memo, self.scopes[part]
            rules = tuple(dict.fromkeys(rule.names for rule in effects.rules))
            search.notes.append(
                Constraint(part, number, "table", scope.chosen + scope.received, rules)
            )
        self._exchanges += 1
        if self._exchanges.bit_count() == 1:  # seldom, so that violations stay comparable
            self._units = {part: self._units_of(part) for part in self.scopes}
        effects_of = {part: self._posted[part][1] for part in self.scopes}
        with np.errstate(all="ignore"):
            tables = TeamTables(
                self.wiring,
                design,
                self.scopes,
                self.responses,
                effects_of,
                self._units,
                search.rules.book,
            )
            step = JointStep(tables, self.scale, penalty, radius, self.rng)
        for part, answer in answers.items():
            for call in answer.calls:
                changed = dict(zip(self.wiring.parts[part].inputs, call.point, strict=True))
                if whole := search.known(design.values | changed):
                    moved = {n: v for n, v in changed.items() if v != design.values[n]}
                    self.offer(whole, step, self.led_by(part, moved))
        return step

    def led_by(self, part: str, values: Values) -> list[Contribution]:
        """A part that may not revise only probes at the mediator's request."""
        return [Contribution(part, "revise", values)] * ("revise" in self.wiring.parts[part].roles)

    def _units_of(self, part: str) -> Array:
        """A margin to a bound of zero has no natural unit, so it takes one from its usual size."""
        own = self.wiring.parts[part]
        zero = np.array([limit.bound == 0 for limit in own.limits], bool)
        calls = [call for call in list(self.search.calls[part].values())[-60:] if call.ok]
        if not zero.any() or not calls:
            return np.ones(len(zero))
        usual = np.median(np.abs([own.gauges(call) for call in calls])[..., 0], axis=0)
        usual /= [limit.scale for limit in own.limits]
        return np.where(zero & (usual > 0), settings.ZERO_BOUND_UNIT * usual, 1.0)
