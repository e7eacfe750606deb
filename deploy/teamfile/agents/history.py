"""An agent's `history`: a table of earlier calls, such as `lteam calls` writes."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lteam.agents.earlier_calls import decisive_inputs
from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.tables.records import read_records
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call
from lteam.protocol.problem.parameters import Domain

REMARKS = ("seconds", "error")  # the further columns of `lteam calls`


def read_history(path: Path, spec: AgentSpec, requirements: Mapping[str, Domain]) -> CallBatch:
    """A row that lacks an input is passed over, and one that lacks a result is a failed call."""
    own = spec.declaration
    inputs, decisive = own.inputs, decisive_inputs(spec)
    limited = tuple(n for n in own.readings if n not in (*own.inputs, *own.outputs, "cost"))
    known = {**requirements, **own.domains}
    # Any number may have been tried, whatever the ranges and the sizes are today.
    domains = {
        name: known[name]
        if name in inputs and name in known and not known[name].numeric
        else Domain(unit=own.units.get(name, ""))
        for name in (*inputs, *own.outputs, *limited, "cost")
    }
    needed = [*decisive, *own.outputs, *limited, *["cost"] * (spec.cost is None)]
    lists = [*(name for name in inputs if name not in known), *own.outputs, *limited]
    records = read_records(
        path, domains, needed, kind="input or result", lenient=domains, others=REMARKS, lists=lists
    )
    rows = [record.values for record in records]
    elements: dict[str, list[str]] = {}
    for flat in dict.fromkeys(name for values in rows for name in values if name not in domains):
        elements.setdefault(flat.rpartition("[")[0], []).append(flat)

    def columns(names: Iterable[str]) -> tuple[str, ...]:
        """A name that turns out to be a list has one for each element."""
        return tuple(flat for name in names for flat in elements.get(name, [name]))

    # A requirement that only a limit names tells which order the calls were made for.
    inputs = columns(n for n in inputs if n in decisive or all(n in values for values in rows))
    outputs, readings = columns(own.outputs), columns(limited)
    calls = []
    for values in rows:
        if all(name in values for name in inputs):
            call = Call(tuple(values[name] for name in inputs))
            cost = values.get("cost", spec.cost)
            if cost is not None and all(name in values for name in (*outputs, *readings)):
                numbers = (
                    tuple(float(values[name]) for name in names) for names in (outputs, readings)
                )
                call = Call(call.point, float(cost), *numbers)  # type: ignore[arg-type]
            calls.append(call)
    return CallBatch.of(inputs, outputs, readings, calls)
