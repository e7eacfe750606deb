"""The checks that concern several tables of a team file at once."""

import re
from collections.abc import Iterator, Sequence

from lteam.deploy.teamfile.agents.local_agent import LocalAgent
from lteam.deploy.teamfile.declared_names import DeclaredNames, has_no_values
from lteam.deploy.teamfile.mistakes import Mistake
from lteam.deploy.teamfile.models.reader import kinds_of
from lteam.deploy.teamfile.problem.rules import named_by_rules
from lteam.protocol.errors import suggest
from lteam.protocol.goals.classes import CONTEXT, goal_domains
from lteam.protocol.goals.precedence import precedence_of
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.wire.messages import MANAGER, MEDIATOR


def name_mistakes(team_spec: TeamSpec) -> Iterator[Mistake]:
    """Names that cannot serve: the team's becomes a folder's, and each agent's a file's."""
    if (
        re.search(r"^[.\s]|[/\\\x00-\x1f\x7f-\x9f]", team_spec.name)
        or len(team_spec.name.encode()) > 200
    ):
        yield "name", "names a folder, so it must be short, with no slash and no leading dot."
    if not team_spec.agents:
        yield "", "it has no agents. Add a table such as [agents.pump]."
    seen: dict[str, str] = {}
    for name in team_spec.agents:
        if not re.fullmatch(r"\w([\w .+-]{0,48}\w)?", name):
            yield (
                f"agents.{name}",
                "a name is up to 50 letters and digits, with - _ . between them.",
            )
        elif name.casefold() in (MANAGER, MEDIATOR):
            yield f"agents.{name}", "this name is taken by a process of lteam's. Choose another."
        elif (other := seen.setdefault(name.casefold(), name)) != name:
            yield f"agents.{name}", f"differs from {other!r} only in letter case."


def design_mistakes(
    team_spec: TeamSpec, members: Sequence[LocalAgent], declared: DeclaredNames, complete: bool
) -> Iterator[Mistake]:
    """Mistakes in the objective and the wiring. Unless `complete`, some agents are not known."""
    outputs_known = complete and not declared.mistakes.under(
        *(f"{member.place}.outputs" for member in members)
    )
    yield from _alternative_mistakes(members)
    if team_spec.maximize and team_spec.minimize:
        yield "maximize", "there is one objective: keep `maximize` or `minimize`."
    for key, name in (("maximize", team_spec.maximize), ("minimize", team_spec.minimize)):
        if name and outputs_known and name not in declared.producers:
            yield key, f"{name!r} is in no agent's `outputs`.{suggest(name, declared.producers)}"
        elif name in declared.varying:
            yield key, f"{name!r} has a value in each case. Have an `all_cases` agent make it one."
        elif name in declared.counts:
            yield key, f"{name!r} is a list. Have a model make one number of it."
    if outputs_known:
        yield from _reading_mistakes(members, declared)
    if all(member.understood for member in members):
        try:
            wiring = Wiring(team_spec, [member.spec.declaration for member in members])
        except ValueError as error:
            yield "agents", str(error)
        else:
            yield from _supply_mistakes(wiring)


def _alternative_mistakes(members: Sequence[LocalAgent]) -> Iterator[Mistake]:
    firsts: dict[str, LocalAgent] = {}
    for member in filter(lambda member: member.understood, members):
        own = member.spec.declaration
        first = firsts.setdefault(own.part, member)
        for key in ("inputs", "outputs", "limits"):
            if differing := set(getattr(own, key)) ^ set(getattr(first.spec.declaration, key)):
                names = sorted({repr(getattr(one, "name", one)) for one in differing})
                yield member.place, (
                    f"is an alternative to {first.name!r}, so it must have the same {key}. "
                    f"They differ in {', '.join(names)}."
                )  # fmt: skip


