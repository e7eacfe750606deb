"""Which extra calls are worth making to learn a slope, and where to make them."""

import math
from collections.abc import Iterator

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.continuous.space import Space
from lteam.agents.mediator.continuous.sqp import Step
from lteam.agents.mediator.continuous.team_model import TeamModel
from lteam.agents.mediator.lockstep import Path, Probes
from lteam.agents.mediator.search import Search
from lteam.agents.surrogates.scales import Axis
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value, Values

Inputs = list[tuple[str, str]]  # by part and name


def unprobed(space: Space, design: Design) -> Inputs:
    """The inputs that no two calls with the design's held values differ in alone."""
    found = []
    for part, inputs in space.layout.inputs.items():
        table = space.tables[part]
        probed = table.probed[table.sharing(design.calls[part].point, inputs)[0]]
        found += [(part, table.own.inputs[n]) for n in inputs if not probed[:, n].any()]
    return found


def least_distance(model: TeamModel, step: Step) -> float:
    """The length of probe at which rounding and curvature put a slope equally far off."""
    weights = np.r_[1, np.abs(step.multipliers)]
    noise = max(model.noise @ weights / weights.sum(), settings.NOISE_IN_TOLERANCE * model.scatter)
    return min(settings.NOISY_PROBE * math.sqrt(noise), settings.LONGEST_PROBE)


def doubtful(model: TeamModel, step: Step, radius: float, stake: float, resize: bool) -> Inputs:
    """The inputs whose slopes are so uncertain that a step could be wrong by more than `stake`."""
    space, at, found = model.space, model.expand(step.offset), []
    weights = np.abs(at.influence[0] - step.multipliers @ at.influence[1:])
    weights += settings.TIGHT_WEIGHT * (step.constraints < at.errors[1:]) @ np.abs(at.influence[1:])
    stake *= min(1.0, settings.STAKE_VARIABLES / model.size)
    known_well = max(radius / 2, least_distance(model, step))
    weights *= model.local.roughness
    for part, table in space.tables.items():
        names = [table.own.inputs[n] for n in space.layout.inputs[part]]
        responses, n = space.layout.responses[part], len(names)
        movable = [resize or space.index[name] not in space.discrete for name in names]
        if n > settings.MANY_INPUTS:
            # So many slopes cannot be told apart by a few steps, so all are measured afresh.
            found += [(part, name) for name, moves in zip(names, movable, strict=True) if moves]
            continue
        worth = 1.0
        if space.search.dear:
            worth = settings.DEAR_STAKE if part in space.search.dear else settings.CHEAP_STAKE
        root = model.local.spread[responses, :n, :n]
        covariance = root.mT @ root
        for _ in range(n):
            spread = np.sqrt(np.abs(np.diagonal(covariance, axis1=1, axis2=2)))
            # A slope that is known as well as the curvature allows gains nothing from a probe.
            risk = radius * weights[responses] @ (spread * (spread > known_well)) * movable
            column = int(risk.argmax())
            if not risk[column] > stake * worth:
                break
            found.append((part, names[column]))
            error = np.hypot(spread[:, column, None], settings.PROBE_SHARE * radius)
            known = covariance[:, column] / error
            covariance -= known[:, None] * known[..., None]
    return found


def probe(
    space: Space, design: Design, axes: list[Axis], inputs: Inputs, distance: float
) -> Path[list[Design] | None]:
    """Call parts with one input changed at a time; None if that takes no new call.

    Returns the acceptable whole designs that the probes happen to make.
    """
    calls = space.search.calls
    points: dict[str, list[Point]] = {}
    changes: dict[tuple[str, Value], None] = {}
    for part, name in inputs:
        origin, table = float(design.values[name]), space.tables[part]
        values = _neighbours(space, name, origin, axes[space.index[name]], distance)
        for moved in space.search.rules.probes(part, design.values, name, values):
            value, point = moved[name], table.own.point(moved)
            if value != design.values[name] and (point not in calls[part] or calls[part][point].ok):
                if point not in calls[part]:
                    points.setdefault(part, []).append(point)
                    changes[name, value] = None
                break
    if not points:
        return None
    yield Probes(points)
    changed = (design.values | {name: value} for name, value in changes if name not in space.passed)
    whole = (_whole(space.search, values) for values in changed)
    return [found for found in whole if found and found.acceptable]


def _whole(search: Search, values: Values) -> Design | None:
    """The design that follows from these choices, if it needs no further call."""
    known = search.known(values)
    return search.judge(known) if known else None


def _neighbours(
    space: Space, name: str, origin: float, axis: Axis, distance: float
) -> Iterator[Value]:
    """Values to probe at, the most fitting first."""
    extent = space.extents.get(name)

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
