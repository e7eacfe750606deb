"""Descents from many starts, side by side, until they agree."""

from collections.abc import Sequence

from lteam.agents.quotes.descent import Descent, Path, Trial
from lteam.agents.quotes.paths import Walker
from lteam.agents.quotes.space import Allowance, Space
from lteam.agents.search import Cycles, Search
from lteam.protocol.designs import Design
from lteam.protocol.parameters import Values
from lteam.agents.quotes.tune import T

ROUGH, FINE = 1e-3, 1e-6


def optimize(search: Search, starts: Sequence[Values]) -> Cycles[None]:
    space = Space(search, {})
    walker = Walker(search)
    tried: set = set()
    found = []
    first = [draws(space, 1)[0] | start for start in starts[:1] or [{}]]
    found += yield from walker.walk([explore(space, start, {}, tried) for start in first])
    for _ in range(int(T("rounds", 1))):
        found += yield from walker.walk([explore(space, s, {}, tried) for s in draws(space, 8)])
    good = [descent for descent in found if descent and descent.best]
    if good:
        best = min(good, key=lambda descent: descent.record)
        yield from walker.walk([best.run(FINE, resize=False)])


def polish(search: Search, values: Values) -> Cycles[Design | None]:
    space = Space(search, values)
    [descent] = yield from Walker(search).walk([explore(space, values, {}, set())])
    return descent and (descent.best or descent.design)


def draws(space: Space, count: int) -> list[Values]:
    """Random starts that cover each axis evenly."""
    rng, starts = space.search.rng, [dict(space.held) for _ in range(count)]
    for name in space.free:
        for start, stratum in zip(starts, rng.sample(range(count), count), strict=True):
            start[name] = space.ladders[name].at_share((stratum + rng.random()) / count)
    return starts


def explore(space: Space, start: Values, allowance: Allowance, tried: set) -> Path[Descent | None]:
    design = yield Trial(start)
    if design is None:
        return None
    descent = Descent(space, design, allowance, T("radius", 0.5))
    if space.free:
        yield from descent.run(ROUGH)
        yield from descent.leap(ROUGH, tried)
    return descent
