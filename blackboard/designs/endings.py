"""How a design problem ends: its status, and what its calls came to."""

from collections.abc import Mapping

from lteam.blackboard.designs.confirmation import unconfirmed
from lteam.blackboard.designs.incumbent import Incumbent
from lteam.blackboard.designs.ledger import Ledger
from lteam.protocol.problem.binding import flags
from lteam.protocol.problem.problems import Ending, Status, stop_code
from lteam.protocol.problem.shortlists import Shortlist

MOST_LEFT_OUT = 200  # rows that an ending lists


def design_ending(
    parts: Mapping[str, Ledger], incumbent: Incumbent, reason: str, broke: bool
) -> Ending:
    """Only a design whose calls are all confirmed is `solved`, or stays on the shortlist."""
    ledgers, best = parts.values(), incumbent.best
    faults = dict(sorted(fault for ledger in ledgers for fault in ledger.faults.items()))
    stopped = "outage" if broke else stop_code(reason)
    status: Status = "not_found"
    if broke:
        status = "failed"
    elif unconfirmed(parts, best):
        reason += " before live calls had confirmed its design"
    elif best and best.acceptable:
        status = "solved"
    elif best is None and faults and stopped != "outage":
        status, reason = "failed", "no design got through every model without a failed call"
    left_out = sorted({error for ledger in ledgers for error in ledger.left_out})
    shortlist = incumbent.shortlist if status == "solved" else Shortlist()
    return Ending(
        status,
        reason,
        best,
        calls=sum(ledger.tries for ledger in ledgers),
        faults=faults,
        stopped=stopped,
        shortlist=shortlist.only(lambda design: not unconfirmed(parts, best, design)),
        flags=tuple(name for it in ledgers for name in flags(it.own, it.calls.values())),
        reused=sum(call.reused for ledger in ledgers for call in ledger.calls.values()),
        usage={agent: one for ledger in ledgers for agent, one in ledger.usage.items()},
        left_out=tuple(left_out[:MOST_LEFT_OUT]),
    )
