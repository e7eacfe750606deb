"""The only process that imports a model. A script that needs nothing but the standard library."""

from __future__ import annotations

import math
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any


def load(file: str, name: str) -> Any:
    module = ModuleType(Path(file).stem)
    module.__file__ = file
    sys.path.insert(0, str(Path(file).parent))
    try:
        loader = SourceFileLoader(module.__name__, file)
        exec(loader.source_to_code(loader.get_data(file), file), module.__dict__)
    finally:
        del sys.path[0]
    return getattr(module, name)


def judge(spec: dict[str, Any]) -> Any:
    model = load(spec["model"]["file"], spec["model"]["name"])
    inputs, catalogs, outputs, readings = (
        spec["inputs"],
        spec["catalogs"],
        spec["outputs"],
        spec["readings"],
    )

    def call(point: Any) -> Any:
        arguments = dict(zip(inputs, point))
        for name, rows in catalogs.items():
            arguments[name] = rows[arguments[name]].copy()
        results = {"cost": spec["cost"], **arguments, **model(**arguments)}
        found = (
            float(results["cost"]),
            tuple([float(results[name]) for name in outputs]),
            tuple([float(results[name]) for name in readings]),
        )
        if not math.isfinite(found[0] + sum(found[1]) + sum(found[2])):
            raise ValueError("a result is not finite")
        return found

    return call
