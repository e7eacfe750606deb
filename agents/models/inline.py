"""A model in this process, for tests and benchmarks. Nothing guards against hangs or crashes."""

from collections.abc import Callable

import msgspec

from lteam.agents.models import worker
from lteam.agents.spec import AgentSpec
from lteam.protocol.declarations import Call, Point


def inline_model(spec: AgentSpec) -> Callable[[Point], Call]:
    own = spec.declaration
    names = {"inputs": own.inputs, "outputs": own.outputs, "readings": own.readings}
    judge = worker.judge(msgspec.to_builtins(spec) | names)

    def call(point: Point) -> Call:
        try:
            return Call(point, *judge(point))
        except Exception as error:
            return Call(point, failures=1, error=f"{type(error).__name__}: {error}")

    return call
