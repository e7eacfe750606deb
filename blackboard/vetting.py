"""Checks on what agents say, since a remote one's file and code are not the owner's."""

import math
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from lteam.protocol.charter import Charter, Seat
from lteam.protocol.declarations import Call, Declaration
from lteam.protocol.errors import suggest
from lteam.protocol.parameters import Values
from lteam.protocol.wiring import Wiring


def objection_to_guest(charter: Charter, own: Declaration) -> str:
    """Why an agent that brings its own file cannot join this team, if it cannot."""
    seat = charter.remote.get(own.name)
    if seat is None and own.name in charter.agents:
        return "the team file does not say `remote = true` for it."
    seat = seat or Seat("")
    if not charter.goals and own.part != seat.part:
        return f"the team file gives it the part {seat.part!r}, not {own.part!r}."
    if seat.inputs is not None and (extra := [n for n in own.inputs if n not in seat.inputs]):
        return f"the team file does not let it read {', '.join(map(repr, extra))}."
    for name, domain in own.domains.items():
        ours = charter.parameters.get(name)
        if ours and replace(domain, supply=ours.supply, default=ours.default) != ours:
            return f"its file gives {name!r} another range, other choices or another unit."
    return ""


def mistakes(charter: Charter, team: Sequence[Declaration], requirements: Values) -> Iterator[str]:
    """Why this team cannot work on these requirements."""
    for name in sorted(requirements.keys() ^ charter.requirements.keys()):
        yield f"the problem and the team do not agree on the requirement {name!r}."
    units = {n: domain.unit for n, domain in (charter.requirements | charter.parameters).items()}
    for own in team:
        for name, unit in own.units.items():
            if (ours := units.get(name) or unit) != unit:
                yield f"{own.name!r} takes {name!r} in {unit}, but the team has it in {ours}."
            units[name] = ours
    if charter.goals:
        return
    try:
        wiring = Wiring(charter, team)
    except ValueError as error:
        yield str(error)
        return
    known = wiring.domains.keys() | wiring.producer.keys() | charter.requirements.keys()
    for own in team:
        first = wiring.parts[own.part]
        if (own.inputs, own.outputs, own.limits) != (first.inputs, first.outputs, first.limits):
            yield f"{own.name!r} and {first.name!r} differ in their inputs, outputs or limits."
        for name in own.inputs:
            if name not in known:
                yield f"{own.name!r} reads {name!r}, which nobody gives.{suggest(name, known)}"
        for name in own.outputs:
            if wiring.producer[name] != own.part or name in charter.requirements:
                yield f"{own.name!r} produces {name!r}, which is already given."
    objective = charter.maximize or charter.minimize
    if objective and objective not in wiring.producer:
        yield f"no agent produces the objective {objective!r}."


def well_formed(own: Declaration, calls: Iterable[Call]) -> bool:
    shape = len(own.outputs), len(own.readings)
    for call in calls:
        if len(call.point) != len(own.inputs) or call.failures < 0:
            return False
        if call.cost is not None and (
            (len(call.outputs), len(call.readings)) != shape
            or not all(map(math.isfinite, (call.cost, *call.outputs, *call.readings)))
        ):
            return False
    return True
