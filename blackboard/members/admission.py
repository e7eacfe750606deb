"""Checks on what agents declare, since a remote one's file and code are not the owner's."""

import json
import math
import re
from collections.abc import Iterator, Sequence

from msgspec import to_builtins
from msgspec.structs import asdict, replace

from lteam.protocol.errors import agent_table, suggest
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.names import MAX_CASES, MAX_COUNT, MAX_NAMES, stem
from lteam.protocol.problem.parameters import Domain, Values
from lteam.protocol.problem.team_spec import RemoteAgent, TeamSpec
from lteam.protocol.problem.wiring import Wiring


def objection_to_declaration(own: Declaration) -> str:
    """What is wrong with a declaration by itself, if anything."""
    results = {*own.outputs, *own.readings}
    if any(name not in results or not 0 < n <= MAX_COUNT for name, n in own.lengths.items()):
        return "it gives a length that is out of range, or of no result of its own."
    if sum(own.lengths.values()) > 2 * MAX_NAMES or not 0 < own.runs <= MAX_CASES:
        return "its lists or its cases are over the limit."
    names = {*own.inputs, *own.outputs}
    size = len(own.inputs) + len(own.outputs) + len(own.limits)
    if max(size, len(own.domains), len(own.plays)) > MAX_NAMES:
        return f"it is over the limit of {MAX_NAMES:,} inputs, outputs and limits."
    if any(len(set(group)) < len(group) for group in (own.inputs, own.outputs, own.plays)):
        return "it declares a name twice."
    if not _finite(to_builtins(own)):
        return "it declares a number that is not finite."
    for name, domain in own.domains.items():
        if not _is_format(domain.written):
            return f"it declares a format for {name!r} that is not a number's."
        if name not in names or domain.low > domain.high or domain.step < 0:
            return f"it declares a range for {name!r} that is empty or not its own."
    return ""


def objection_to_file(team_spec: TeamSpec, offered: TeamSpec) -> str:
    """Why a local agent's team file is not this team's, if it is not."""
    free = ("name", "agents") if team_spec.goals else ("name",)  # a goal team takes newcomers
    ours, theirs = asdict(team_spec), asdict(offered)
    if differing := [key for key in ours if key not in free and ours[key] != theirs[key]]:
        return (
            f"its team file differs from the cluster's in {', '.join(differing)}. "
            "Give it the cluster's file or, to change the team, take the cluster down first."
        )
    return ""


def objection_to_guest(team_spec: TeamSpec, own: Declaration) -> str:
    """Why an agent that brings its own file cannot join this team, if it cannot."""
    allowed = team_spec.remote.get(own.name)
    if allowed is None and own.name in team_spec.agents:
        return "the team file does not say `remote = true` for it."
    allowed = allowed or RemoteAgent("")
    if not team_spec.goals and own.part != allowed.part:
        return f"the team file gives it the part {allowed.part!r}, not {own.part!r}."
    if unlisted := _unlisted(own, allowed):
        return unlisted
    for name, domain in own.domains.items():
        ours = team_spec.parameters.get(name)
        if ours and _values(domain) != _values(ours):
            return f"its file gives {name!r} another range, other choices or another unit."
    return ""


def _values(domain: Domain) -> Domain:
    """Without what only the host's file decides."""
    return replace(domain, catalog=False, supply="equal", default=None, tolerance=None, written="")


def team_mistakes(
    team_spec: TeamSpec, team: Sequence[Declaration], requirements: Values
) -> Iterator[str]:
    """Why this team cannot work on these requirements."""
    for name in sorted(requirements.keys() ^ team_spec.requirements.keys()):
        yield f"the problem and the team do not agree on the requirement {name!r}."
    units = {
        n: domain.unit for n, domain in (team_spec.requirements | team_spec.parameters).items()
    }
    for own in team:
        for name, unit in own.units.items():
            if (ours := units.get(name) or unit) != unit:
                yield f"{own.name!r} takes {name!r} in {unit}, but the team has it in {ours}."
            units[name] = ours
    if team_spec.goals:
        return
    yield from _disagreements_of_guests(team_spec, team)
    try:
        wiring = Wiring(team_spec, team)
    except ValueError as error:
        yield str(error)
        return
    known = wiring.domains.keys() | wiring.producer.keys() | team_spec.requirements.keys()
    known |= team_spec.case_values.keys()
    for own in team:
        first = wiring.parts[own.part]
        if (own.inputs, own.outputs, own.limits) != (first.inputs, first.outputs, first.limits):
            yield f"{own.name!r} and {first.name!r} differ in their inputs, outputs or limits."
        for name in own.inputs:
            if name not in known:
                yield f"{own.name!r} reads {name!r}, which nobody gives.{suggest(name, known)}"
        for name in own.outputs:
            if wiring.producer[name] != own.part or name in team_spec.requirements:
                yield f"{own.name!r} produces {name!r}, which is already given."
    objective = team_spec.objective
    if objective and objective not in wiring.producer:
        if any(stem(name) == objective for name in wiring.producer):
            yield f"the objective {objective!r} is a list. Have a model make one number of it."
        else:
            yield f"no agent produces the objective {objective!r}."


def _disagreements_of_guests(team_spec: TeamSpec, team: Sequence[Declaration]) -> Iterator[str]:
    """A guest's file must agree on each parameter that it shares."""
    produced = {name for own in team for name in own.outputs}
    ours = {*team_spec.parameters, *team_spec.case_values, *team_spec.requirements}
    ours.update(n for own in team if own.name not in team_spec.remote for n in own.inputs)
    shapes = {stem(name): name for name in sorted(ours)}
    for guest in (own for own in team if own.name in team_spec.remote):
        for name in (*guest.inputs, *guest.outputs):
            if name not in ours and (like := shapes.get(stem(name))):
                yield (
                    f"{guest.name!r} has {name!r}, where the team has names such as {like!r}. "
                    "Give both files the same `count`, `per_case` and cases."
                )
                break
        for name in (name for name in guest.inputs if name not in produced):
            if name in team_spec.parameters:
                if name not in guest.domains:
                    yield f"{guest.name!r} reads {name!r}, but its file has no such parameter."
            elif name not in team_spec.requirements:
                for other in (own for own in team if own.part != guest.part):
                    if name in other.domains and guest.domains.get(name) != other.domains[name]:
                        both = f"{guest.name!r} and {other.name!r}"
                        yield f"{both} do not agree on what {name!r} may be."


def _unlisted(own: Declaration, allowed: RemoteAgent) -> str:
    """The names that a guest has not been allowed, and the lines that would allow them."""
    wishes, lines = [], []
    for key, verb, names, listed in (
        ("inputs", "read", own.inputs, allowed.inputs),
        ("outputs", "produce", own.outputs, allowed.outputs),
    ):
        if extra := [*dict.fromkeys(stem(n) for n in names if {n, stem(n)}.isdisjoint(listed))]:
            wishes.append(f"{verb} {', '.join(map(repr, extra))}")
            lines.append(f"{key} = {json.dumps([*listed, *extra], ensure_ascii=False)}")
    if not lines:
        return ""
    advice = "To allow that, restart the cluster with these lines in the host's team file:"
    head = f"it may not {' or '.join(wishes)}. {advice}"
    return "\n".join([head, agent_table(own.name), "remote = true", *lines])


def _is_format(written: str) -> bool:
    """A width of four digits or more would only take memory."""
    try:
        return not re.search(r"\d{4}", written) and math.isfinite(float(format(1.5, written)))
    except ValueError:
        return False


def _finite(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)
