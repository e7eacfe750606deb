"""The whole search for one problem: negotiation first, then revision."""

from lteam.agents.search import Cycles, Search, Stop


def solve(search: Search) -> Cycles[str]:
    """Search until there is nothing to gain or to spend, and return why it ended."""
    wiring = search.wiring
    names = wiring.chosen + wiring.feedback
    try:
        for _ in range(20):
            draws = [{n: wiring.domains[n].sample(search.rng) for n in names} for _ in range(10)]
            for design in (yield from search.complete(draws)):
                if design is not None:
                    search.offer(next(search.numbers), design)
    except Stop as stop:
        return str(stop)
    return "it no longer gained"
