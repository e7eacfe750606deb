"""All that one agent's process needs from the team file."""

from typing import ClassVar

from msgspec import Struct

from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.parameters import Values

DEFAULT_TIMEOUT = 600.0  # seconds for one call: simulators can be slow, but a hang must end

Conversion = tuple[float, float]  # the factor and the offset of an affine change of unit


class Function(Struct, frozen=True, tag="function"):
    file: str  # absolute
    name: str
    arguments: tuple[str, ...] = ()  # those that it is called with, where they are at hand
    takes_any: bool = False  # it has `**keywords`
    siblings: tuple[str, ...] = ()  # the modules beside it that it imports

    rereads: ClassVar[bool] = False  # whether each call reads the model's code anew

    @property
    def source(self) -> str:
        return self.file

    def takes(self, name: str) -> bool:
        return name in self.arguments


class Pattern(Struct, frozen=True):
    """Where a program's result is: the first group of the last match."""

    regex: str
    file: str = ""  # in the call's folder; empty for standard output


class Program(Struct, frozen=True, tag="program"):
    command: tuple[str, ...]
    stdin: str = ""  # a template; by default the inputs, as JSON
    templates: dict[str, str] = {}  # the files to write for each call, by name
    patterns: dict[str, Pattern] = {}  # by default the results are JSON on standard output

    rereads: ClassVar[bool] = True

    @property
    def source(self) -> str:
        return self.command[0]

    def takes(self, name: str) -> bool:
        return True


Model = Function | Program  # each has an adapter, in `models/adapters`


class AgentSpec(Struct, frozen=True):
    """Only `declaration` is ever sent to the board."""

    declaration: Declaration
    catalogs: dict[str, dict[str, Values]] = {}  # parameter -> row name -> row
    replicas: int = 1
    model: Model | None = None
    plays: dict[str, Function] = {}  # its function for each role of a goal team
    code: dict[str, str] = {}  # the digest of each file of its model, when the team was loaded
    folder: str = ""  # the team file's, in which its functions run
    python: str = ""  # the interpreter of its functions; by default the agent's own
    timeout: float = DEFAULT_TIMEOUT
    cost: float | None = None  # of a call whose results have none
    to_model: dict[str, Conversion] = {}  # inputs, from the team's units to the model's
    to_team: dict[str, Conversion] = {}  # outputs, the other way
    integers: tuple[str, ...] = ()  # inputs that others produce, and that are whole numbers
