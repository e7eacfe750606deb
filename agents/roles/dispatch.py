"""From a task to the code that carries it out, inside an agent."""

from collections.abc import Callable
from typing import Any

from lteam.agents.call_history import Desk, Work
from lteam.agents.negotiation.turns import take_turn
from lteam.agents.revision.following import follow
from lteam.agents.revision.leading import lead
from lteam.protocol.search.negotiation import Turn
from lteam.protocol.search.revision import Follow, Lead
from lteam.protocol.search.tasks import Answer, Evaluate, Evaluated, Finding, Request


def evaluate(desk: Desk, task: Evaluate) -> Work[Evaluated]:
    yield from desk.call(task.points)
    return Evaluated()


HANDLERS: dict[type, Callable[[Desk, Any], Work[Finding]]] = {
    Evaluate: evaluate,
    Lead: lead,
    Follow: follow,
    Turn: take_turn,
}


def perform(desk: Desk, request: Request, seed: str) -> Work[Answer]:
    desk.begin(seed, request.budget)
    finding = yield from HANDLERS[type(request.task)](desk, request.task)
    return Answer(finding, desk.fresh)
