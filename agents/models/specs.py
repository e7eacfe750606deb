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


Model = Function | Program  # each has an adapter, in `adapters`
