"""The whole search for one problem: negotiation first, then revision."""

from lteam.agents.negotiation.mediation import negotiate
from lteam.agents.revision.rounds import Revision
from lteam.agents.search import Cycles, Search, Stop


def solve(search: Search) -> Cycles[str]:
    """Search until there is nothing to gain or to spend, and return why it ended."""
    try:
        if "revision" in search.options.without:
            yield from negotiate(search)
            return "the negotiation ended"
        yield from Revision(search, False).run(search.advice.hints.starts)
    except Stop as stop:
        return str(stop)
    return "it no longer gained"