def _reading_mistakes(members: Sequence[LocalAgent], declared: DeclaredNames) -> Iterator[Mistake]:
    """Inputs that nothing provides, and parameters that nothing reads or chooses."""
    read = {name for member in members for name in member.spec.declaration.inputs}
    unread = declared.names - read
    choosers = [m.spec.declaration for m in members if "critique" not in m.spec.declaration.roles]
    ruled = named_by_rules(declared)
    chosen = {name for own in choosers for name in own.inputs} | (ruled - read)
    limited = {name for member in members for name in member.limited}
    hints = ""
    for member in members:
        for name in member.spec.declaration.inputs:
            if name not in declared.names and not declared.mistakes.under("cases"):
                hints += (
                    near := _near(name, declared, unread) or _near(name, declared, declared.names)
                )
                fix = " Add it to [requirements], [parameters] or an agent's `outputs`."
                yield member.place, f"reads {name!r}, which nothing provides.{near or fix}"
        for name in member.defaulted:  # its default must not stand in for a misspelt name
            if near := _near(name, declared, set(filter(declared.is_given, unread))):
                yield member.place, f"its model's argument {name!r} is never given.{near}"
    for name, table in declared.file.parameters.items():
        place = f"parameters.{name}"
        if name in declared.producers or repr(name) in hints:
            continue
        if has_no_values(table):
            if name not in declared.of_cases and name not in limited - read:
                yield (
                    place,
                    "no agent produces it, so it needs a `range`, `choices` or a `catalog`.",
                )
        elif table.supply != "equal":
            near = suggest(name, declared.producers)
            yield place, f"has a `supply`, but is in no agent's `outputs`.{near}"
        elif name not in read | ruled and all(member.understood for member in members):
            near = suggest(name, [name for member in members for name in member.defaulted])
            yield place, f"no agent reads it.{near}"
        elif name in read - chosen:
            yield place, "only critics read it, so nobody would choose it. Let one 'extend'."


def _supply_mistakes(wiring: Wiring) -> Iterator[Mistake]:
    """A loop that closed one way only would give a design whose parts disagree."""
    for name, part in wiring.producer.items():
        domain = wiring.domains.get(name)
        if domain and domain.supply != "equal" and part in _downstream(wiring, name):
            whole, sense = stem(name), "min" if domain.supply == "at_least" else "max"
            yield f"parameters.{whole}.supply", (
                f"{whole!r} is on a feedback loop, which closes as an equality. Remove `supply`, "
                f"or let its readers take a parameter, and write "
                f'limits.{whole} = {{ {sense} = "that parameter" }}.'
            )  # fmt: skip


def _downstream(wiring: Wiring, name: str) -> list[str]:
    """The parts that a value affects."""
    parts = list(wiring.readers.get(name, ()))
    for part in parts:
        readers = (one for out in wiring.parts[part].outputs for one in wiring.readers.get(out, ()))
        parts += set(readers).difference(parts)
    return parts


def _near(name: str, declared: DeclaredNames, known: set[str]) -> str:
    near = suggest(name, sorted(known))
    for output, producers in declared.producers.items():
        if near.endswith(f" {output!r}?"):
            return f"{near[:-1]} (written by {producers[0]!r})?"
    return near


def goal_mistakes(team_spec: TeamSpec, members: Sequence[LocalAgent]) -> Iterator[Mistake]:
    domains = goal_domains(team_spec.goals, team_spec.requirements)
    reads = precedence_of(team_spec.goals).reads
    givers = {one: name for name, goal in team_spec.goals.items() for one in goal.outputs}
    for member in members:
        if set(kinds_of(member.table)) - {"plays"}:
            yield member.place, "this team has [goals], so its agents have `plays`, not models."
        for name, signature in member.signatures.items():
            place = f"{member.place}.plays.{name}"
            if name not in team_spec.roles:
                yield place, f"there is no role {name!r}.{suggest(name, team_spec.roles)}"
                continue
            for goal in team_spec.roles[name].achieves:
                known = (*domains[goal], *reads[goal], *CONTEXT)
                for argument in signature.required:
                    if argument not in known:
                        near = suggest(argument, known)
                        if givers.get(argument, goal) != goal:
                            near = f" To read it, that goal must come `after` {givers[argument]!r}."
                        yield place, f"takes {argument!r}, which the goal {goal!r} lacks.{near}"
