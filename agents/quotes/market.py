"""All parts' quotes around one design, joined into an estimate of the whole problem."""

from typing import NamedTuple

import numpy as np

from lteam.agents.arrays import Array, Box
from lteam.agents.quotes.coordinates import TINY, Axis, compress, grow, stretch
from lteam.agents.quotes.quote import Quote
from lteam.agents.quotes.quoter import Quoter
from lteam.agents.quotes.space import Allowance, Space
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values


class Expansion(NamedTuple):
    """The estimate near one offset. Each table has a line for the score, then one for each row."""

    slopes: Array
    hessian: Array  # of the Lagrangian
    influence: Array  # of each part's responses
    errors: Array  # how far off each line may be


class Market:
    """The estimated score and rows, for an offset from the design along each free variable.

    There is a row for each limit, at least zero where it holds, and one for each loop, zero where
    it closes. Other outputs pass from quote to quote. Score and rows have slopes of about 1.
    """

    def __init__(self, space: Space, design: Design, allowance: Allowance) -> None:
        space.update()
        self.space, self.design, self.size = space, design, len(space.free)
        self.centre = [float(design.values[name]) for name in space.names]
        self.axes = [space.axis(name, float(design.values[name])) for name in space.names]
        # One more variable, which stays at zero, pads the parts that have fewer inputs.
        self._bends = np.array([axis.bend for axis in self.axes] + [0.0])
        self._rates = np.array([*map(Axis.rate, self.axes, self.centre), 0.0])

        layout = self._layout = space.layout
        self.quote = quote = Quote.flat(*layout.reads.shape)
        self._base, self._goal = np.zeros((2, len(layout.reads)))
        for part, quoter in space.quoters.items():
            rows, inputs = layout.responses[part], np.arange(len(quoter.names))
            reads, goals = layout.reads[rows[0], inputs], self._goals(quoter, allowance)
            base, own = quoter.quote(
                design.calls[part], goals, self._rates[reads], self._bends[reads]
            )
            self._base[rows], self._goal[rows] = base, goals - base
            quote.enter(rows, inputs, own)
        self.equal = layout.equal

        self.origin = np.zeros(self.size)
        self._scale = np.ones(1 + len(layout.rows))
        at = self.expand(self.origin)
        # Curvature counts a little, since the slope is zero at the bottom of a bowl.
        bent = np.abs(at.influence) @ np.linalg.norm(quote.curvature, axis=(1, 2))
        sizes = np.linalg.norm(at.slopes, axis=1) + 0.05 * bent
        self._scale = 1 / np.where(sizes > 0, sizes, 1.0)
        self.unit = float(1 / self._scale[0])  # of the score
        self.rows = self.measure(design)[1]

    def estimate(self, offsets: Array) -> tuple[Array, Array]:
        """The change in score, and the rows, for one offset or for a stack of them."""
        layout, warp, whole = self._layout, self.quote.warp, self._pass_on(offsets)
        quoted, _ = self._quoted(whole, slice(None))
        rows = (quoted - compress(self._wanted(whole), warp))[..., layout.rows]
        scores = stretch(quoted[..., layout.scores], warp[layout.scores])
        return scores.sum(axis=-1) / self.unit, rows * self._scale[1:]

    def measure(self, design: Design) -> tuple[float, Array]:
        """What `estimate` should have said of a design that the parts have judged."""
        layout, warp, quoters = self._layout, self.quote.warp, self.space.quoters
        got = np.concatenate([quoters[part].respond(design.calls[part]) for part in quoters])
        values = np.array([design.values[name] for name in self.space.names], dtype=float)
        wanted = self._goal + np.append(values - self.centre, 0.0)[layout.links]
        rows = compress(got - self._base, warp) - compress(wanted, warp)
        return (design.score - self.design.score) / self.unit, rows[layout.rows] * self._scale[1:]

    def shortfall(self, rows: Array) -> Array:
        """By how much each row is missed."""
        return np.where(self.equal, np.abs(rows), np.maximum(-rows, 0))

    def expand(self, offset: Array, multipliers: Array | None = None) -> Expansion:
        """The estimate's derivatives, by the chain rule through the outputs that are passed on."""
        layout, quote, free = self._layout, self.quote, self.size
        reads, links, scores = layout.reads, layout.links, layout.scores
        whole = self._pass_on(offset)
        quoted, slope = self._quoted(whole, slice(None))
        rate = grow(quote.bend * whole[reads])
        slope *= rate
        pull = (self._rates * grow(self._bends * whole))[links]
        pull /= np.maximum(1 + quote.warp * self._wanted(whole), TINY)
        every = np.arange(len(slope))
        partial = np.zeros((len(slope), len(whole)))
        partial[every[:, None], reads] = slope
        partial[every, links] -= pull

        influence = np.zeros((len(self._scale), len(slope)))
        influence[0, scores] = grow(quote.warp[scores] * quoted[scores]) * self._scale[0]
        influence[np.arange(1, len(influence)), layout.rows] = self._scale[1:]
        direct = influence[0].copy()
        follow = -np.linalg.inv(partial[layout.passed, free:-1])
        influence[:, layout.passed] = influence @ partial[:, free:-1] @ follow

        step = stretch(whole[reads], quote.bend) * (quote.slope != 0)
        variance = np.einsum("ri,rij,rj->r", step, quote.doubt, step) + (step**2).sum(axis=1) ** 2
        errors = np.sqrt(influence**2 @ (quote.roughness**2 * np.abs(variance)))

        hessian = np.zeros((len(whole), len(whole)))
        if multipliers is not None:
            weights = influence[0] - multipliers @ influence[1:]
            local = quote.curvature * rate[:, None] * rate[..., None]
            local += (quote.bend * slope)[..., None] * np.eye(local.shape[1])
            local *= weights[:, None, None]
            local += (direct * quote.warp)[:, None, None] * slope[:, None] * slope[..., None]
            np.add.at(hessian, (reads[:, None], reads[..., None]), local)
            turn = pull * (self._bends[links] - quote.warp * pull)
            np.add.at(hessian, (links, links), -weights * turn)
            chain = np.vstack([np.eye(free), follow @ partial[layout.passed, :free]])
            hessian = chain.T @ hessian[:-1, :-1] @ chain
        return Expansion(influence @ partial[:, :free], hessian, influence, errors)

    def box(self, radius: float) -> Box:
        """The offsets that lie within the radius, the domains and the reach of the quotes."""
        low, high = np.zeros((2, self.size))
        for n, name in enumerate(self.space.free):
            extent, axis, origin = self.space.extents[name], self.axes[n], self.centre[n]
            # Zero is far along a logarithmic axis, yet a long step may reach it.
            least = origin - radius * axis.rate(origin) if axis.shift > origin / 100 else None
            down = -radius if least is None else axis.offset(origin, least)
            low[n] = max(axis.offset(origin, extent.low), down)
            high[n] = min(axis.offset(origin, extent.high), radius)
        # An assumption stays on this side of the pole of its producer's scale.
        links, warps = self._layout.links, self.quote.warp
        for row in np.flatnonzero((links < self.size) & (warps != 0)):
            n, gap = links[row], (1 - 1e-6) * (1 / warps[row] + self._goal[row])
            edge = self.axes[n].offset(self.centre[n], self.centre[n] - gap)
            if warps[row] > 0:
                low[n] = max(low[n], edge)
            else:
                high[n] = min(high[n], edge)
        return low, high

    def locate(self, values: Values) -> Array:
        """The offset of another design."""
        others = (float(values[name]) for name in self.space.free)
        return np.array(list(map(Axis.offset, self.axes, self.centre, others)))

    def choices(self, offset: Array) -> Values:
        """The values to try for an offset, each from its domain."""
        values = dict(self.space.held)
        for n, name in enumerate(self.space.free):
            extent, axis, origin = self.space.extents[name], self.axes[n], self.centre[n]
            ends = (origin, extent.low, extent.high)
            # Rounding errors must not cost a call of a part whose inputs were meant to stay.
            near = (end for end in ends if abs(axis.offset(origin, end) - offset[n]) < 2e-8)
            values[name] = extent.domain.nearest(next(near, axis.moved(origin, offset[n])))
        return values

    def _goals(self, quoter: Quoter, allowance: Allowance) -> Array:
        """What each response is compared with: the value that readers got, or a limit."""
        call, goals = self.design.calls[quoter.part], np.zeros(quoter.width)
        goals[0] = quoter.respond(call)[0]
        goals[1 : quoter.first_limit] = [self.design.values[name] for name in quoter.outputs]
        for n, limit in enumerate(quoter.own.limits):
            if steps := allowance.get((quoter.part, limit.name)):
                goals[quoter.first_limit + n] = quoter.margin_at(call, n, limit.relax[steps - 1])
        return goals

    def _pass_on(self, offsets: Array) -> Array:
        """The offsets of all variables, with each output as its producer's quote gives it."""
        whole = np.zeros((*offsets.shape[:-1], len(self._bends)))
        whole[..., : self.size] = offsets
        for rows in self._layout.stages:
            links = self._layout.links[rows]
            change = stretch(self._quoted(whole, rows)[0], self.quote.warp[rows])
            # An output that has always been positive is not expected to vanish in one step.
            bends = self._bends[links]
            floor = np.where(bends > 0, -0.999 / (bends + TINY), -np.inf)
            whole[..., links] = compress(np.maximum(change / self._rates[links], floor), bends)
        return whole

    def _quoted(self, whole: Array, rows: Array | slice) -> tuple[Array, Array]:
        """Responses on their own scales, and their slopes along the stretched inputs."""
        step = stretch(whole[..., self._layout.reads[rows]], self.quote.bend[rows])
        turn = (self.quote.curvature[rows] @ step[..., None])[..., 0]
        slope = self.quote.slope[rows]
        return ((slope + turn / 2) * step).sum(axis=-1), slope + turn

    def _wanted(self, whole: Array) -> Array:
        wanted: Array = (self._rates * stretch(whole, self._bends))[..., self._layout.links]
        return wanted + self._goal
