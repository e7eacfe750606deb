"""One turn, inside an agent: it picks a role from its ratings and plays it."""

from random import Random

from lteam.agents.desk import Desk, Work
from lteam.agents.negotiation.demands import Demands
from lteam.agents.negotiation.inference import explain
from lteam.agents.negotiation.local import LocalSearch
from lteam.protocol.declarations import Declaration, DesignRole
from lteam.protocol.negotiation import Proposal, Turn, unrated, worth

LEAST_WORTH = 0.01  # so that no role is given up for good while learning


def take_turn(desk: Desk, turn: Turn) -> Work[Proposal]:
    role = pick_role(desk.declaration, turn, desk.rng)
    if role is None:
        return Proposal()
    initiating = role == "initiate"
    given = turn.requirements | ({} if initiating else turn.design or {})
    demands = Demands(
        desk.declaration, turn, given, turn.bounds + (() if initiating else turn.remedies)
    )
    search = LocalSearch(desk, demands, given)
    # A new design starts afresh, or all of them would be alike.
    call = yield from search.run(() if initiating else turn.earlier)
    if not call.ok:
        return Proposal(role)
    if objections := demands.objections(call):
        bounds = yield from explain(desk, demands, given, call)
        return Proposal(role, call.point, objections, bounds)
    call = yield from search.loosen(call)
    return Proposal(role, call.point)


def pick_role(own: Declaration, turn: Turn, rng: Random) -> DesignRole | None:
    """None is to wait: it would rather extend, and nothing is on offer."""
    joining: DesignRole = "extend" if "extend" in own.roles else "critique"
    otherwise = joining if turn.design is not None else None
    if not turn.may_initiate:
        return otherwise
    if turn.picking == "default" or (turn.picking == "best" and not turn.ratings):
        return otherwise if otherwise and joining in own.default_roles else "initiate"
    rated = {rating.role: rating for rating in turn.ratings}
    roles: tuple[DesignRole, ...] = ("initiate", joining)
    start, join = (worth(rated.get(r) or unrated(own.part, "", r), turn.potential) for r in roles)
    if turn.picking == "best":
        return "initiate" if start > join else otherwise
    start, join = max(start, LEAST_WORTH), max(join, LEAST_WORTH)
    return "initiate" if rng.random() * (start + join) < start else otherwise
