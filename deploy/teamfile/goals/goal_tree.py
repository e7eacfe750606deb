"""The `[goals]` and `[roles]` tables of a team file."""

from collections.abc import Callable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from msgspec import Meta, Struct

from lteam.deploy.teamfile.mistakes import Mistake
from lteam.deploy.teamfile.parsing import Names, listed
from lteam.protocol.errors import suggest
from lteam.protocol.goals.classes import (
    ATTEMPTS,
    CONTEXT,
    RETURNED,
    GoalClass,
    Role,
    goal_domains,
    lineages,
    misfit,
)
from lteam.protocol.goals.history import STAGES
from lteam.protocol.goals.precedence import precedence_of
from lteam.protocol.problem.parameters import Domain, Values

Score = Annotated[float, Meta(ge=0, le=1)]

MAX_GOAL_DEPTH = 100  # levels of a goal tree
RESERVED = (*CONTEXT, "event", *STAGES)


class GoalTable(Struct, forbid_unknown_fields=True):
    all: tuple[str, ...] | None = None
    any: tuple[str, ...] | None = None
    parameters: dict[str, Any] = {}  # each as under `[parameters]`
    instances: Annotated[tuple[Values, ...], Meta(min_length=1)] = ()
    raises: Names = ()
    triggered_by: Names = ()
    cancelled_by: Names = ()
    after: Names = ()
    attempts: Annotated[int, Meta(ge=1)] | None = None
    outputs: Names = ()


class GoalRoleTable(Struct, forbid_unknown_fields=True):
    achieves: Names | dict[str, Score]
    requires: Names = ()


def read_goals(
    goal_tables: Mapping[str, GoalTable],
    role_tables: Mapping[str, GoalRoleTable],
    requirements: Mapping[str, Domain],
    read_domain: Callable[[str, Any], Domain],
    attempts: int = ATTEMPTS,
) -> tuple[dict[str, GoalClass], dict[str, Role], list[Mistake]]:
    """The team spec's goals and roles. `read_domain(place, table)` reads one parameter."""
    goals = {
        name: GoalClass(
            all=table.all or (),
            any=table.any or (),
            parameters={
                key: read_domain(f"goals.{name}.parameters.{key}", raw)
                for key, raw in table.parameters.items()
            },
            instances=table.instances,
            raises=listed(table.raises),
            triggered_by=listed(table.triggered_by),
            cancelled_by=listed(table.cancelled_by),
            after=listed(table.after),
            attempts=table.attempts or attempts,
            outputs=listed(table.outputs),
        )
        for name, table in goal_tables.items()
    }
    roles = {
        name: Role(
            table.achieves
            if isinstance(table.achieves, dict)
            else dict.fromkeys(listed(table.achieves), 1.0),
            listed(table.requires),
        )
        for name, table in role_tables.items()
    }
    mistakes = [*_name_mistakes(goal_tables, goals, roles)]
    # The later checks walk the tree, so each needs the ones before it to have passed.
    mistakes = mistakes or [*_tree_mistakes(goals)]
    mistakes = mistakes or [*_value_mistakes(goals, requirements), *_order_mistakes(goals)]
    return goals, roles, mistakes


def _name_mistakes(
    tables: Mapping[str, GoalTable], goals: Mapping[str, GoalClass], roles: Mapping[str, Role]
) -> Iterator[Mistake]:
    events = {event for goal in goals.values() for event in goal.raises}
    for name, goal in goals.items():
        place, table = f"goals.{name}", tables[name]
        if table.all is not None and table.any is not None:
            yield place, "has both `all` and `any`. Put one of them in a goal of its own."
        elif () in (table.all, table.any):
            yield place, "lists no goals. Name some, or leave `all` and `any` out."
        if goal.children and goal.raises:
            yield f"{place}.raises", "only a goal that an agent works on can raise events."
        if goal.children and goal.outputs:
            yield f"{place}.outputs", "only a goal that an agent works on has outputs."
        for output in goal.outputs:
            if output in (*RESERVED, *RETURNED):
                yield f"{place}.outputs", f"the name {output!r} is taken. Choose another."
        for key in ("all", "any", "after"):
            for other in getattr(goal, key):
                if other not in goals:
                    yield f"{place}.{key}", f"there is no goal {other!r}.{suggest(other, goals)}"
        for key in ("triggered_by", "cancelled_by"):
            for event in getattr(goal, key):
                if event not in events:
                    yield f"{place}.{key}", f"no goal raises {event!r}.{suggest(event, events)}"
    for name, role in roles.items():
        place = f"roles.{name}.achieves"
        for other in role.achieves:
            if other not in goals:
                yield place, f"there is no goal {other!r}.{suggest(other, goals)}"
            elif goals[other].children:
                yield place, f"{other!r} is achieved through the goals that it lists. Name those."


