"""The role `initiate`: an agent chooses the first values of a design."""

from random import Random

from lteam.agents.call_history import CallHistory, Work
from lteam.agents.roles.caches import listed
from lteam.agents.surrogates.scales import Extent
from lteam.agents.surrogates.tables.features import Listed
from lteam.protocol.problem.parameters import Domain, Value
from lteam.protocol.search.moves import Draw, Initiate, Initiated


def initiate(history: CallHistory, task: Initiate) -> Work[Initiated]:
    yield from ()
    domains, rows = history.declaration.domains, listed(history)
    return Initiated(
        [
            {n: drawn(draw, n, domains[n], rows.get(n), history.rng) for n in draw.names}
            for draw in task.draws
        ]
    )


def drawn(draw: Draw, name: str, domain: Domain, rows: Listed | None, rng: Random) -> Value:
    if name in draw.start:
        return draw.start[name]
    share = 0.5 + draw.middle * (rng.random() - 0.5) if draw.share is None else draw.share
    if domain.numeric and not domain.catalog:
        return Extent(domain).at_share(share, draw.zoom)
    place = min(int(share * domain.size), domain.size - 1)
    return domain.choices[rows.by_size[place] if rows else place]
