"""The problems of benchmarks/front.py, and the hypervolume by which a front is judged."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from black_box import BlackBox

HERE = Path(__file__).resolve().parent
BEST, PEERS_FILE = HERE / "fronts" / "best.json", HERE / "fronts" / "peers.json"
REFERENCE = 1.1  # in both objectives, where the best front runs from 0 to 1
POINTS, TARGET = 10, 0.99


@dataclass
class Problem:
    """The team's cost, against one result of one agent."""

    name: str
    folder: str
    agent: str
    result: str
    sense: str
    requirements: dict = field(default_factory=dict)  # loosened, so that the front is wide

    @property
    def sign(self):
        return 1 if self.sense == "minimize" else -1

    def team(self):
        team = BlackBox(HERE / self.folder)
        team.requirements |= self.requirements
        return team

    @cached_property
    def best(self):
        """Its points as (cost, sign * result), like all here."""
        return np.array(json.loads(BEST.read_text())[self.name])

    def volume(self, points, most):
        """The largest hypervolume of at most so many of these points."""
        low, high = self.best.min(axis=0), self.best.max(axis=0)
        room = (REFERENCE - (undominated(points) - low) / (high - low)).clip(0)
        widths, heights = room.T
        strips = np.triu(widths * (heights - heights[:, None]))
        volumes = widths * heights  # of the best sets that end in each point
        for _ in range(most - 1 if len(room) else 0):
            volumes = np.triu(volumes[:, None] + strips).max(axis=0)
        return float(volumes.max(initial=0))

    def share(self, points, most):
        return self.volume(points, most) / self.volume(self.best, most)


def undominated(points):
    front = []
    for point in sorted(map(tuple, points)):
        if not front or point[1] < front[-1][1]:
            front.append(point)
    return np.array(front).reshape(-1, 2)


PROBLEMS = {
    one.name: one
    for one in (
        Problem("speed_reducer", "teams/speed_reducer", "shaft1", "stress", "maximize"),
        Problem("batch_plant", "teams/batch_plant", "schedule", "horizon", "maximize"),
        Problem("buck", "jobs/buck", "rating", "efficiency", "maximize", {"min_efficiency": 0.95}),
        Problem("welded_beam", "fronts/welded_beam", "bar", "deflection", "minimize"),
        Problem("press", "held_out/press", "timing", "cycle", "minimize", {"max_cycle": 30}),
    )
}
