"""Which extra calls are worth making to learn a slope, and where to make them."""

import math
from collections.abc import Iterator

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.lockstep import Path, Probes
from lteam.agents.mediator.space import Space
from lteam.agents.mediator.step import Step
from lteam.agents.mediator.team_model import TeamModel
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value

Inputs = list[tuple[str, str]]  # by part and name


def unprobed(space: Space, design: Design) -> Inputs:
    """The inputs that no two calls with the design's held values differ in alone."""
    found = []
    for part, inputs in space.layout.inputs.items():
        table = space.tables[part]
        probed = table.probed[table.sharing(design.calls[part].point, inputs)[0]]
        found += [(part, table.own.inputs[n]) for n in inputs if not probed[:, n].any()]
    return found


def doubtful(model: TeamModel, step: Step, radius: float, stake: float, resize: bool) -> Inputs:
    """The inputs whose slopes are so uncertain that a step could be wrong by more than `stake`."""
    space, at, found = model.space, model.expand(step.offset), []
    weights = np.abs(at.influence[0] - step.multipliers @ at.influence[1:])
    weights += settings.TIGHT_ROW_WEIGHT * (step.rows < at.errors[1:]) @ np.abs(at.influence[1:])
    weights *= model.local.roughness
    for part, table in space.tables.items():
        names = [table.own.inputs[n] for n in space.layout.inputs[part]]
        rows, n = space.layout.responses[part], len(names)
        root = model.local.spread[rows, :n, :n]
        covariance = root.mT @ root
        movable = [resize or space.index[name] not in space.discrete for name in names]
        for _ in range(n):
            spread = np.sqrt(np.abs(np.diagonal(covariance, axis1=1, axis2=2)))
            # A slope that is known as well as the curvature allows gains nothing from a probe.
            risk = radius * weights[rows] @ (spread * (spread > radius / 2)) * movable
            column = int(risk.argmax())
            if not risk[column] > stake:
                break
            found.append((part, names[column]))
            error = np.hypot(spread[:, column, None], settings.PROBE_SHARE * radius)
            known = covariance[:, column] / error
            covariance -= known[:, None] * known[..., None]
    return found


def probe(
    space: Space, design: Design, inputs: Inputs, distance: float = settings.PROBE_DISTANCE
) -> Path[bool]:
    """Call parts with one input changed at a time, and say whether that took any new call."""
    calls = space.search.calls
    points: dict[str, list[Point]] = {}
    for part, name in inputs:
        for value in _neighbours(space, name, float(design.values[name]), distance):
            point = space.tables[part].own.point(design.values | {name: value})
            if value != design.values[name] and (point not in calls[part] or calls[part][point].ok):
                points.setdefault(part, []).append(point)
                break
    new = any(point not in calls[part] for part in points for point in points[part])
    if new:
        yield Probes(points)
    return new


def _neighbours(space: Space, name: str, origin: float, distance: float) -> Iterator[Value]:
    """Values to probe at, the most fitting first."""
    extent, axis = space.extents.get(name), space.axis(name, origin)

    def gap(value: Value) -> float:
        return abs(axis.offset(origin, float(value)))

    if extent and extent.low <= origin <= extent.high:
        values = [extent.domain.nearest(axis.moved(origin, sign * distance)) for sign in (1, -1)]
        yield from sorted(values, key=lambda value: gap(value) < distance / 2)
        if extent.discrete:
            yield from reversed(extent.domain.around(origin, 1))
    else:
        # Outside a declared range, a model is only given values that were really produced.
        seen = [value for value in space.produced(name).tolist() if gap(value)]
        yield from sorted(seen, key=lambda value: abs(math.log(gap(value) / distance)))[:2]
