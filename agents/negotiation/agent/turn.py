"""One turn, inside an agent: it picks a role from its ratings and plays it."""

from random import Random

from lteam.agents.call_history import CallHistory, Work
from lteam.agents.negotiation.agent.conflict_bounds import explain
from lteam.agents.negotiation.agent.local_search import LocalSearch
from lteam.agents.negotiation.agent.subproblem import Subproblem
from lteam.protocol.problem.declarations import Declaration, DesignRole
from lteam.protocol.search.negotiation import Proposal, Turn, best_role, unrated, worth

INITIATE: DesignRole = "initiate"
LEAST_WORTH = 0.05  # so that no role is given up for good while learning


def take_turn(history: CallHistory, turn: Turn) -> Work[Proposal]:
    role = pick_role(history.declaration, turn, history.rng)
    if role is None:
        return Proposal()
    initiating = role == INITIATE
    given = turn.requirements | ({} if initiating else turn.design or {})
    bounds = turn.bounds + (() if initiating else turn.remedies)
    subproblem = Subproblem(history.declaration, turn, given, bounds)
    search = LocalSearch(history, subproblem, given)
    # A new design starts afresh, or all of them would be alike.
    call = yield from search.run(() if initiating else turn.earlier)
    if not call.ok:
        return Proposal(role)
    if objections := subproblem.objections(call):
        bounds = yield from explain(history, subproblem, given, call)
        return Proposal(role, call.point, objections, bounds)
    call = yield from search.loosen(call)
    return Proposal(role, call.point)


def pick_role(own: Declaration, turn: Turn, rng: Random) -> DesignRole | None:
    """None is to wait: it would rather extend, and nothing is on offer."""
    joining: DesignRole = "extend" if "extend" in own.roles else "critique"
    otherwise = joining if turn.design is not None else None
    if not turn.may_initiate:
        return otherwise
    if turn.picking == "proportional":
        rated = {rating.role: rating for rating in turn.ratings}
        ratings = [rated.get(role) or unrated(own.part, "", role) for role in (INITIATE, joining)]
        weights = [max(worth(rating, turn.potential), LEAST_WORTH) for rating in ratings]
        initiates = rng.choices((True, False), weights)[0]
    elif turn.picking == "best" and turn.ratings:
        initiates = best_role(turn.ratings, turn.potential) == INITIATE
    else:
        idle = otherwise is None or joining not in own.default_roles
        initiates = idle and INITIATE in own.default_roles
    return INITIATE if initiates else otherwise
