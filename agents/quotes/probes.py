"""Which extra calls are worth making to learn a slope, and where to make them."""

from collections.abc import Iterator

import numpy as np

from lteam.agents.quotes.ledger import Ledger
from lteam.agents.quotes.market import Market
from lteam.agents.quotes.space import Space
from lteam.agents.quotes.step import Step
from lteam.protocol.declarations import Point
from lteam.protocol.designs import Design
from lteam.protocol.parameters import Value
from lteam.agents.quotes.tune import T

Inputs = list[tuple[str, str]]  # by part and name


def unprobed(space: Space) -> Inputs:
    return [
        (part, name)
        for part, ledger in space.ledgers.items()
        for name, probed in zip(ledger.names, ledger.probed, strict=True)
        if not probed
    ]


def doubtful(market: Market, step: Step, radius: float, stake: float, resize: bool) -> Inputs:
    """The inputs whose slopes are so uncertain that a step could be wrong by more than `stake`."""
    found = []
    at = market.expand(step.offset)
    near = step.rows < at.errors[1:]
    weights = np.abs(at.influence[0] - step.multipliers @ at.influence[1:])
    weights += 0.1 * near @ np.abs(at.influence[1:])
    ledgers = market.space.ledgers.values()
    for ledger, quote, span in zip(ledgers, market.quotes, market.spans, strict=True):
        doubt, weight = quote.doubt.copy(), weights[span] * quote.roughness
        movable = [resize or market.space.index[name] not in market.space.discrete for name in ledger.names]
        for _ in ledger.names:
            spread = np.sqrt(np.abs(np.diagonal(doubt, axis1=1, axis2=2)))
            # A slope that is known as well as the curvature allows gains nothing from a probe.
            risk = radius * weight @ (spread * (spread > T("poised", 0.5) * radius)) * movable
            column = int(risk.argmax())
            if risk[column] <= stake:
                break
            found.append((ledger.part, ledger.names[column]))
            known = doubt[:, column] / np.hypot(spread[:, column, None], 0.1 * radius)
            doubt -= known[:, None] * known[..., None]
    return found


def probe_points(space: Space, design: Design, inputs: Inputs, distance: float) -> dict[str, list[Point]]:
    """For each input, a point that differs from the design's in it alone, and has not failed."""
    space.update()
    points: dict[str, list[Point]] = {}
    for part, name in inputs:
        ledger, calls = space.ledgers[part], space.search.calls[part]
        for point in _neighbours(space, ledger, design, name, distance):
            if point not in calls or calls[point].ok:
                points.setdefault(part, []).append(point)
                break
    return points


def _neighbours(space: Space, ledger: Ledger, design: Design, name: str, distance: float) -> Iterator[Point]:
    origin, ladder = float(design.values[name]), space.ladders.get(name)
    axis = space.axis(name, origin)
    aims = [axis.moved(origin, sign * distance) for sign in (1, -1)]
    values: list[Value]
    if ladder and ladder.low <= origin <= ladder.high:
        values = [ladder.nearest(aim) for aim in aims]
        values.sort(key=lambda value: abs(axis.offset(origin, float(value))) < distance / 2)
        if ladder.discrete:
            values += reversed(ladder.around(origin, 1))
    else:
        # Outside a declared range, a model is only given values that were really produced.
        seen = space.produced(name)
        others = [(abs(axis.offset(origin, value)), value) for value in seen.tolist()]
        fitting = sorted((abs(np.log(gap / distance)), value) for gap, value in others if gap)
        values = [value for _, value in fitting[:2]]
    for value in values:
        if value != origin:
            yield ledger.own.point(design.values | {name: value})
