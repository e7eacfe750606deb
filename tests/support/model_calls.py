"""Calls of one agent's model, in real workers."""

from lteam.agents.models.pool import ModelPool
from lteam.agents.runs.lists_and_cases import Runs


def called(spec, folder, *inputs):
    """A call for each dict of inputs, in which lists are whole."""
    spec = Runs(spec).model_spec
    points = [tuple(given[name] for name in spec.declaration.inputs) for given in inputs]
    with ModelPool(spec, folder / "output.log") as pool:
        pool.ready()
        finished = dict(filter(None, pool.run(points)))
    return [finished[index] for index in range(len(points))]
