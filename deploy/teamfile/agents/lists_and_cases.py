"""Expands an agent's lists and cases into plain names, such as `pipe[3]` and `head[winter]`."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace

from lteam.agents.spec import AgentSpec, Frame, Slot
from lteam.deploy.teamfile.declared_names import DeclaredNames
from lteam.deploy.teamfile.parsing import listed
from lteam.deploy.teamfile.schema import AgentTable
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.declarations import Declaration, Lengths
from lteam.protocol.problem.expressions import names_in
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.names import MAX_NAMES, indexed, spread

T = TypeVar("T")


def expand(spec: AgentSpec, model: Declaration, declared: DeclaredNames) -> AgentSpec:
    """The agent on plain names, with a `Frame` that maps those back to runs of its model.

    `model` is its declaration as the worker gets it, which limits just what must be reported.
    """
    own = spec.declaration
    table, place = declared.file.agents[own.name], f"agents.{own.name}"
    per_case = not table.all_cases and not declared.varying.isdisjoint(own.inputs)
    cases = list(declared.cases) if per_case else [""]
    _check_cases(table, place, own, per_case, declared)
    expressions = tuple(name for name in own.readings if name not in model.readings)
    names = (*own.inputs, *own.outputs, *model.readings)
    domains = {one: it for name in own.domains for one, it in declared.plain_domains(name).items()}
    if not (
        expressions or any(name in declared.counts or name in declared.varying for name in names)
    ):
        return replace(spec, declaration=replace(own, domains=domains))

    def slot(name: str, case: str) -> Slot:
        if table.all_cases and name in declared.varying:
            return tuple(declared.in_case(name, one) for one in declared.cases)
        return declared.in_case(name, case)

    # Each of its names in a case, with the name that the team file has for it.
    inputs = {one: name for name in own.inputs for one in declared.in_cases(name)}
    outputs = {indexed(name, case): name for name in own.outputs for case in cases}
    alike = set(spec.unread) - declared.varying  # an input that is only read back needs no case
    limits = [
        _in_case(limit, case, alike)
        for limit in own.limits
        for case in cases
        if not per_case or case in _cases_of(limit, table, cases)
    ]
    limited = Declaration("", limits=tuple(limits)).readings
    results = {indexed(name, case): name for name in own.readings for case in cases}
    # With `all_cases`, an input that is read back has the elements of all cases.
    results = {
        one: name for one, name in results.items() if per_case or name not in declared.varying
    }
    named = inputs | outputs | {one: results[one] for one in limited if one in results}
    counts = {one: declared.counts[name] for one, name in named.items() if name in declared.counts}
    pairs = tuple((it.of, it.bound) for it in limits if isinstance(it.bound, str))
    _check_sizes([*inputs, *outputs], limits, pairs, counts)

    expanded = replace(
        own,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        limits=tuple(limits),
        units={one: own.units[n] for one, n in (inputs | outputs).items() if n in own.units},
        domains=domains,
        runs=len(cases),
    ).spread(counts)
    frame = Frame(
        model,
        {case: tuple(slot(name, case) for name in own.inputs) for case in cases},
        limited,
        pairs,
        counts,
        expressions,
        {name: next(iter(declared.plain_domains(name))) for name in spec.catalogs},
        spec.to_model,
        spec.to_team,
    )
    # An earlier call serves for another value of such an input only if it is read back as it is.
    computed = {name for text in expressions for name in names_in(text)}
    computed |= {name for one, name in results.items() if one in limited and one not in inputs}
    echoed = (one for one, name in inputs.items() if name in spec.unread and one in limited)
    unread = spread((one for one in echoed if inputs[one] not in computed), counts)

    def by_element(table: Mapping[str, T]) -> dict[str, T]:
        plain = ((one, name) for one, name in (inputs | outputs).items() if name in table)
        return {element: table[name] for one, name in plain for element in spread([one], counts)}

    spec = replace(spec, to_model=by_element(spec.to_model), to_team=by_element(spec.to_team))
    catalogs = by_element(spec.catalogs)
    return replace(spec, declaration=expanded, catalogs=catalogs, unread=unread, frame=frame)


def _in_case(limit: Limit, case: str, alike: set[str]) -> Limit:
    bound = limit.bound
    if isinstance(bound, str) and bound not in alike:
        bound = indexed(bound, case)
    return replace(limit, name=indexed(limit.name, case), of=indexed(limit.of, case), bound=bound)


def _cases_of(limit: Limit, table: AgentTable, cases: list[str]) -> tuple[str, ...]:
    """The cases in which a limit holds. `name.min` and `name.max` come from the table `name`."""
    written = table.limits.get(limit.name) or table.limits[limit.name.rpartition(".")[0]]
    return listed(written.cases) or tuple(cases)


def _check_cases(
    table: AgentTable, place: str, own: Declaration, per_case: bool, declared: DeclaredNames
) -> None:
    mistakes = declared.mistakes
    if mistakes.under("cases"):
        return
    if table.all_cases and declared.varying.isdisjoint(own.inputs):
        mistakes.add(f"{place}.all_cases", "it reads nothing that differs from case to case.")
    for name in own.outputs:
        if name in declared.varying and not per_case and declared.cases:
            why = "it has `all_cases`" if table.all_cases else "it reads nothing that has cases"
            mistakes.add(f"{place}.outputs", f"{name!r} is `per_case`, but {why}, so it runs once.")
    for name, limit in table.limits.items():
        with mistakes.at(f"{place}.limits.{name}.cases"):
            for case in listed(limit.cases):
                if case not in declared.cases:
                    hint = suggest(case, declared.cases) or " Add it under [cases]."
                    raise LteamError(f"there is no case {case!r}.{hint}")
            if limit.cases and not per_case:
                why = "has `all_cases`" if table.all_cases else "reads nothing that has cases"
                raise LteamError(f"its agent {why}, so it runs once. Leave `cases` out.")


def _check_sizes(
    names: list[str], limits: list[Limit], pairs: tuple[tuple[str, str], ...], counts: Lengths
) -> None:
    for of, bound in pairs:
        if of in counts and counts.get(bound, counts[of]) != counts[of]:
            sizes = f"a list of {counts[of]:,} with a list of {counts[bound]:,}"
            raise LteamError(f"its limit on {of!r} compares {sizes}.")
    total = sum(counts.get(name, 1) for name in names)
    total += sum(max(counts.get(name, 1) for name in limit.names) for limit in limits)
    if total > MAX_NAMES:
        raise LteamError(
            f"with every element and case it has {total:,} inputs, outputs and limits, "
            f"over the limit of {MAX_NAMES:,}."
        )
