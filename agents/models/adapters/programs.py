"""Programs as models: no shell, and a fresh folder for each call."""

from __future__ import annotations

import errno
import json
import os
import re
import select
from codecs import BOM_UTF8

from ..worker.call_folders import CALL
from .base import Adapter
from .encodings import encoding_of
from .failures import FailedCall, ending, suggest
from .templates import PLACEHOLDER, Deck, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Table = dict[str, Any]

STDOUT_CAP = 1 << 26  # bytes of one call's standard output that are searched for results
_CRLF = "it has Windows line ends (CRLF). Convert it, as with dos2unix."


class ProgramAdapter(Adapter):
    def open(self) -> None:
        os.mkdir(self.scratch, 0o700)
        model = self.model
        self._decks = {name: Deck(**one) for name, one in model["templates"].items()}
        self._stdin = model["stdin"] and Deck(**model["stdin"])
        self._folders = {os.path.dirname(name) for name in (*model["files"], *self._decks)} - {""}
        self._folders.update(name for name, path in model["files"].items() if path.endswith(os.sep))

    def call(self, inputs: Table) -> Any:
        from tempfile import mkdtemp

        decks = {name: deck.filled(inputs) for name, deck in self._decks.items()}
        given = self._stdin.filled(inputs) if self._stdin else _json_line(inputs)
        arguments = [fill(one, inputs) for one in self.model["command"][1:]]
        folder = mkdtemp(prefix=CALL, dir=self.scratch)
        self._write_files(folder, decks)
        stdout = self._output(arguments, given, folder)
        if not self.model["patterns"]:
            return _printed_object(stdout.decode("utf-8-sig", "replace"))
        return _matches(self.model["patterns"], folder, stdout)

    def _write_files(self, folder: str, decks: dict[str, bytes]) -> None:
        """Copy the model's files: through a link, a program could spoil the original."""
        from shutil import copy

        for name in self._folders:
            os.makedirs(os.path.join(folder, name), exist_ok=True)
        for name, source in self.model["files"].items():
            if not source.endswith(os.sep):
                copy(source, os.path.join(folder, name))
        for name, deck in decks.items():
            with open(os.path.join(folder, name), "wb") as file:
                file.write(deck)

    def _output(self, arguments: list[str], given: bytes, folder: str) -> bytes:
        """What the program prints, with `given` on its standard input."""
        from tempfile import TemporaryFile

        command = [self.model["command"][0], *arguments]
        with TemporaryFile(dir=self.scratch) as stdin:
            stdin.write(given)
            stdin.seek(0)
            return _run(command, stdin, folder, self.model["exit_codes"])

    def tidy(self) -> None:
        from shutil import rmtree

        for name in os.listdir(self.scratch):
            rmtree(os.path.join(self.scratch, name), ignore_errors=True)


class RoleProgramAdapter(ProgramAdapter):
    """It runs in the team's folder, as functions do, so a path means the same to every role."""

    def call(self, inputs: Table) -> Any:
        texts = {name: _as_text(value) for name, value in inputs.items()}
        given = self._stdin.filled(texts) if self._stdin else _json_line(inputs)
        arguments = [word for one in self.model["command"][1:] for word in _words(one, texts)]
        stdout = self._output(arguments, given, os.getcwd())
        if self.model["patterns"]:
            return _matches(self.model["patterns"], "", stdout)
        # Most programs print for people, and need not know of us.
        found = _last_object(stdout.decode("utf-8-sig", "replace")) or {}
        return found if "event" in found else {"events": [], **found}


def _as_text(value: Any) -> Any:
    """What a placeholder cannot spell of a JSON value is written as JSON."""
    if isinstance(value, list):
        return [_as_text(one) for one in value]
    return json.dumps(value) if value is None or isinstance(value, (bool, dict)) else value


def _words(argument: str, inputs: Table) -> list[str]:
    """A list that stands by itself gives an argument for each element."""
    found = re.fullmatch(PLACEHOLDER, argument)
    if found and not found[2] and isinstance(inputs[found[1]], list):
        return [fill(argument, {found[1]: one}) for one in inputs[found[1]]]
    return [fill(argument, inputs)]


def _json_line(inputs: Table) -> bytes:
    return f"{json.dumps(inputs)}\n".encode()


