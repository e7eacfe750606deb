"""An agent tells of its calls from earlier problems that hold as they are in this one."""

from lteam.agents.call_history import CallHistory, Work
from lteam.protocol.search.tasks import Recall, Recalled


def recall(history: CallHistory, task: Recall) -> Work[Recalled]:
    yield from ()
    calls = history.earlier.under(task.given) if history.earlier else []
    return Recalled(len(history.earlier or ()), len(calls), [] if task.count_only else calls)
