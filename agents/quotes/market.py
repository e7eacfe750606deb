"""All parts' quotes around one design, joined into an estimate of the whole problem."""

from typing import NamedTuple

import numpy as np

from lteam.agents.quotes.axes import Array
from lteam.agents.quotes.fence import fence
from lteam.agents.quotes.ledger import Ledger
from lteam.agents.quotes.quote import TINY, Quote, compress, fit, stretch
from lteam.agents.quotes.space import Allowance, Space
from lteam.protocol.designs import Design
from lteam.protocol.parameters import Values
from lteam.agents.quotes.tune import T


class Expansion(NamedTuple):
    """The estimate near one offset. Each table has a line for the score, then one for each row."""

    slopes: Array
    hessian: Array  # of the Lagrangian
    influence: Array  # of each part's responses
    errors: Array  # how far off each line may be


class Market:
    """The estimated score and rows, for an offset from the design along each variable's axis.

    There is a row for each limit, at least zero where it holds, and one for each loop, zero where
    it closes. Other outputs pass from quote to quote. Score and rows have slopes of about 1.
    """

    def __init__(self, space: Space, design: Design, allowance: Allowance) -> None:
        space.update()
        self.space, self.design = space, design
        self.centre = np.array([design.values[name] for name in space.names], dtype=float)
        self.axes = [space.axis(*pair) for pair in zip(space.names, self.centre, strict=True)]
        self.size, size = len(space.free), len(self.axes)
        # One more variable, which stays at zero, pads the parts that have fewer inputs.
        self._bends = np.array([axis.bend for axis in self.axes] + [0.0])
        rates = [axis.slope(value) for axis, value in zip(self.axes, self.centre, strict=True)]
        self._rates = np.array([*rates, 0.0])

        ledgers = list(space.ledgers.values())
        goals = [self._goals(ledger, allowance) for ledger in ledgers]
        self.quotes = [self._quote(*pair) for pair in zip(ledgers, goals, strict=True)]
        self.spans: list[slice] = []  # each part's responses
        count, width = sum(map(len, goals)), max(len(ledger.names) for ledger in ledgers)
        self._reads = np.full((count, width), size)
        self._bend, self._slope = np.zeros((2, count, width))
        self._curvature, self._doubt = np.zeros((2, count, width, width))
        links, equal = [], []
        for ledger, quote in zip(ledgers, self.quotes, strict=True):
            span, n = slice(len(links), len(links) + len(quote.base)), len(ledger.names)
            self.spans.append(span)
            self._reads[span, :n] = [space.index[name] for name in ledger.names]
            self._bend[span, :n], self._slope[span, :n] = quote.bend, quote.slope
            self._curvature[span, :n, :n], self._doubt[span, :n, :n] = quote.curvature, quote.doubt
            limits = ledger.own.limits
            links += [size, *(space.index[name] for name in ledger.outputs), *[size] * len(limits), size]
            equal += [True] * ledger.first_limit + [limit.sense == "equal" for limit in limits] + [False]
        self._links = np.array(links)  # the variable that each response must equal
        self._base = np.concatenate([quote.base for quote in self.quotes])
        self._warp = np.concatenate([quote.warp for quote in self.quotes])
        self._roughness = np.concatenate([quote.roughness for quote in self.quotes])
        self._goal = np.concatenate(goals) - self._base
        self._scores = np.array([span.start for span in self.spans])
        passed = (self._links >= self.size) & (self._links < size)
        self._passed = np.flatnonzero(passed)[np.argsort(self._links[passed])]
        self._rows = np.setdiff1d(np.flatnonzero(~passed), self._scores)
        self.equal = np.array(equal)[self._rows]
        stage = {part: n for n, parts in enumerate(space.search.wiring.stages) for part in parts}
        stages = np.repeat([stage[part] for part in space.ledgers], list(map(len, goals)))
        self._stages = [np.flatnonzero(passed & (stages == n)) for n in np.unique(stages[passed])]

        self.origin = np.zeros(self.size)
        self._scale = np.ones(1 + len(self._rows))
        at = self.expand(self.origin)
        sizes = np.linalg.norm(at.slopes, axis=1)
        sizes += T("curvscale", 0.05) * np.abs(at.influence) @ np.linalg.norm(self._curvature, axis=(1, 2))
        self._scale = 1 / np.where(sizes > 0, sizes, 1.0)
        self.unit = float(1 / self._scale[0])  # of the score
        self.rows = self.measure(design)[1]

    def estimate(self, offsets: Array) -> tuple[Array, Array]:
        """The change in score, and the rows, for one offset or for a stack of them."""
        whole = self._pass_on(offsets)
        quoted, _ = self._quoted(whole, slice(None))
        rows = (quoted - compress(self._wanted(whole), self._warp))[..., self._rows]
        scores = stretch(quoted[..., self._scores], self._warp[self._scores])
        return scores.sum(axis=-1) / self.unit, rows * self._scale[1:]

    def measure(self, design: Design) -> tuple[float, Array]:
        """What `estimate` should have said of a design that the parts have judged."""
        ledgers = self.space.ledgers
        got = np.concatenate([ledgers[part].respond(design.calls[part]) for part in ledgers])
        values = np.array([design.values[name] for name in self.space.names], dtype=float)
        wanted = self._goal + np.append(values - self.centre, 0.0)[self._links]
        rows = compress(got - self._base, self._warp) - compress(wanted, self._warp)
        return (design.score - self.design.score) / self.unit, rows[self._rows] * self._scale[1:]

    def expand(self, offset: Array, multipliers: Array | None = None) -> Expansion:
        """The estimate's derivatives, by the chain rule through the outputs that are passed on."""
        whole, free, scores = self._pass_on(offset), self.size, self._scores
        quoted, slope = self._quoted(whole, slice(None))
        rate = np.exp(np.minimum(self._bend * whole[self._reads], 60))
        slope *= rate
        pull = (self._rates * np.exp(self._bends * whole))[self._links]
        pull /= np.maximum(1 + self._warp * self._wanted(whole), TINY)
        every = np.arange(len(slope))
        partial = np.zeros((len(slope), len(whole)))
        partial[every[:, None], self._reads] = slope
        partial[every, self._links] -= pull

        influence = np.zeros((len(self._scale), len(slope)))
        influence[0, scores] = np.exp(np.minimum(self._warp[scores] * quoted[scores], 60))
        influence[np.arange(1, len(influence)), self._rows] = 1.0
        influence *= self._scale[:, None]
        direct = influence[0].copy()
        follow = -np.linalg.inv(partial[self._passed, free:-1])
        influence[:, self._passed] = influence @ partial[:, free:-1] @ follow
        step = stretch(whole[self._reads], self._bend) * (self._slope != 0)
        variance = np.einsum("ri,rij,rj->r", step, self._doubt, step) + (step**2).sum(axis=1) ** 2
        errors = np.sqrt(influence**2 @ (self._roughness**2 * np.abs(variance)))

        hessian = np.zeros((len(whole), len(whole)))
        chain = np.vstack([np.eye(free), follow @ partial[self._passed, :free]])
        if multipliers is not None:
            weights = influence[0] - multipliers @ influence[1:]
            local = self._curvature * rate[:, None] * rate[..., None]
            inputs = np.arange(local.shape[1])
            local[:, inputs, inputs] += self._bend * slope
            local *= weights[:, None, None]
            local += (direct * self._warp)[:, None, None] * slope[:, None] * slope[..., None]
            np.add.at(hessian, (self._reads[:, None], self._reads[..., None]), local)
            turn = pull * (self._bends[self._links] - self._warp * pull)
            np.add.at(hessian, (self._links, self._links), -weights * turn)
        slopes = influence @ partial[:, :free]
        return Expansion(slopes, chain.T @ hessian[:-1, :-1] @ chain, influence, errors)

    def box(self, radius: float) -> tuple[Array, Array]:
        """The offsets that lie within the radius, the domains and the reach of the quotes."""
        low, high = np.zeros((2, self.size))
        for n, name in enumerate(self.space.free):
            ladder, axis = self.space.ladders[name], self.axes[n]
            down = float(compress(np.array(-radius), np.array(axis.bend))) if axis.shift > 0.01 * self.centre[n] else -radius
            low[n] = max(axis.offset(self.centre[n], ladder.low), down)
            high[n] = min(axis.offset(self.centre[n], ladder.high), radius)
        for row in np.flatnonzero((self._links < self.size) & (self._warp != 0)):
            n, warp = self._links[row], self._warp[row]
            edge = self.centre[n] - (1 - 1e-6) * (1 / warp + self._goal[row])
            offset = self.axes[n].offset(self.centre[n], edge)
            low[n], high[n] = (max(low[n], offset), high[n]) if warp > 0 else (low[n], min(high[n], offset))
        return low, high

    def locate(self, values: Values) -> Array:
        """The offset of another design."""
        free = enumerate(self.space.free)
        return np.array([self.axes[n].offset(self.centre[n], float(values[name])) for n, name in free])

    def choices(self, offset: Array) -> Values:
        """The values to try for an offset, each from its domain."""
        values = dict(self.space.held)
        for n, name in enumerate(self.space.free):
            ladder, axis, origin = self.space.ladders[name], self.axes[n], self.centre[n]
            ends = (origin, ladder.low, ladder.high)
            # Rounding errors must not cost a call of a part whose inputs were meant to stay.
            near = (end for end in ends if abs(axis.offset(origin, end) - offset[n]) < 2e-8)
            values[name] = ladder.nearest(next(near, axis.moved(origin, offset[n])))
        return values

    def _goals(self, ledger: Ledger, allowance: Allowance) -> Array:
        call = self.design.calls[ledger.part]
        goals = ledger.respond(call)
        goals[-1] = 0.0
        goals[1 : ledger.first_limit] = [self.design.values[name] for name in ledger.outputs]
        for n, limit in enumerate(ledger.own.limits):
            steps = allowance.get((ledger.part, limit.name), 0)
            goal = ledger.margin_at(call, n, limit.relax[steps - 1]) if steps else 0.0
            goals[ledger.first_limit + n] = goal
        return goals

    def _quote(self, ledger: Ledger, goals: Array) -> Quote:
        columns = [self.space.index[name] for name in ledger.names]
        bends, n = self._bends[columns], len(columns)
        offsets = self.offsets(ledger, ledger.inputs)
        distances = (offsets**2).sum(axis=1)
        nearest = np.argsort(distances, kind="stable")[1 : int(T("most", 5)) * n + 9]
        base = ledger.respond(self.design.calls[ledger.part])
        poles = np.tile([0.0, np.inf, np.inf], (len(base), 1))
        for row, limit in enumerate(ledger.own.limits, ledger.first_limit):
            # A bare margin is most often `1 - load / capacity` or `capacity / load - 1`.
            side = (1.0 if limit.sense == "max" else -1.0) if limit.bound else np.sign(base[row] * (1 - abs(base[row]))) or 1.0
            poles[row] = side, np.inf, -side
        changes = ledger.responses[nearest] - base
        quote = fit(offsets[nearest], changes, base, goals, poles, bends, ledger.dependence())
        if len(ledger.failed) and n:
            base[-1], quote.slope[-1] = fence(offsets, self.offsets(ledger, ledger.failed))
            quote.bend[-1] = quote.warp[-1] = 0
        return quote

    def offsets(self, ledger: Ledger, points: Array) -> Array:
        """Where points of one part lie, along the axes of its inputs."""
        columns = [self.space.index[name] for name in ledger.names]
        return compress((points - self.centre[columns]) / self._rates[columns], self._bends[columns])

    def _pass_on(self, offsets: Array) -> Array:
        """The offsets of all variables, with each output as its producer's quote gives it."""
        whole = np.zeros((*offsets.shape[:-1], len(self._bends)))
        whole[..., : self.size] = offsets
        for rows in self._stages:
            links = self._links[rows]
            change = stretch(self._quoted(whole, rows)[0], self._warp[rows]) / self._rates[links]
            # An output that has always been positive is not expected to vanish in one step.
            bends = self._bends[links]
            whole[..., links] = compress(np.where(change * bends < -0.999, -0.999 / (bends + TINY), change), bends)
        return whole

    def _quoted(self, whole: Array, rows: Array | slice) -> tuple[Array, Array]:
        step = stretch(whole[..., self._reads[rows]], self._bend[rows])
        turn = (self._curvature[rows] @ step[..., None])[..., 0]
        slope = self._slope[rows]
        return ((slope + turn / 2) * step).sum(axis=-1), slope + turn

    def _wanted(self, whole: Array) -> Array:
        return self._goal + (self._rates * stretch(whole, self._bends))[..., self._links]