def _run(command: list[str], stdin: Any, folder: str, exit_codes: list[int]) -> bytes:
    from subprocess import PIPE, Popen

    name = os.path.basename(command[0])
    try:
        process: Any = Popen(command, stdin=stdin, stdout=PIPE, stderr=PIPE, cwd=folder)
    except OSError as error:
        raise FailedCall(f"{name} cannot start: {_why_not_started(command[0], error)}") from None
    with process:
        stdout, stderr = bytearray(), bytearray()
        streams = {process.stdout.fileno(): stdout, process.stderr.fileno(): stderr}
        while streams:
            # A child left in the background may hold the pipes open long after the program ends.
            ended = process.poll() is not None
            for stream in select.select(streams, [], [], 0 if ended else 0.05)[0]:
                chunk = os.read(stream, 1 << 20)
                os.write(2, chunk)
                streams[stream] += chunk
                del streams[stream][:-STDOUT_CAP]
                if not chunk:
                    del streams[stream]
            if ended:
                break
    if process.returncode not in exit_codes:
        last_words = (stderr or stdout)[-2000:].decode(errors="replace").strip().splitlines()[-1:]
        how = ending(process.returncode)
        if process.returncode in (126, 127) and _first_line(command[0]).endswith(b"\r\n"):
            last_words = [_CRLF]  # `#!/usr/bin/env sh` starts, and finds no such program
        raise FailedCall(": ".join([f"{name} {how}", *last_words]))
    return bytes(stdout)


def _why_not_started(program: str, error: OSError) -> str:
    """The system's own message blames a script itself for all that is wrong with its #! line."""
    line = _first_line(program)
    if error.errno == errno.ENOEXEC:
        if line.startswith(BOM_UTF8 + b"#!"):
            return "a byte order mark stands before its #!. Save it as UTF-8 without one."
        return "it is no program for this machine, and has no first line such as #!/bin/sh."
    if line.startswith(b"#!") and error.errno in (errno.ENOENT, errno.EACCES):
        if line.endswith(b"\r\n"):
            return _CRLF
        interpreter = os.fsdecode(b"".join(line[2:].split()[:1]))
        if not os.access(interpreter, os.X_OK):
            return f"its #! line names the interpreter {interpreter!r}, which is not there to run."
    if line and error.errno == errno.ENOENT:
        return "the loader that it needs is missing. It may have been built for another system."
    return f"{error.strerror}."


def _first_line(program: str) -> bytes:
    try:
        with open(program, "rb") as file:
            return file.readline(512)
    except OSError:
        return b""


def _printed_object(stdout: str) -> Any:
    if (found := _last_object(stdout)) is None:
        printed = f"{stdout.strip()[-200:]!r}" if stdout.strip() else "nothing"
        raise FailedCall(f"it printed {printed}, not a JSON object of results")
    return found


def _last_object(stdout: str) -> Any:
    """The last JSON object that starts a line, so that a program may also print its progress."""
    found, end = None, 0
    for start in re.finditer(r'^[ \t]*(?=\{\s*["}])', stdout, re.MULTILINE):
        if start.end() >= end:
            try:
                found, end = json.JSONDecoder().raw_decode(stdout, start.end())
            except ValueError as error:
                raise FailedCall(f"it printed broken JSON: {error}") from None
    return found


def _matches(patterns: Table, folder: str, stdout: bytes) -> Table:
    files = dict.fromkeys(pattern["file"] for pattern in patterns.values())
    texts = {file: _text(_written(folder, file) if file else stdout) for file in files}
    results = {}
    for name, pattern in patterns.items():
        found = re.findall(pattern["regex"], texts[pattern["file"]], re.MULTILINE)
        if not found:
            raise FailedCall(f"the pattern of {name!r} is not in {pattern['file'] or 'its output'}")
        results[name] = list(map(_number, found)) if pattern["all"] else _number(found[-1])
    return results


def _written(folder: str, name: str) -> bytes:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return file.read()
    except FileNotFoundError:
        raise FailedCall(f"it did not write {name!r}.{suggest(name, os.listdir(folder))}") from None


def _text(data: bytes) -> str:
    # Colour codes and binary records are not text, but a result may stand among them.
    return data.decode(encoding_of(data) or "utf-8", "replace").replace("\r\n", "\n")


def _number(text: str) -> float | str:
    try:  # Fortran writes 1.5D+03, and 1.5-103 where the exponent needs the room.
        return float(re.sub(r"(?<=[\d.])(?:[dD]|(?=[-+]\d{3}$))", "e", text.strip()))
    except ValueError:
        return text  # which fails the call if anything names this result
