"""Functional Mock-up Units, simulated by FMPy from their start time to their stop time."""

from __future__ import annotations

import os
import re

from .failures import FailedCall
from .ports import INPUT, OUTPUT, START, PortAdapter, library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Table = dict[str, Any]

STOP_TIME = "stop_time"  # an input of every FMU that has no variable of this name


class FmuAdapter(PortAdapter):
    def open(self) -> None:
        fmpy = self._fmpy = library("fmpy", "fmu")
        file = self.model["file"]
        # Many tools export FMUs that run well, and break some rule of the standard.
        self._description = fmpy.read_model_description(file, validate=False)
        if fmpy.platform not in (built := fmpy.supported_platforms(file)):
            advice = "Try `fmpy compile`." if "c-code" in built else "Export it again."
            has = ", ".join(built) or "nothing"
            raise FailedCall(f"it is built for {has}, not for {fmpy.platform}. {advice}")
        os.mkdir(self.scratch, 0o700)
        fmpy.extract(file, self.scratch)
        # Before FMI 3, an array is a variable for each element: x[1], x[2] and so on.
        self._variables: dict[str, list[Any]] = {}
        for one in sorted(self._description.modelVariables, key=lambda one: _split(one.name)[1]):
            if one.causality != "independent" and one.type not in ("Binary", "Clock"):
                self._variables.setdefault(_split(one.name)[0], []).append(one)
        experiment = self._description.defaultExperiment
        self._start = float(getattr(experiment, "startTime", None) or 0)
        self._stop = float(getattr(experiment, "stopTime", None) or self._start + 1)

    def describe(self) -> list[tuple[Any, ...]]:
        found = [_described(name, elements) for name, elements in self._variables.items()]
        if STOP_TIME not in self._variables:
            found.append((STOP_TIME, INPUT, True, "s", 1, f"{self._stop:g}"))
        return found

    def evaluate(self, values: dict[str, list[Any]]) -> Table:
        stop, starts = self._stop, {}
        for name, given in values.items():
            if name not in self._variables:
                (stop,) = given
            elif (elements := self._variables[name])[0].shape:
                starts[name] = [_typed(elements[0], value) for value in given]
            else:
                starts.update((one.name, _typed(one, it)) for one, it in zip(elements, given))
        # Each call has an instance of its own: not every FMU can be reset.
        instance = self._fmpy.instantiate_fmu(self.scratch, self._description)
        try:
            rows = self._fmpy.simulate_fmu(
                self.scratch,
                model_description=self._description,
                fmu_instance=instance,
                stop_time=stop,
                start_values=starts,
                output=[one.name for name in self.wanted for one in self._variables[name]],
            )
        finally:
            instance.freeInstance()
        self._check_end(rows["time"], stop)
        return {name: [rows[one.name][-1] for one in self._variables[name]] for name in self.wanted}

    def _check_end(self, times: Any, stop: float) -> None:
        stepping = self._description.coSimulation
        slack = 1e-6 * (stop - self._start)
        if stepping and not stepping.canHandleVariableCommunicationStepSize and len(times) > 1:
            slack = times[1] - times[0] - slack  # it takes only whole steps
        if times[-1] < stop - slack:
            raise FailedCall(f"it ended at {times[-1]:g} s, before its stop time of {stop:g} s")


def _split(name: str) -> tuple[str, list[int]]:
    """An array's name and an element's indices."""
    found = re.fullmatch(r"(.+)\[([\d, ]+)\]", name)
    return (found[1], list(map(int, found[2].split(",")))) if found else (name, [])


def _described(name: str, elements: list[Any]) -> tuple[Any, ...]:
    from math import prod

    one, kind = elements[0], OUTPUT
    if one.variability != "constant" and one.start is not None:
        # FMI 1 has parameters only as a variability.
        given = {one.causality, one.variability} & {"input", "parameter"}
        kind = INPUT if given else OUTPUT if one.causality == "structuralParameter" else START
    size = len(elements) * prod(one.shape or ())
    start = one.start if kind == INPUT and size == 1 else ""
    return name, kind, True, _unit(one), size, start


def _unit(variable: Any) -> str:
    """Its unit as pint spells it, from Modelica's W/(m2.K) or m.s-1."""
    declared = variable.declaredType
    unit = variable.unit or getattr(declared, "unit", None) or "1"
    relative = variable.relativeQuantity or getattr(declared, "relativeQuantity", None)
    if relative in (True, "true") and unit in ("K", "degC", "degF"):  # so it takes no offset
        return "delta_degF" if unit == "degF" else "delta_degC"
    unit = re.sub(r"(?<=[A-Za-z])([-+]?\d+)", r"^\1", unit).replace(".", "*")
    return "" if unit in ("1", "-") else re.sub(r"\brev\b", "turn", unit.replace("Ohm", "ohm"))


def _typed(variable: Any, value: Any) -> Any:
    """A value for this variable. FMPy would silently cut 2.5 down to 2 for an integer."""
    if value is None:
        return variable.start
    if variable.type == "Enumeration" and isinstance(value, str):
        items = {item.name: item.value for item in variable.declaredType.items}
        if value not in items:
            raise FailedCall(f"{variable.name!r} is one of {', '.join(items)}, not {value!r}")
        return items[value]
    if re.match("U?Int|Enum|Bool", variable.type) and isinstance(value, float) and value % 1:
        raise FailedCall(f"{variable.name!r} takes whole numbers, not {value:g}")
    return value
