"""Python models, imported from their files."""

from __future__ import annotations

import os
import sys
from importlib import machinery, util

from .failures import FailedCall, suggest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Table = dict[str, Any]


_imported: Table = {}  # modules by file, so that an agent's roles share their state


def load(model: Table) -> Any:
    """What a model's `name` stands for in its `file`."""
    found = _import(model["file"], model["siblings"])
    for name in model["name"].split("."):
        if not hasattr(found, name):
            raise FailedCall(f"it has no function {name!r}.{suggest(name, dir(found))}")
        found = getattr(found, name)
    return found


def forget(model: Table) -> None:
    _imported.pop(model["file"], None)


class FreshLoader(machinery.SourceFileLoader):
    """Python trusts a .pyc whose source has the same size and second, even after an edit."""

    loads_models = True

    def get_code(self, fullname: str) -> Any:
        return self.source_to_code(self.get_data(self.path), self.path)


class Siblings:
    """Finds the files beside a model.

    Only those that the model imports come before the libraries. So another agent's `platform.py`
    does not break numpy.
    """

    def __init__(self, folder: str, names: Sequence[str]) -> None:
        self.folder, self.names = folder, names

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name.partition(".")[0] not in self.names:
            return None
        spec = machinery.PathFinder.find_spec(name, path or [self.folder])
        if spec and spec.origin and isinstance(spec.loader, machinery.SourceFileLoader):
            spec.loader = FreshLoader(name, spec.origin)
        return spec


def _import(file: str, siblings: Sequence[str]) -> Any:
    if file in _imported:
        return _imported[file]
    folder, name = os.path.split(os.path.splitext(file)[0])
    if name not in siblings and ("." in name or name in sys.modules or util.find_spec(name)):
        name = f"model_{len(_imported)}"
    sys.path.append(folder)
    sys.meta_path.insert(0, Siblings(folder, siblings))
    spec: Any = util.spec_from_file_location(name, file, loader=FreshLoader(name, file))
    module = _imported[file] = sys.modules[name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
