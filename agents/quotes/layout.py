"""Where each part's responses stand in the tables of the whole team."""

from collections.abc import Mapping

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.quotes.quoter import Quoter
from lteam.protocol.problem.wiring import Wiring


class Layout:
    """Variables are numbered by `index`, the `free` ones first. One number more stands for none."""

    def __init__(
        self, wiring: Wiring, quoters: Mapping[str, Quoter], index: Mapping[str, int], free: int
    ) -> None:
        none, width = len(index), max(len(quoter.names) for quoter in quoters.values())
        stage_of = {part: n for n, parts in enumerate(wiring.stages) for part in parts}
        self.responses: dict[str, Array] = {}  # of each part
        reads: list[list[int]] = []
        links: list[int] = []
        equal: list[bool] = []
        stages: list[int] = []
        for part, quoter in quoters.items():
            self.responses[part] = len(links) + np.arange(quoter.width)
            inputs = [index[name] for name in quoter.names]
            reads += [inputs + [none] * (width - len(inputs))] * quoter.width
            links += [none, *(index[name] for name in quoter.outputs)]
            links += [none] * (quoter.width - quoter.first_limit)
            equal += [True] * quoter.first_limit
            equal += [limit.sense == "equal" for limit in quoter.own.limits] + [False]
            stages += [stage_of[part]] * quoter.width
        self.reads = np.array(reads, dtype=int)  # the variables that each response depends on
        self.links = np.array(links)  # the variable that each must equal

        # A response is a score, an output that is passed on, or else a row to be met.
        self.scores = np.array([rows[0] for rows in self.responses.values()])
        passed = (self.links >= free) & (self.links < none)
        self.passed = np.flatnonzero(passed)[np.argsort(self.links[passed])]
        self.rows = np.setdiff1d(np.flatnonzero(~passed), self.scores)
        self.equal = np.array(equal)[self.rows]
        stage = np.array(stages)
        self.stages = [np.flatnonzero(passed & (stage == n)) for n in np.unique(stage[passed])]
