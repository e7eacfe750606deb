"""From a task to the code that carries it out, inside an agent."""

from collections.abc import Callable
from typing import Any

from lteam.agents.call_history import CallHistory, Work
from lteam.agents.negotiation.turns import take_turn
from lteam.agents.revision.following import follow
from lteam.agents.revision.leading import lead
from lteam.agents.roles.exchange import exchange
from lteam.protocol.search.negotiation import Turn
from lteam.protocol.search.quadratic import FitModels
from lteam.protocol.search.revision import Follow, Lead
from lteam.protocol.search.tasks import Answer, Evaluate, Evaluated, Finding, Request


def evaluate(history: CallHistory, task: Evaluate) -> Work[Evaluated]:
    yield from history.call(task.points)
    return Evaluated()


HANDLERS: dict[type, Callable[[CallHistory, Any], Work[Finding]]] = {
    Evaluate: evaluate,
    Lead: lead,
    Follow: follow,
    Turn: take_turn,
    FitModels: exchange,
}


def perform(history: CallHistory, request: Request, seed: str) -> Work[Answer]:
    history.begin(seed, request.budget)
    finding = yield from HANDLERS[type(request.task)](history, request.task)
    return Answer(finding, history.fresh)
