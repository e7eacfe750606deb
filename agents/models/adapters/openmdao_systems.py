"""OpenMDAO's components and groups, each run as the model of a problem of its own."""

from __future__ import annotations

import re
import sys

from .failures import FailedCall
from .modules import load
from .ports import INPUT, OUTPUT, PortAdapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Table = dict[str, Any]

# Where pint would read OpenMDAO's name of a unit as another unit, or not at all.
_UNITS = {"lbm": "lb", "NM": "nmi", "unitless": "", "rev": "turn", "ton": "short_ton"}


def is_system(found: Any) -> bool:
    """Whether it is a component or a group, or the class of one."""
    module = sys.modules.get("openmdao.core.system")
    kind = found if isinstance(found, type) else type(found)
    return module is not None and issubclass(kind, module.System)


class ComponentAdapter(PortAdapter):
    def open(self) -> None:
        import openmdao.api as om

        system = load(self.model)
        system = system() if isinstance(system, type) else system
        problem = self._problem = om.Problem(reports=False)
        problem.model.add_subsystem("model", system, promotes=["*"])
        problem.setup()
        if _is_unsolved(system, om):
            system.nonlinear_solver = om.NewtonSolver(solve_subsystems=False, maxiter=50)
            system.linear_solver = om.DirectSolver()
        _insist_on_convergence(system, om)
        problem.set_solver_print(0)
        problem.final_setup()
        self._variables = _variables(problem.model)
        self._outputs = problem.model.get_nonlinear_vectors()[1]
        self._guesses = self._outputs.asarray(copy=True)

    def describe(self) -> list[tuple[Any, ...]]:
        import numpy as np

        found = []
        for name, (kind, unit) in self._variables.items():
            value = np.ravel(self._problem.get_val(name, units=unit))
            shown = value[0] if kind == INPUT and value.size == 1 else ""
            unit = re.sub(r"\w+", lambda word: _UNITS.get(word[0], word[0]), unit or "")
            found.append((name, kind, True, unit.replace("**", "^"), value.size, str(shown)))
        return found

    def evaluate(self, values: dict[str, list[Any]]) -> Table:
        import numpy as np

        problem = self._problem
        self._outputs.set_val(self._guesses)  # or a solver would start from the last call's end
        for name, given in values.items():
            unit = self._variables[name][1]
            old = problem.get_val(name, units=unit)
            new = [own if one is None else one for one, own in zip(given, np.ravel(old))]
            problem.set_val(name, np.reshape(new, np.shape(old)) if np.ndim(old) else new[0], unit)
        problem.run_model()
        return {name: problem.get_val(name, self._variables[name][1]) for name in self.wanted}

    def close(self) -> None:
        self._problem.cleanup()


def _variables(model: Any) -> dict[str, tuple[str, str | None]]:
    """The kind and unit of each, by its promoted name. An input is what nothing computes."""
    found: dict[str, tuple[str, str | None]] = {}
    for side in ("output", "input"):
        for meta in model.get_io_metadata(side, ["units", "tags"]).values():
            name, unit = meta["prom_name"], None if meta["discrete"] else meta["units"]
            if side == "input" and model.get_source(name).startswith("_auto_ivc."):
                found.setdefault(name, (INPUT, unit))
            elif side == "output" and not name.startswith("_auto_ivc."):
                found[name] = INPUT if "openmdao:indep_var" in meta["tags"] else OUTPUT, unit
    if not found:
        raise FailedCall("it has no inputs or outputs.")
    return found


def _is_unsolved(system: Any, om: Any) -> bool:
    """Such a component leaves its equations to the solver of a group around it."""
    return (
        isinstance(system, om.ImplicitComponent)
        and system.nonlinear_solver is None
        and type(system).solve_nonlinear is om.ImplicitComponent.solve_nonlinear
    )


def _insist_on_convergence(system: Any, om: Any) -> None:
    """By default a solver only warns. One within another may be meant to stop early."""
    solver = system.nonlinear_solver
    if solver is not None and "err_on_non_converge" in solver.options:
        solver.options["err_on_non_converge"] = True
    else:
        for inner in system.system_iter(recurse=False):
            _insist_on_convergence(inner, om)
