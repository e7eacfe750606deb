"""The variables of a descent, and the axes along which they move."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.continuous.layout import Layout
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.soft_limits import Relaxations, allows
from lteam.agents.surrogates.scales import Axis, Extent, Sensitivity
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value, Values

Sizes = tuple[float, ...]  # a value for each discrete variable


class Space:
    """The free variables are numeric choices and the assumptions of loops; outputs follow."""

    def __init__(
        self, lockstep: Lockstep, values: Mapping[str, Value], still: Collection[str] = ()
    ) -> None:
        """Choices that are not numbers are held at `values`, and so are those in `still`."""
        self.lockstep, self.search, self.tables = lockstep, lockstep.search, lockstep.tables
        wiring = self.search.wiring
        self.extents = {
            name: Extent(domain)
            for name, domain in wiring.domains.items()
            if name in wiring.readers and domain.numeric and not domain.catalog
        }
        self.held: Values = {}
        self.free: list[str] = []
        for name in wiring.variables:
            extent = self.extents.get(name)
            if extent is None or name in still:
                self.held[name] = values[name]
            elif extent.low == extent.high and name not in wiring.feedback:
                self.held[name] = extent.domain.nearest(extent.low)
            else:
                self.free.append(name)
        self.passed = [
            name for name in wiring.readers if name in wiring.producer and name not in self.free
        ]
        self.names = self.free + self.passed
        self.index = {name: n for n, name in enumerate(self.names)}
        self.discrete = [n for n, name in enumerate(self.free) if self.extents[name].discrete]
        self.smooth = len(self.discrete) < len(self.free)  # some variable is continuous
        self.large = len(self.free) > settings.MANY_VARIABLES
        self.layout = Layout(wiring, self.tables, self.index, len(self.free))

    def draw(self, zoom: float = 1.0) -> Values:
        """A random start, shrunk toward zero by `zoom`."""
        return self.held | {
            name: self.extents[name].at_share(self.search.rng.random(), zoom) for name in self.free
        }

    def sizes(self, values: Mapping[str, Value]) -> Sizes:
        return tuple(float(values[self.free[n]]) for n in self.discrete)

    def allows(self, design: Design, relaxations: Relaxations) -> bool:
        return allows(self.search.wiring, design, relaxations)

    def produced(self, name: str) -> Array:
        """Every value that an output has had."""
        table = self.tables[self.search.wiring.producer[name]]
        return table.responses[:, 1 + table.outputs.index(name)]

    def axes(self, design: Design, sensitivities: Sequence[Sensitivity]) -> list[Axis]:
        """The axis of each variable at a design, given the free ones' sensitivities if known."""
        axes = []
        for n, name in enumerate(self.free):
            extent, value = self.extents[name], float(design.values[name])
            # Until a model tells more, a value is taken to be of its natural size.
            guess = abs(value) if value and value != extent.low else math.inf
            known = sensitivities[n] if sensitivities else Sensitivity(guess, False)
            axes.append(extent.axis_at(value, known))
        return axes + [self._output_axis(n, float(design.values[n])) for n in self.passed]

    def fails_at_zero(self, name: str) -> bool:
        """Whether a model has had this input at zero, and has failed each time."""
        readers = (self.tables[part] for part in self.search.wiring.readers[name])
        return any(it.singular[it.own.inputs.index(name)] for it in readers)

    def _output_axis(self, name: str, value: float) -> Axis:
        """An output may leave its range, or have none, so its axis follows what was produced."""
        extent, seen = self.extents.get(name), self.produced(name)
        if seen.min() > 0 and (extent is None or extent.low >= 0):
            unit = extent.axis.bend if extent and extent.axis.log else settings.WIDEST_UNIT
            return Axis(unit, log=True)
        usual = extent.high - extent.low if extent else 2 * float(np.median(np.abs(seen)))
        return Axis(max(usual, abs(value)) or 1.0)
