"""A model in this process. Nothing guards against hangs or crashes."""

import sys
from collections.abc import Callable
from uuid import uuid4

from lteam.agents.models.adapters.failures import explain
from lteam.agents.models.adapters.modules import FreshLoader
from lteam.agents.models.adapters.registry import open_adapter
from lteam.agents.models.pool import measured
from lteam.agents.models.worker.calls import evaluator
from lteam.agents.models.worker_process import setup
from lteam.agents.runs.lists_and_cases import Runs
from lteam.agents.spec import AgentSpec
from lteam.protocol.problem.declarations import Call, Point


class InlineModel:
    """Calls on plain names. `runs.declaration` names the numbers of the last."""

    def __init__(self, spec: AgentSpec) -> None:
        self.runs = Runs(spec)
        self.call = _loaded(self.runs.model_spec)

    def __call__(self, point: Point) -> Call:
        return self.runs.once(self.pool, point)

    def pool(self, points):
        yield from enumerate(map(self.call, points))


inline_model = InlineModel


def _loaded(spec: AgentSpec) -> Callable[[Point], Call]:
    """The files beside a model can be imported only while it loads: other teams load here too."""
    path, finders, known = sys.path[:], sys.meta_path[:], set(sys.modules)
    try:
        told = setup(spec)
        adapter = open_adapter(told["model"], f"{spec.folder}/scratch-{uuid4()}")
        measure = evaluator(told, adapter)
        adapter.close()  # the function lives on, and the next team's is imported anew
    finally:
        sys.path[:], sys.meta_path[:] = path, finders
        for name in sys.modules.keys() - known:
            if isinstance(getattr(sys.modules[name], "__loader__", None), FreshLoader):
                del sys.modules[name]

    def call(point: Point) -> Call:
        try:
            return measured(point, measure(point))
        except (Exception, SystemExit) as error:
            return Call(point, failures=1, error=explain(error))
        finally:
            adapter.tidy()

    return call
