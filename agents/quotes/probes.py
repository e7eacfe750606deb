"""Which extra calls are worth making to learn a slope, and where to make them."""

import math
from collections.abc import Iterator

import numpy as np

from lteam.agents.quotes.market import Market
from lteam.agents.quotes.paths import Path, Probes
from lteam.agents.quotes.space import Space
from lteam.agents.quotes.step import Step
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value

PROBE = 0.02  # how far a probe goes along its axis, at most

Inputs = list[tuple[str, str]]  # by part and name


def unprobed(space: Space) -> Inputs:
    return [
        (part, name)
        for part, quoter in space.quoters.items()
        for name, probed in zip(quoter.names, quoter.probed, strict=True)
        if not probed
    ]


def doubtful(market: Market, step: Step, radius: float, stake: float, resize: bool) -> Inputs:
    """The inputs whose slopes are so uncertain that a step could be wrong by more than `stake`."""
    space, at, found = market.space, market.expand(step.offset), []
    weights = np.abs(at.influence[0] - step.multipliers @ at.influence[1:])
    weights += 0.1 * (step.rows < at.errors[1:]) @ np.abs(at.influence[1:])
    weights *= market.quote.roughness
    for part, quoter in space.quoters.items():
        rows, n = space.layout.responses[part], len(quoter.names)
        doubt = market.quote.doubt[rows, :n, :n]
        movable = [resize or space.index[name] not in space.discrete for name in quoter.names]
        for _ in range(n):
            spread = np.sqrt(np.abs(np.diagonal(doubt, axis1=1, axis2=2)))
            # A slope that is known as well as the curvature allows gains nothing from a probe.
            risk = radius * weights[rows] @ (spread * (spread > radius / 2)) * movable
            column = int(risk.argmax())
            if not risk[column] > stake:
                break
            found.append((part, quoter.names[column]))
            known = doubt[:, column] / np.hypot(spread[:, column, None], 0.1 * radius)
            doubt -= known[:, None] * known[..., None]
    return found


def probe(space: Space, design: Design, inputs: Inputs, distance: float = PROBE) -> Path[bool]:
    """Call parts with one input changed at a time, and say whether that took any new call."""
    space.update()
    calls = space.search.calls
    points: dict[str, list[Point]] = {}
    for part, name in inputs:
        for value in _neighbours(space, name, float(design.values[name]), distance):
            point = space.quoters[part].own.point(design.values | {name: value})
            if value != design.values[name] and (point not in calls[part] or calls[part][point].ok):
                points.setdefault(part, []).append(point)
                break
    new = any(point not in calls[part] for part in points for point in points[part])
    yield Probes(points)
    for part, asked in points.items():
        for point in asked:
            if (call := calls[part].get(point)) and call.ok:
                space.quoters[part].compare(design.calls[part], call)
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
