"""An agent tells of its calls from earlier problems that hold as they are in this one."""

from lteam.agents.call_history import CallHistory, Work
from lteam.protocol.search.tasks import Recall, Recalled


def recall(history: CallHistory, task: Recall) -> Work[Recalled]:
    yield from ()
    if not (earlier := history.earlier):
        return Recalled()
    calls, alike = earlier.under(task.given), earlier.share_alike(task.given)
    return Recalled(len(earlier), len(calls), alike, [] if task.count_only else calls)
