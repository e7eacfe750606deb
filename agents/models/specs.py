"""What each kind of model is opened from."""

from typing import ClassVar

from msgspec import Struct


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
    """Where a program's result is: the group of the last match, or of `all`."""

    regex: str
    file: str = ""  # in the call's folder; empty for standard output
    all: bool = False


class Template(Struct, frozen=True):
    file: str  # absolute
    encoding: str


class Program(Struct, frozen=True, tag="program"):
    command: tuple[str, ...]
    stdin: Template | None = None  # by default the inputs, as JSON
    templates: dict[str, Template] = {}  # by their paths in the call's folder
    patterns: dict[str, Pattern] = {}  # by default the results are JSON on standard output
    files: dict[str, str] = {}  # what to copy to each path there; a folder's ends with a slash
    exit_codes: tuple[int, ...] = (0,)

    rereads: ClassVar[bool] = True

    @property
    def source(self) -> str:
        return self.command[0]

    def takes(self, name: str) -> bool:
        return True


class RoleProgram(Program, frozen=True, tag="role"):
    """A program that plays a role. `arguments` and `takes_any` are as for a `Function`."""

    arguments: tuple[str, ...] = ()
    takes_any: bool = False


class Variable(Struct, frozen=True, array_like=True):
    """Something that a model takes or gives, as its adapter describes it."""

    name: str
    kind: str  # as in `inspect` for an argument, or else as in `adapters/ports.py`
    optional: bool
    unit: str = ""
    size: int = 1
    default: str = ""


class Port(Struct, frozen=True):
    """Ties a name of the team's, or a column of a catalogue, to a model's own variable."""

    name: str
    variable: str
    size: int = 1
    column: str = ""
    conversion: tuple[float, float] = (1.0, 0.0)  # to the variable's unit; for a result, from it


class Ported(Struct, frozen=True):
    """A model that has named variables of its own."""

    file: str  # absolute
    inputs: tuple[Port, ...] = ()
    results: tuple[Port, ...] = ()

    rereads: ClassVar[bool] = False
    any_case: ClassVar[bool] = False  # whether its names ignore letter case

    @property
    def source(self) -> str:
        return self.file

    def takes(self, name: str) -> bool:
        return any(port.name == name for port in self.inputs)


class Fmu(Ported, frozen=True, tag="fmu"):
    pass


class Component(Ported, frozen=True, tag="component"):
    """OpenMDAO's. Its `name` and `siblings` are as for a `Function`."""

    name: str = ""
    siblings: tuple[str, ...] = ()


class Workbook(Ported, frozen=True, tag="workbook"):
    any_case: ClassVar[bool] = True


Model = Function | Program | Fmu | Component | Workbook  # each has an adapter, in `adapters`
