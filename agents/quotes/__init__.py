"""Revision of continuous and ordered values, by steps over every part's quoted slopes."""

from collections.abc import Sequence

from lteam.agents.search import Cycles, Search
from lteam.protocol.designs import Design
from lteam.protocol.parameters import Values
from lteam.protocol.wiring import Wiring


def suits(wiring: Wiring) -> bool:
    """Whether everything that the team chooses is a number."""
    domains = (wiring.domains[name] for name in wiring.chosen)
    return all(domain.numeric and not domain.catalog for domain in domains)


def optimize(search: Search, starts: Sequence[Values]) -> Cycles[None]:
    """The whole search for a team that quotes suit, from `starts` first and then at random."""
    from lteam.agents.quotes import concessions  # numpy loads only for teams that need it

    return concessions.optimize(search, starts)


def polish(search: Search, values: Values) -> Cycles[Design | None]:
    """Descend from `values` over the numeric choices, holding the rest; None if a call fails."""
    from lteam.agents.quotes import concessions

    return concessions.polish(search, values)
