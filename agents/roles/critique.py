"""The role `critique`: an agent calls its model, and its margins and objections are posted."""

from lteam.agents.call_history import CallHistory, Work
from lteam.protocol.search.tasks import Evaluate, Evaluated


def critique(history: CallHistory, task: Evaluate) -> Work[Evaluated]:
    yield from history.call(task.points)
    return Evaluated()
