"""Where each part's responses stand in the tables of the whole team."""

from collections.abc import Mapping

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.surrogates.quadratics.call_table import CallTable
from lteam.protocol.problem.wiring import Wiring


class Layout:
    """Variables are numbered by `index`, the `free` ones first. One number more stands for none."""

    def __init__(
        self, wiring: Wiring, tables: Mapping[str, CallTable], index: Mapping[str, int], free: int
    ) -> None:
        # The inputs of each part that vary, by their places in its points.
        self.inputs = {
            part: tuple(n for n, name in enumerate(own.inputs) if name in index)
            for part, own in wiring.parts.items()
        }
        none, width = len(index), max(map(len, self.inputs.values()))
        stage_of = {part: n for n, parts in enumerate(wiring.stages) for part in parts}
        self.responses: dict[str, Array] = {}  # of each part
        reads: list[list[int]] = []
        links: list[int] = []
        equal: list[bool] = []
        stages: list[int] = []
        for part, table in tables.items():
            self.responses[part] = len(links) + np.arange(table.width)
            inputs = [index[table.own.inputs[n]] for n in self.inputs[part]]
            reads += [inputs + [none] * (width - len(inputs))] * table.width
            links += [none, *(index[name] for name in table.outputs)]
            links += [none] * (table.width - table.first_limit)
            equal += [True] * table.first_limit
            equal += [limit.sense == "equal" for limit in table.own.limits] + [False]
            stages += [stage_of[part]] * table.width
        self.reads = np.array(reads, dtype=int)  # the variables that each response depends on
        self.links = np.array(links)  # the variable that each must equal

        # A response is a score, an output that is passed on, or else a constraint to be met.
        self.scores = np.array([places[0] for places in self.responses.values()])
        passed = (self.links >= free) & (self.links < none)
        self.passed = np.flatnonzero(passed)[np.argsort(self.links[passed])]
        self.constraints = np.setdiff1d(np.flatnonzero(~passed), self.scores)
        self.equal = np.array(equal)[self.constraints]
        stage = np.array(stages)
        self.stages = [np.flatnonzero(passed & (stage == n)) for n in np.unique(stage[passed])]
