"""The digests by which a workspace tells whether an agent has been edited, and in what."""

import ast
import hashlib
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.models.code_digest import logic_digest
from lteam.deploy.teamfile.models.reader import ModelReader
from lteam.protocol.files import digest
from lteam.protocol.problem.parameters import Values


class Digests:
    """Each is the same in any folder, and however many replicas run.

    Workspaces hold them, so what goes into one must not change for an agent that is unchanged.
    """

    def __init__(
        self, reader: ModelReader, spec: AgentSpec, catalogs: Mapping[str, Mapping[str, Values]]
    ) -> None:
        self._reader, self._spec, self._sources = reader, spec, reader.sources
        self._files = {path: digest(path) for path in self._sources.files}
        self._described = _table(reader), _declared(spec), catalogs, spec.to_model, spec.to_team
        order = [list(reader.declared.cases)] * reader.table.all_cases
        self._decisive = reader.settings, spec.cost, spec.to_model, spec.to_team, *order

    def fingerprint(self) -> str:
        """Covers its table, its parameters and catalogues, and its files."""
        return self._hash(self._described, self._files)

    def logic(self) -> str:
        """Like the fingerprint, but with only the code that its functions can reach."""
        models = [self._spec.model, *self._spec.plays.values()]
        return logic_digest(self._described, self._sources, models)

    def key(self) -> str:
        """Covers what decides a call's results, as far as the team file tells."""
        return self._hash(self._decisive, self._files)

    def syntax_key(self) -> str:
        """Like the key, but without the comments and layout of the modules that it imports.

        It is empty for other kinds of model: a script's or a template's comments may matter.
        """
        if not self._reader.table.model:
            return ""
        files, data = dict(self._files), set(map(Path, self._reader.support.values()))
        for path in files.keys() - data:
            if path.suffix == ".py" and not isinstance(tree := self._sources.tree(path), str):
                with suppress(RecursionError):  # an expression of thousands of terms
                    files[path] = _syntax_digest(tree)
        return self._hash(self._decisive, files)

    def _hash(self, facts: object, files: Mapping[Path, str]) -> str:
        whole = hashlib.sha256(repr(msgspec.to_builtins(facts)).encode())
        for path in self._sources.files:
            whole.update(bytes.fromhex(files[path]))
        return whole.hexdigest()[:16]


def _table(reader: ModelReader) -> dict[str, Any]:
    """The agent's table, without the keys that change no result."""
    plain = replace(reader.table, replicas=1, remote=False, expense=None, history="", max_outage=0)
    table = _used(plain, "plays")
    table["limits"] = {name: _used(limit, "scale") for name, limit in plain.limits.items()}
    table["patterns"] = {
        name: one if isinstance(one, str) else _used(one, "file")
        for name, one in plain.patterns.items()
    }
    return table


def _declared(spec: AgentSpec) -> object:
    """The agent's declaration, without what old workspaces lack."""
    own = spec.declaration
    domains = {name: replace(domain, written="") for name, domain in own.domains.items()}
    inputs = tuple(name for name in own.inputs if name == "history" or not own.plays)
    return replace(own, domains=domains, limit_units={}, inputs=inputs)


def _used(table: msgspec.Struct, last: str) -> dict[str, Any]:
    """The keys after `last` are newer than some workspaces, so they count only where used."""
    always = table.__struct_fields__[: table.__struct_fields__.index(last) + 1]
    return {key: one for key, one in msgspec.to_builtins(table).items() if key in always or one}


@lru_cache(maxsize=64)  # agents often share a file
def _syntax_digest(tree: ast.Module) -> str:
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()
