"""An agent's `history`: a table of earlier calls, such as `lteam calls` writes."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from lteam.agents.earlier_calls import decisive_inputs
from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.records import read_records
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call
from lteam.protocol.problem.parameters import Domain

REMARKS = ("seconds", "error")  # the further columns of `lteam calls`


def read_history(path: Path, spec: AgentSpec, requirements: Mapping[str, Domain]) -> CallBatch:
    """A row that lacks an input is passed over, and one that lacks a result is a failed call."""
    own = spec.declaration
    inputs = decisive_inputs(spec)
    limited = tuple(n for n in own.readings if n not in (*own.inputs, *own.outputs, "cost"))
    known = {**requirements, **own.domains}
    # Any number may have been tried, whatever the ranges and the sizes are today.
    domains = {
        name: known[name]
        if name in inputs and name in known and not known[name].numeric
        else Domain(unit=own.units.get(name, ""))
        for name in (*inputs, *own.outputs, *limited, "cost")
    }
    needed = [name for name in domains if name != "cost" or spec.cost is None]
    others = (*REMARKS, *own.inputs)
    calls = []
    for record in read_records(
        path, domains, needed, kind="input or result", lenient=domains, others=others
    ):
        values = record.values
        if all(name in values for name in inputs):
            call = Call(tuple(values[name] for name in inputs))
            if all(name in values for name in needed):
                outputs, readings = (
                    tuple(float(values[name]) for name in names) for names in (own.outputs, limited)
                )
                cost = float(values.get("cost", spec.cost or 0.0))
                call = replace(call, cost=cost, outputs=outputs, readings=readings)
            calls.append(call)
    return CallBatch.of(inputs, own.outputs, limited, calls)
