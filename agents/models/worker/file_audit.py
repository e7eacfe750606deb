"""Which files a model reads and writes, as Python's audit events tell it."""

from __future__ import annotations

import os
import stat
import sys
import time
from contextlib import suppress
from importlib.util import source_from_cache
from math import inf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

# What a model did with a file. A `FRESH` one was read, and had changed since the call began.
READ, MISSING, FRESH, WRITTEN = "read", "missing", "fresh", "written"

CLOCK_TICK = 0.01  # seconds by which a file's times may lag behind the clock
LIBRARY_FOLDERS = ("/site-packages/", "/dist-packages/")
SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/run", "/etc", "/usr/lib", "/usr/share", "/System")


class FileAudit:
    """Reports a path and its use at first, and again whenever the file has changed."""

    def __init__(
        self, folder: str, ours: tuple[str, ...], report: Callable[[str, str], None]
    ) -> None:
        """`ours` are the folders that only the worker uses."""
        self._folder, self._ours, self._report = os.path.join(folder, ""), ours, report
        library = os.path.dirname(os.__file__)
        outside = (*SYSTEM_FOLDERS, library, os.path.expanduser("~/.cache"))
        self._outside = tuple(os.path.join(one, "") for one in outside)
        self._stamps: dict[str, object] = {}
        self._written: set[str] = set()
        self._named: list[str] = []  # on the command lines of this call
        self._began, self._spawned = time.time(), inf
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "import": self._on_import,
            "ctypes.dlopen": self._read,
            "os.rename": self._on_rename,
            "os.remove": self._on_remove,
            "os.system": lambda line: self._on_spawn(None, os.fsdecode(line).split()),
            "subprocess.Popen": self._on_spawn,
        }
        sys.addaudithook(self._hook)

    def begin(self) -> None:
        self._began, self._spawned = time.time(), inf

    def end(self) -> None:
        """Only now can a program's inputs be told from its outputs."""
        while self._named:
            if os.path.isfile(path := self._named.pop()):
                self._read(path)

    def _hook(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._handlers:
            with suppress(OSError, TypeError, ValueError):  # it names no file, or none that can be
                self._handlers[event](*arguments)

    def _on_open(self, file: Any, mode: Any, flags: int) -> None:
        path, writes = os.fsdecode(file), flags & (os.O_WRONLY | os.O_RDWR)
        if writes:
            self._wrote(path)
        else:  # a module that has been compiled before is read from the cache alone
            self._read(source_from_cache(path) if "__pycache__" in path else path)

    def _on_import(self, name: str, extension: str | None, *_: object) -> None:
        if extension:  # a source file is opened like any other
            self._read(extension)

    def _on_rename(self, source: Any, target: Any, source_folder: int, target_folder: int) -> None:
        self._on_remove(source, source_folder)
        self._on_remove(target, target_folder)

    def _on_remove(self, file: Any, folder: int) -> None:
        if folder < 0:  # else the path is relative to a folder that we cannot name
            self._wrote(file)

    def _on_spawn(self, _: Any, command: Sequence[Any], cwd: Any = None, env: Any = None) -> None:
        from shutil import which

        self._spawned = min(self._spawned, time.time())
        folder = os.path.abspath(os.fsdecode(cwd or ""))
        program, *arguments = map(os.fsdecode, command)
        if found := which(os.path.join(folder, program) if os.sep in program else program):
            self._read(found)
        # An argument may be a shell's whole line, or have the form `--deck=FILE`.
        words = {word for one in arguments for word in (one, *one.replace("=", " ").split())}
        self._named += (os.path.join(folder, word) for word in words)

    def _read(self, file: Any) -> None:
        if not (path := self._followed(file)):
            return
        try:
            found = os.stat(path)
        except OSError:  # the model may act on its absence
            self._tell(path, MISSING, ())
            return
        if stat.S_ISREG(found.st_mode):
            changed = found.st_ctime + CLOCK_TICK
            if changed >= self._spawned:  # by a program that the model started
                self._wrote(path)
            else:
                stamp = found.st_ino, found.st_ctime_ns, found.st_size
                self._tell(path, FRESH if changed >= self._began else READ, stamp)

    def _wrote(self, file: Any) -> None:
        if path := self._followed(file):
            self._written.add(path)
            self._report(path, WRITTEN)

    def _tell(self, path: str, use: str, stamp: object) -> None:
        if self._stamps.get(path) != stamp:
            self._stamps[path] = stamp
            self._report(path, use)

    def _followed(self, file: Any) -> str:
        """The whole path, or nothing if the model cannot be said to depend on that file."""
        path = os.path.abspath(os.fsdecode(file))
        if path in self._written or path.startswith(self._ours):
            return ""
        # The team itself may lie in one of the folders that are passed over.
        rest = path[len(self._folder) - 1 :] if path.startswith(self._folder) else path
        if any(folder in rest for folder in LIBRARY_FOLDERS):
            return ""
        return "" if rest == path and path.startswith(self._outside) else path
