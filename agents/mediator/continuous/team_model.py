"""The team model: all parts' local models around one design, joined by the chain rule."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array, Box
from lteam.agents.mediator.continuous.space import Space
from lteam.agents.mediator.lockstep import Fits, Path
from lteam.agents.mediator.soft_limits import Relaxations
from lteam.agents.surrogates.quadratics.packing import unpack
from lteam.agents.surrogates.quadratics.regression import Quadratic
from lteam.agents.surrogates.scales import Axis, Sensitivity, compress, grow, stretch
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.quadratic import Fit, LocalModel


class Expansion(NamedTuple):
    """The estimate near one offset. A table's *lines* are the score and each constraint."""

    slopes: Array  # (lines, free)
    hessian: Array  # (free, free): of the Lagrangian
    influence: Array  # (lines, responses): the derivatives by each part's responses
    errors: Array  # (lines,): how far off each line may be


class TeamModel:
    """The estimated score and constraints, for an offset from the design along each free variable.

    Each limit is a constraint, at least zero where it holds, and so is each loop, zero where it
    closes. Other outputs pass from part to part. Score and constraints have slopes of about 1.
    """

    def __init__(
        self, space: Space, design: Design, relaxations: Relaxations, axes: list[Axis]
    ) -> None:
        """It is empty until it is joined: see `around`."""
        self.space, self.design, self.size = space, design, len(space.free)
        self.centre = [float(design.values[name]) for name in space.names]
        self.axes = axes
        # One more variable, which stays at zero, pads the parts that have fewer inputs.
        self._bends = np.array([axis.bend for axis in self.axes] + [0.0])
        self._rates = np.array([*map(Axis.rate, self.axes, self.centre), 0.0])

        layout = self._layout = space.layout
        self.equal, self.origin = layout.equal, np.zeros(self.size)
        self.local = Quadratic.flat(*layout.reads.shape)
        self._base = self._responses(design)
        goals = np.concatenate([self._goals(part, relaxations) for part in space.tables])
        self._goal = goals - self._base
        self._noise = np.concatenate([it.noise(design.calls[p]) for p, it in space.tables.items()])
        self._fits: dict[str, Fit] = {}
        for part, inputs in layout.inputs.items():
            if inputs:
                places = layout.responses[part]
                reads = layout.reads[places[0], : len(inputs)]
                numbers = self._rates[reads], self._bends[reads], goals[places]
                self._fits[part] = Fit(
                    design.calls[part].point, inputs, *(tuple(it.tolist()) for it in numbers)
                )

    @classmethod
    def around(
        cls, space: Space, design: Design, relaxations: Relaxations, axes: list[Axis]
    ) -> Path["TeamModel"]:
        """Ask each part for its local model at the design, and join those that they post."""
        model = cls(space, design, relaxations, axes)
        model._join((yield Fits(model._fits, design)))
        return model

    def _join(self, posted: Mapping[str, LocalModel | None]) -> None:
        local = self.local
        for part, own in posted.items():
            if own is None:
                raise np.linalg.LinAlgError(f"{part!r} could not fit its local model")
            places, bends = self._layout.responses[part], np.array(self._fits[part].bends)
            for group in own.groups:
                columns = np.array(group.inputs)
                local.enter(places[list(group.responses)], columns, unpack(group, bends[columns]))
            if own.boundary:
                self._goal[places[-1]] = -own.boundary[0]
                local.slope[places[-1], : len(bends)] = own.boundary[1:]

        self._scale = np.ones(1 + len(self._layout.constraints))
        at = self.expand(self.origin)
        # Curvature counts a little, since the slope is zero at the bottom of a bowl.
        bent = np.abs(at.influence) @ np.linalg.norm(local.curvature, axis=(1, 2))
        sizes = np.linalg.norm(at.slopes, axis=1) + settings.CURVATURE_SHARE * bent
        self._scale = 1 / np.where(sizes > 0, sizes, 1.0)
        self.unit = float(1 / self._scale[0])  # of the score
        self.constraints = self.measure(self.design)[1]
        influence = at.influence * self._scale[:, None]
        self.noise = np.sqrt(influence**2 @ self._noise**2)  # of each line, from rounding
        self.scatter = self._scatter()
        lengths = self._lengths(at.slopes * self._scale[:, None], influence)
        self.sensitivities = list(map(Sensitivity, lengths, self._powers()))

    def _scatter(self) -> float:
        """The length of step that noise may hide, as far as any tolerances tell; else 0."""
        wiring, allowed = self.space.search.wiring, []
        for part, table in self.space.tables.items():
            call, own = self.design.calls[part], table.own
            loops = (wiring.domains[n] if n in wiring.feedback else None for n in table.outputs)
            allowed += [0.0, *((loop and loop.tolerance) or 0.0 for loop in loops)]
            for limit, (_, bound) in zip(own.limits, own.gauges(call), strict=True):
                allowed.append(limit.allowance(bound) if limit.tolerance else 0.0)
            allowed.append(0.0)
        scaled = np.array(allowed)[self._layout.constraints] * self._scale[1:]
        return min(float(scaled[scaled > 0].min()), settings.MOST_SCATTER) if scaled.any() else 0.0

    def _powers(self) -> list[bool]:
        """For each free variable, whether a response is nearly a power law in it."""
        local = self.local
        exact = local.roughness < settings.POWER_LAW * np.linalg.norm(local.slope, axis=1)
        moving = local.slope != 0
        doubled = 2 * local.slope * local.warp[:, None] / self._bends[self._layout.reads]
        halves = doubled.round()
        whole = (np.abs(doubled - halves) < settings.ROUND_EXPONENT) & (halves != 0)
        exact |= (whole == moving).all(axis=1)
        # Of one input alone, a polynomial does as well.
        power_law = (exact & (moving.sum(axis=1) > 1))[:, None] & moving & (local.bend == 0)
        found = set(self._layout.reads[power_law].tolist())
        return [n in found and self.axes[n].log for n in range(self.size)]

    def _lengths(self, slopes: Array, influence: Array) -> list[float]:
        """Each free variable's natural length: the least move that changes a line by its own size.

        A line's size is its value plus its largest term, `|x * slope|`.
        """
        reads, rates = self._layout.reads, self._rates[: self.size]
        own = np.zeros((len(reads), len(self._rates)))
        own[np.arange(len(reads))[:, None], reads] = np.diagonal(self.local.curvature, 0, 1, 2)
        bent = np.abs(influence) @ np.abs(own[:, : self.size])
        sizes = np.abs(np.r_[self.design.score / self.unit, self.constraints])[:, None]
        sizes += np.abs(slopes * self.centre[: self.size] / rates).max(axis=1, keepdims=True)
        moves = rates * np.fmin(sizes / np.abs(slopes), np.sqrt(sizes / bent))
        moves[~(moves > 0)] = np.inf
        # A limit such as `x <= y` has no size of its own where both are at zero, or near it.
        lows = [self.space.extents[name].low for name in self.space.free]
        moves[1:, np.equal(self.centre[: self.size], lows)] = np.inf
        least = np.where(moves[0] < np.inf, settings.SCORE_LENGTH_SHARE * moves[0], 0.0)
        return [float(length) for length in np.maximum(moves.min(axis=0), least)]

    def estimate(self, offsets: Array) -> tuple[Array, Array]:
        """The change in score, and the constraints, for one offset or for a stack of them."""
        layout, warp, whole = self._layout, self.local.warp, self._pass_on(offsets)
        fitted, _ = self._fitted(whole, slice(None))
        constraints = (fitted - compress(self._wanted(whole), warp))[..., layout.constraints]
        scores = stretch(fitted[..., layout.scores], warp[layout.scores])
        return scores.sum(axis=-1) / self.unit, constraints * self._scale[1:]

    def measure(self, design: Design) -> tuple[float, Array]:
        """What `estimate` should have said of a design that the parts have judged."""
        layout, warp, got = self._layout, self.local.warp, self._responses(design)
        values = np.array([design.values[name] for name in self.space.names], dtype=float)
        wanted = self._goal + np.append(values - self.centre, 0.0)[layout.links]
        gaps = (compress(got - self._base, warp) - compress(wanted, warp))[layout.constraints]
        return (design.score - self.design.score) / self.unit, gaps * self._scale[1:]

    def loops_within_noise(self, design: Design) -> bool:
        """Whether a design's loops run through rounded results, and are nearly closed."""
        loops = self._layout.links[self._layout.constraints] < self.size
        if not self.noise[1:][loops].any():
            return False
        gaps = self.violation(self.measure(design)[1])[loops]
        return bool(gaps.max() < settings.SWEEP_GAP * self.noise[1:][loops].max())

    def violation(self, constraints: Array) -> Array:
        """By how much each constraint is missed."""
        return np.where(self.equal, np.abs(constraints), np.maximum(-constraints, 0))

    def expand(self, offset: Array, multipliers: Array | None = None) -> Expansion:
        """The estimate's derivatives, by the chain rule through the outputs that are passed on.

        With `J` the partial derivatives of all responses, by the free variables `x` and the passed
        ones `y`, the producers' equations `p` give `dy/dx = -J[p, y]⁻¹ J[p, x]`. The Hessian is
        each response's own, weighted by its influence on the Lagrangian, and carried through that.
        """
        layout, local, free = self._layout, self.local, self.size
        reads, links, scores = layout.reads, layout.links, layout.scores
        whole = self._pass_on(offset)
        fitted, slope = self._fitted(whole, slice(None))
        rate = grow(local.bend * whole[reads])
        slope *= rate
        pull = (self._rates * grow(self._bends * whole))[links]
        pull /= np.maximum(1 + local.warp * self._wanted(whole), settings.POLE_GAP)
        every = np.arange(len(slope))
        partial = np.zeros((len(slope), len(whole)))
        partial[every[:, None], reads] = slope
        partial[every, links] -= pull

        influence = np.zeros((len(self._scale), len(slope)))
        influence[0, scores] = grow(local.warp[scores] * fitted[scores]) * self._scale[0]
        influence[np.arange(1, len(influence)), layout.constraints] = self._scale[1:]
        direct = influence[0].copy()
        follow = -np.linalg.inv(partial[layout.passed, free:-1])
        influence[:, layout.passed] = influence @ partial[:, free:-1] @ follow

        step = stretch(whole[reads], local.bend) * (local.slope != 0)
        variance = ((local.spread @ step[..., None]) ** 2).sum(axis=(1, 2))
        variance += (step**2).sum(axis=1) ** 2
        errors = np.sqrt(influence**2 @ (local.roughness**2 * variance + self._noise**2))

        hessian = np.zeros((len(whole), len(whole)))
        if multipliers is not None:
            weights = influence[0] - multipliers @ influence[1:]
            bent = local.curvature * rate[:, None] * rate[..., None]
            bent += (local.bend * slope)[..., None] * np.eye(bent.shape[1])
            bent *= weights[:, None, None]
            bent += (direct * local.warp)[:, None, None] * slope[:, None] * slope[..., None]
            np.add.at(hessian, (reads[:, None], reads[..., None]), bent)
            turn = pull * (self._bends[links] - local.warp * pull)
            np.add.at(hessian, (links, links), -weights * turn)
            chain = np.vstack([np.eye(free), follow @ partial[layout.passed, :free]])
            hessian = chain.T @ hessian[:-1, :-1] @ chain
        return Expansion(influence @ partial[:, :free], hessian, influence, errors)

    def box(self, radius: float) -> Box:
        """The offsets that lie within the radius, the domains and the reach of the local models."""
        low, high = np.zeros((2, self.size))
        for n, name in enumerate(self.space.free):
            extent, axis, origin = self.space.extents[name], self.axes[n], self.centre[n]
            end = extent.low
            if not end and origin > 0 and self.space.fails_at_zero(name):
                end = settings.TOWARD_ZERO * origin
            low[n] = max(axis.offset(origin, end), -radius)
            high[n] = min(axis.offset(origin, extent.high), radius)
        # An assumption stays on this side of the pole of its producer's scale.
        links, warps = self._layout.links, self.local.warp
        for place in np.flatnonzero((links < self.size) & (warps != 0)):
            n, gap = links[place], (1 - 1e-6) * (1 / warps[place] + self._goal[place])
            edge = self.axes[n].offset(self.centre[n], self.centre[n] - gap)
            if warps[place] > 0:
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
        same = max(settings.SAME_OFFSET, settings.SAME_OFFSET_SHARE * np.abs(offset).max())
        for n, name in enumerate(self.space.free):
            extent, axis, origin = self.space.extents[name], self.axes[n], self.centre[n]
            ends = (origin, extent.low, extent.high)
            # Rounding errors must not cost a call of a part whose inputs were meant to stay.
            near = (end for end in ends if abs(axis.offset(origin, end) - offset[n]) < same)
            values[name] = extent.domain.nearest(next(near, axis.moved(origin, offset[n])))
        return values

    def _responses(self, design: Design) -> Array:
        tables = self.space.tables
        got: Array = np.concatenate([tables[part].respond(design.calls[part]) for part in tables])
        return got

    def _goals(self, part: str, relaxations: Relaxations) -> Array:
        """What each response is compared with: the value that readers got, or a limit."""
        table = self.space.tables[part]
        call, goals = self.design.calls[part], np.zeros(table.width)
        goals[0] = table.respond(call)[0]
        goals[1 : table.first_limit] = [self.design.values[name] for name in table.outputs]
        for n, limit in enumerate(table.own.limits):
            if steps := relaxations.get((part, limit.name)):
                goals[table.first_limit + n] = table.margin_at(call, n, limit.relax[steps - 1])
        return goals

    def _pass_on(self, offsets: Array) -> Array:
        """The offsets of all variables, with each output as its producer's model gives it."""
        whole = np.zeros((*offsets.shape[:-1], len(self._bends)))
        whole[..., : self.size] = offsets
        for places in self._layout.stages:
            links = self._layout.links[places]
            change = stretch(self._fitted(whole, places)[0], self.local.warp[places])
            # An output that has always been positive is not expected to vanish in one step.
            bends = self._bends[links]
            floor = np.where(bends > 0, -0.999 / (bends + settings.POLE_GAP), -np.inf)
            whole[..., links] = compress(np.maximum(change / self._rates[links], floor), bends)
        return whole

    def _fitted(self, whole: Array, places: Array | slice) -> tuple[Array, Array]:
        """Responses on their own scales, and their slopes along the stretched inputs."""
        step = stretch(whole[..., self._layout.reads[places]], self.local.bend[places])
        turn = (self.local.curvature[places] @ step[..., None])[..., 0]
        slope = self.local.slope[places]
        return ((slope + turn / 2) * step).sum(axis=-1), slope + turn

    def _wanted(self, whole: Array) -> Array:
        moved = (self._rates * stretch(whole, self._bends))[..., self._layout.links]
        wanted: Array = moved + self._goal
        return wanted
