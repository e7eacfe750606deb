"""Programs as models: no shell, and a fresh folder for each call."""

from __future__ import annotations

import json
import os
import re
import select

from .base import Adapter
from .failures import FailedCall, ending, suggest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Table = dict[str, Any]

STDOUT_CAP = 1 << 26  # bytes of one call's standard output that are searched for results
PLACEHOLDER = r"\{\{\s*([\w-]+)(?:\.([^{}:]+?))?\s*(?::([^{}]*?)\s*)?\}\}"  # name.column:format


class ProgramAdapter(Adapter):
    def describe(self) -> list[tuple[str, str, bool]]:
        names = dict.fromkeys(name for name, _, _ in placeholders(self.model))
        return [(name, "KEYWORD_ONLY", False) for name in names]

    def open(self) -> None:
        os.mkdir(self.scratch, 0o700)

    def call(self, inputs: Table) -> Any:
        from tempfile import TemporaryDirectory, TemporaryFile

        model, scratch = self.model, self.scratch
        with TemporaryDirectory(dir=scratch) as folder, TemporaryFile(dir=scratch) as stdin:
            for name, template in model["templates"].items():
                with open(os.path.join(folder, name), "wb") as file:
                    file.write(fill(template, inputs).encode())
            given = fill(model["stdin"], inputs) if model["stdin"] else json.dumps(inputs) + "\n"
            stdin.write(given.encode())
            stdin.seek(0)
            program, *arguments = model["command"]
            stdout = _run([program, *(fill(one, inputs) for one in arguments)], stdin, folder)
            if not model["patterns"]:
                return _printed_object(stdout)
            patterns = model["patterns"].items()
            return {name: _match(name, pattern, folder, stdout) for name, pattern in patterns}

    def close(self) -> None:
        from shutil import rmtree

        rmtree(self.scratch, ignore_errors=True)


def placeholders(model: Table) -> list[tuple[str, str, str]]:
    """The name, catalogue column and format of each."""
    texts = (*model["command"][1:], model["stdin"], *model["templates"].values())
    return list(dict.fromkeys(found for text in texts for found in re.findall(PLACEHOLDER, text)))


def fill(template: str, inputs: Table) -> str:
    def text(found: re.Match[str]) -> str:
        name, column, form = found.groups()
        value = inputs[name]
        if isinstance(value, dict):  # a row stands for its name, which comes first
            value = value[column or next(iter(value))]
        return format(value, form or "")

    return re.sub(PLACEHOLDER, text, template)


def _run(command: list[str], stdin: Any, folder: str) -> str:
    from subprocess import PIPE, Popen

    process: Any = Popen(command, stdin=stdin, stdout=PIPE, stderr=PIPE, cwd=folder)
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
    if process.returncode:
        last_words = (stderr or stdout)[-2000:].decode(errors="replace").strip().splitlines()[-1:]
        name = os.path.basename(command[0])
        raise FailedCall(": ".join([f"{name} {ending(process.returncode)}", *last_words]))
    return stdout.decode("utf-8-sig", "replace")


def _printed_object(stdout: str) -> Any:
    """The last JSON object that starts a line, so that a program may also print its progress."""
    found, end = None, 0
    for start in re.finditer(r'^[ \t]*(?=\{\s*["}])', stdout, re.MULTILINE):
        if start.end() >= end:
            try:
                found, end = json.JSONDecoder().raw_decode(stdout, start.end())
            except ValueError as error:
                raise FailedCall(f"it printed broken JSON: {error}") from None
    if found is None:
        printed = f"{stdout.strip()[-200:]!r}" if stdout.strip() else "nothing"
        raise FailedCall(f"it printed {printed}, not a JSON object of results")
    return found


def _match(name: str, pattern: Table, folder: str, text: str) -> float:
    if pattern["file"]:
        try:
            with open(os.path.join(folder, pattern["file"]), "rb") as file:
                text = file.read().decode("utf-8-sig", "replace")
        except FileNotFoundError:
            near = suggest(pattern["file"], os.listdir(folder))
            raise FailedCall(f"it did not write {pattern['file']!r}.{near}") from None
    matches = re.findall(pattern["regex"], text.replace("\r\n", "\n"), re.MULTILINE)
    if not matches:
        raise FailedCall(f"the pattern of {name!r} is not in {pattern['file'] or 'its output'}")
    try:  # Fortran writes 1.5D+03, and 1.5-103 where the exponent needs the room.
        return float(re.sub(r"(?<=[\d.])(?:[dD]|(?=[-+]\d{3}$))", "e", matches[-1].strip()))
    except ValueError:
        raise FailedCall(f"the pattern of {name!r} found {matches[-1]!r}, not a number") from None
