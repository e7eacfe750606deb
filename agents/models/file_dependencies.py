"""The files that a model turns out to read, and the key that follows from them.

Only running a model shows which files it reads. So, like a compiler cache, a workspace keeps a
manifest for each key: the digest of every file that a call under that key has read. An agent
takes the key whose manifest still holds, or else a new one.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from lteam.agents.models.worker.file_audit import FRESH, MISSING, WRITTEN
from lteam.agents.spec import AgentSpec
from lteam.protocol.errors import LteamError
from lteam.protocol.files import digest, write_private
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.workspace import Workspace

Digests = dict[str, str]  # by path
Manifest = tuple[str, Digests]  # the team's folder, and the files by their paths from there


class Dependencies:
    """The files that one agent's model has read. Without a workspace, none is remembered."""

    def __init__(self, spec: AgentSpec, workspace: Workspace | None = None) -> None:
        self._folder, self._code = spec.folder, spec.code
        self._store = workspace and workspace.manifests / spec.declaration.name
        self._key, self._files = self._choose(self._first_key(spec))
        self.declaration = replace(spec.declaration, key=self._key)
        self.changed: set[str] = set()  # by an edit, unless the model is found to write them
        self._written: set[str] = set()
        self._unedited: set[object] = set()  # the times and sizes at which the code was hashed
        self._saved: Digests = {}
        self.settle()

    def note(self, path: str, use: str) -> None:
        """Record what a worker reports that the model did with a file."""
        name = _relative(path, self._folder)
        if path in self._code or name in self._written:
            return
        # What is new when it is first read was written by the model's own compiled code.
        if use == WRITTEN or (use == FRESH and not self._files.get(name)):
            self._written.add(name)
            self._files.pop(name, None)
            self.changed.discard(path)
            return
        found = "" if use == MISSING else digest(Path(path))
        if self._files.setdefault(name, found) != found:
            self.changed.add(path)

    def settle(self) -> None:
        """Stop at an edit, or save the manifest. Call it before any result goes out."""
        for path in self.changed:
            raise LteamError(
                f"{path} was edited while its agent was at work. Run again with --resume, "
                "which repeats the calls that rest on it unless you undo the edit."
            )
        if self._store and self._files != self._saved:
            _save(self._store / f"{self._key}.json", (self._folder, self._files))
            self._saved = dict(self._files)

    def check_code(self) -> None:
        """Stop if a file that the team names has changed since the team was loaded."""
        for name, known in self._code.items():
            path = Path(name)
            found = path.stat() if path.exists() else None
            stamp = found and (name, found.st_mtime_ns, found.st_size)
            if stamp not in self._unedited and digest(path) != known:
                raise LteamError(
                    f"{path} was edited while its agent was at work. Undo that and run again "
                    "with --resume, or keep it and start over."
                )
            self._unedited.add(stamp)

    def _first_key(self, spec: AgentSpec) -> str:
        """The key that this code first had here, so that a new comment keeps the model's calls."""
        key = spec.declaration.key
        if not self._store or not spec.syntax_key:
            return key
        path = self._store / f"syntax-{spec.syntax_key}.json"  # a manifest, to travel with the rest
        if path.exists() and (first := _load(path)[1].get("key")):
            return first
        _save(path, ("", {"key": key}))
        return key

    def _choose(self, code_key: str) -> tuple[str, Digests]:
        """The newest key of this code whose files are unchanged, with those; or else a new key."""
        paths = list(self._store.glob(f"{code_key}*.json")) if self._store else []
        now: Digests = {}
        for path in sorted(paths, key=lambda path: -path.stat().st_mtime_ns):
            _, files = _load(path)
            now |= {name: digest(_located(name, self._folder)) for name in files.keys() - now}
            if files.items() <= now.items():
                return path.stem, files
        if not paths:
            return code_key, {}
        state = hashlib.sha256(json.dumps(now, sort_keys=True).encode()).hexdigest()
        return f"{code_key}-{state[:16]}", now


def files_read(workspace: Workspace, team: Iterable[Declaration]) -> Digests:
    """What these agents' models have read, as it was then."""
    wanted = {(own.name, own.key) for own in team}
    paths = (p for p in workspace.manifests.glob("*/*.json") if (p.parent.name, p.stem) in wanted)
    return {
        str(_located(name, folder)): known
        for folder, files in map(_load, paths)
        for name, known in files.items()
    }


def export_manifests(workspace: Workspace) -> dict[str, Manifest]:
    store = workspace.manifests
    return {str(path.relative_to(store)): _load(path) for path in store.glob("*/*.json")}


def import_manifests(workspace: Workspace, manifests: Mapping[str, Manifest]) -> None:
    """Take in the manifests of another workspace, along with the calls that were made there."""
    ours = export_manifests(workspace)
    for name, (folder, files) in manifests.items():
        folder, known = ours.get(name, (folder, {}))
        if files.keys() - known:
            _save(workspace.manifests / name, (folder, files | known))


def _relative(path: str, folder: str) -> str:
    """A nearby path is relative, so that a manifest follows a project that is moved or copied."""
    nearby = folder and os.path.commonpath([path, folder]) != os.sep
    return os.path.relpath(path, folder) if nearby else path


def _located(name: str, folder: str) -> Path:
    return Path(os.path.normpath(Path(folder, name)))


def _load(path: Path) -> Manifest:
    try:
        folder, files = json.loads(path.read_bytes())
        return folder, dict(files)
    except (TypeError, ValueError):  # a damaged one vouches for nothing: no file has this digest
        return "", {path.name: "damaged"}


def _save(path: Path, manifest: Manifest) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(path, json.dumps(manifest).encode())
