"""One agent's model on trial, outside any workspace."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from lteam.agents.models.fork_server import ForkServer
from lteam.agents.models.pool import ModelPool
from lteam.agents.models.specs import Ported, Variable
from lteam.agents.models.worker.call_folders import kept_in
from lteam.agents.runs.lists_and_cases import Runs
from lteam.agents.spec import AgentSpec
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.declarations import Call, Point


class Trial:
    """`printed` and `kept` are known when it has ended."""

    def __init__(self, spec: AgentSpec) -> None:
        self.runs = Runs(spec)
        self.pool: ModelPool | None = None
        self.error = ""  # why the model did not load
        self.printed = ""
        self.kept: Path | None = None  # the folder of its last failed call

    @property
    def variables(self) -> list[Variable]:
        return self.pool.variables if self.pool else []

    def call(self, point: Point) -> Call:
        if not self.pool:
            return Call(point, error=self.error)
        return self.runs.once(self.pool.run, point)


@contextmanager
def trying(spec: AgentSpec, fork_server: ForkServer | None = None) -> Iterator[Trial]:
    trial, name = Trial(spec), spec.declaration.name
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        output.touch()
        with ExitStack() as stack:
            try:
                one = replace(trial.runs.model_spec, replicas=1)
                describe = isinstance(spec.model, Ported)
                pool = stack.enter_context(ModelPool(one, output, fork_server, describe))
                pool.ready()
                trial.pool = pool
            except LteamError as error:
                trial.error = f"it {str(error).removeprefix(f'agent {name!r} ')}"
            yield trial
        trial.printed = output.read_text("utf-8", "replace")
        for kept in sorted(Path(kept_in(str(output))).glob("*"))[-1:]:
            trial.kept = Path(shutil.move(kept, tempfile.mkdtemp(prefix="lteam-failed-")))
