"""From a task to the code that carries it out, inside an agent."""

from collections.abc import Callable
from typing import Any

from lteam.agents.call_history import CallHistory, Work
from lteam.agents.negotiation.agent.turn import take_turn
from lteam.agents.roles.critique import critique
from lteam.agents.roles.exchange import exchange, post_table, predict
from lteam.agents.roles.extend import extend
from lteam.agents.roles.initiate import initiate
from lteam.agents.roles.recall import recall
from lteam.agents.roles.revise import revise
from lteam.agents.variant_history import VariantHistory
from lteam.protocol.search.effects import Predict, Tabulate
from lteam.protocol.search.moves import Extend, Initiate, Revise
from lteam.protocol.search.negotiation import Turn
from lteam.protocol.search.quadratic import FitModels
from lteam.protocol.search.tasks import (
    Answer,
    Evaluate,
    Finding,
    Recall,
    Request,
    Restricted,
    Varied,
)

HANDLERS: dict[type, Callable[[CallHistory, Any], Work[Finding]]] = {
    Recall: recall,
    Initiate: initiate,
    Extend: extend,
    Evaluate: critique,
    FitModels: exchange,
    Tabulate: post_table,
    Predict: predict,
    Revise: revise,
    Turn: take_turn,
}


def perform(history: CallHistory, request: Request, seed: str) -> Work[Answer]:
    history.begin(seed, request.budget)
    if isinstance(task := request.task, Restricted):
        history.restrict(task.restriction)
        task = task.task
    view = history
    if isinstance(task, Varied):
        view, task = VariantHistory.of(history, task.variant), task.task
    finding = yield from HANDLERS[type(task)](view, task)
    return Answer(finding, history.fresh)
