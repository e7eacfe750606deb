"""Which adapter runs which kind of model."""

from __future__ import annotations

from .base import Adapter
from .fmus import FmuAdapter
from .functions import FunctionAdapter
from .openmdao_systems import ComponentAdapter
from .programs import ProgramAdapter, RoleProgramAdapter
from .workbooks import WorkbookAdapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# By the tags in `specs.py`.
ADAPTERS: dict[str, type[Adapter]] = {
    "function": FunctionAdapter,
    "program": ProgramAdapter,
    "role": RoleProgramAdapter,
    "fmu": FmuAdapter,
    "component": ComponentAdapter,
    "workbook": WorkbookAdapter,
}


def open_adapter(model: dict[str, Any], scratch: str) -> Adapter:
    adapter = ADAPTERS[model["type"]](model, scratch)
    adapter.open()
    return adapter