def _tree_mistakes(goals: Mapping[str, GoalClass]) -> Iterator[Mistake]:
    parents: dict[str, str] = {}
    for name, goal in goals.items():
        for child in goal.children:
            if child in parents:
                yield f"goals.{name}", f"lists {child!r}, which {parents[child]!r} already lists."
                return
            parents[child] = name
    for name in goals:
        path = [name]
        while path[-1] in parents:
            path.append(parents[path[-1]])
            if path[-1] == name:
                yield f"goals.{name}", f"is a part of itself: {' > '.join(reversed(path))}."
                return
            if len(path) > MAX_GOAL_DEPTH and len(set(path)) == len(path):
                yield f"goals.{name}", f"lies deeper than the limit of {MAX_GOAL_DEPTH} levels."
                return
            if len(path) > MAX_GOAL_DEPTH:
                break  # it hangs from a loop, which is reported from inside
    roots = [name for name in goals if name not in parents]
    if len(roots) > 1:
        names = ", ".join(map(repr, roots))
        yield "goals", f"no goal lists {names}. List all but the root under `all` or `any`."
    elif roots and (goals[roots[0]].triggered_by or goals[roots[0]].cancelled_by):
        yield f"goals.{roots[0]}", "is the root, which no event can trigger or cancel."
    elif roots and len(goals[roots[0]].instances) > 1:
        yield f"goals.{roots[0]}", "is the root, so it has one instance. List it in a new root."


def _value_mistakes(
    goals: Mapping[str, GoalClass], requirements: Mapping[str, Domain]
) -> Iterator[Mistake]:
    domains, paths = goal_domains(goals, requirements), lineages(goals)
    reads = precedence_of(goals).reads
    for name, goal in goals.items():
        place = f"goals.{name}"
        inherited = domains[paths[name][-2]] if len(paths[name]) > 1 else requirements
        for key in goal.parameters:
            if key in RESERVED:
                yield f"{place}.parameters.{key}", "this name is taken. Choose another."
        needed = [
            key
            for key, domain in goal.parameters.items()
            if key not in (*inherited, *reads[name])
            and domain.default is None
            and not goal.triggered_by
        ]
        for values in goal.instances or ({},):
            for key in needed:
                if key not in values:
                    yield place, (
                        f"nothing gives {key!r} a value. "
                        "Give it one in each of `instances`, a `default`, or use `triggered_by`."
                    )  # fmt: skip
            for key, value in values.items():
                if key not in domains[name]:
                    near = suggest(key, domains[name])
                    yield f"{place}.instances", f"{name!r} has no parameter {key!r}.{near}"
                elif key in goal.parameters and key in reads[name]:
                    yield f"{place}.instances", f"{key!r} is an output of a goal before it."
                elif refusal := misfit(value, domains[name][key]):
                    yield f"{place}.instances", f"{key!r} {refusal}"


def _order_mistakes(goals: Mapping[str, GoalClass]) -> Iterator[Mistake]:
    """Goals that would wait for each other for ever."""
    precedence = precedence_of(goals)
    needs: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for name, path in precedence.paths.items():
        awaited = [other for _, other in precedence.before_end[name]]
        needs["start", name] = [("start", parent) for parent in path[-2:-1]]
        needs["start", name] += [("end", other) for _, other in precedence.before_start[name]]
        needs["end", name] = [("start", name)]
        needs["end", name] += [("end", other) for other in (*goals[name].children, *awaited)]
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        names = list(dict.fromkeys(name for _, name in error.args[1]))
        name = next(name for name in names if goals[name].after)
        yield f"goals.{name}.after", (
            f"it would wait for ever, in a loop through {', '.join(map(repr, names))}. "
            "A goal also waits for whatever can still trigger those that it comes after."
        )  # fmt: skip
