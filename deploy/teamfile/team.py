"""Team files, loaded. Every mistake that can be found is reported at once."""

import ast
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.agents.local_agent import LocalAgent
from lteam.deploy.teamfile.cross_checks import design_mistakes, goal_mistakes, name_mistakes
from lteam.deploy.teamfile.declared_names import DeclaredNames
from lteam.deploy.teamfile.goals.goal_tree import read_goals
from lteam.deploy.teamfile.goals.policies import Known, read_policies
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.models.reader import ModelReader, kinds_of
from lteam.deploy.teamfile.parsing import conform, listed, parse
from lteam.deploy.teamfile.paths import is_file, no_file, read_text
from lteam.deploy.teamfile.problem.cases import varying
from lteam.deploy.teamfile.problem.catalogs import Catalog
from lteam.deploy.teamfile.problem.rules import check_rules, with_rules
from lteam.deploy.teamfile.schema import DomainTable, TeamFile
from lteam.deploy.teamfile.values.domains import narrow, read_domain
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.files import digest
from lteam.protocol.goals.classes import EXPENSES
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.team_spec import RemoteAgent, TeamSpec

BUILT_IN = Path(__file__).parent.parent / "teams"
FILE_NAME = "team.toml"
MAX_TEAM_FILE_BYTES = 8 << 20


class Team(Struct, frozen=True):
    team_spec: TeamSpec
    agents: dict[str, AgentSpec]  # the local ones, in the file's order
    path: Path
    files: dict[Path, str]  # all that it was read from, each with its digest at the time
    catalogs: dict[str, Catalog] = {}  # those that were read, whole, by parameter

    @property
    def digests(self) -> dict[str, str]:
        """`files`, as messages carry them."""
        return {str(path): known for path, known in self.files.items()}


def built_in_teams() -> list[str]:
    return sorted(path.parent.name for path in BUILT_IN.glob(f"*/{FILE_NAME}"))


def find_team(source: str | Path) -> Path:
    """A team file, the folder that holds one, or the name of a built-in team."""
    path, names = Path(source), built_in_teams()
    if is_file(path / FILE_NAME):
        return path / FILE_NAME
    if is_file(path):
        return path
    if str(source) in names:
        return BUILT_IN / source / FILE_NAME
    if path.suffix or len(path.parts) != 1:
        raise LteamError(no_file(path if path.suffix else path / FILE_NAME))
    hint = suggest(str(source), names) or f" Those are: {', '.join(names)}."
    raise LteamError(
        f"{str(source)!r} is neither a team file, its folder, nor a built-in team.{hint}"
    )


def load_team(source: str | Path, only: str | None = None) -> Team:
    """With `only`, load just that agent, and expect the rest of its team to be elsewhere."""
    shown = find_team(source)
    path = shown.resolve()
    mistakes = Mistakes(shown, read_text(shown, MAX_TEAM_FILE_BYTES))
    file: TeamFile = conform(parse(mistakes), TeamFile, "", mistakes)
    if only is not None and only not in file.agents:
        hint = suggest(only, file.agents) or f" It has: {', '.join(file.agents) or 'none'}."
        mistakes.add("", f"there is no agent {only!r}.{hint}")
        mistakes.raise_any()
    local = [only] if only else [name for name, table in file.agents.items() if not table.remote]
    if only and (table := file.agents[only]).remote and not kinds_of(table):
        mistakes.add(f"agents.{only}", "is remote. Start it from the file that has its model.")

    declared = DeclaredNames(file, path.parent, mistakes)
    trees: dict[Path, ast.Module | str] = {}
    readers = {name: ModelReader(name, declared, trees) for name in local}
    members = [LocalAgent(name, declared, reader) for name, reader in readers.items()]
    team_spec = _team_spec(file, declared, path)
    mistakes.extend(name_mistakes(team_spec))
    if file.goals or file.roles or any(member.table.plays for member in members):
        team_spec = _with_goals(team_spec, members, declared, alone=only is not None)
    else:
        for name in filter(lambda name: file.requirements[name].text, file.requirements):
            mistakes.add(f"requirements.{name}", "is `text`, which only a goal team takes.")
        complete = only is None and len(members) == len(file.agents)
        declared.varying = varying(declared.varying, _one_case_at_a_time(members, declared))
        mistakes.extend(design_mistakes(team_spec, members, declared, complete))
        team_spec = with_rules(_on_plain_names(team_spec, declared), declared)
    agents = {member.name: member.finished() for member in members}
    if file.policies and not mistakes.under("policies", "goals", "roles"):
        policies, found = read_policies(file.policies, team_spec, _parts(file, members, agents))
        mistakes.extend(found)
        team_spec = replace(team_spec, policies=policies)
    if team_spec.rules and not only and not mistakes.under("parameters", "cases"):
        check_rules(team_spec, declared)
    mistakes.raise_any()

    code = [source for member in members for source in member.sources.files]
    files = {one.resolve(): digest(one) for one in (path, *code, *declared.table_files)}
    return Team(team_spec, agents, path, files, declared.catalogs)


def _team_spec(file: TeamFile, declared: DeclaredNames, path: Path) -> TeamSpec:
    ranges: dict[str, dict[str, Domain]] = {title: {} for title in file.ranges}
    for title, table in file.ranges.items():
        for name, values in table.items():
            place = f"ranges.{title}.{name}"
            if name not in declared.requirements:
                near = suggest(name, declared.requirements)
                declared.mistakes.add(place, f"there is no such requirement.{near}")
            elif not declared.mistakes.under(f"requirements.{name}"):
                ranges[title][name] = narrow(
                    place, values, declared.requirements[name], declared.mistakes
                )
    by_path = path.parent.name if path.name == FILE_NAME else path.stem
    return TeamSpec(
        name=unicodedata.normalize("NFC", file.name or by_path.lstrip(". ") or "team"),
        agents=tuple(file.agents),
        remote={
            name: RemoteAgent(table.part or name, listed(table.inputs or ()), listed(table.outputs))
            for name, table in file.agents.items()
            if table.remote
        },
        requirements=declared.requirements,
        ranges=ranges,
        parameters=declared.parameters,
        maximize=file.maximize,
        minimize=file.minimize,
    )


def _one_case_at_a_time(
    members: list[LocalAgent], declared: DeclaredNames
) -> dict[str, tuple[Collection[str], Collection[str]]]:
    """The inputs and outputs of each agent without `all_cases`, be it loaded here or not."""
    inputs = {member.name: member.spec.declaration.inputs for member in members}
    tables = {name: table for name, table in declared.file.agents.items() if not table.all_cases}
    absent = [name for name, table in tables.items() if name not in inputs and table.outputs]
    if declared.cases and absent:
        aside = DeclaredNames(
            declared.file, declared.folder, Mistakes("")
        )  # their mistakes are their own
        for name in absent:
            inputs[name] = listed(tables[name].inputs or ())
            if not tables[name].remote:
                other = LocalAgent(name, aside, ModelReader(name, aside, {}))
                inputs[name] = other.spec.declaration.inputs
    return {name: (inputs.get(name, ()), listed(table.outputs)) for name, table in tables.items()}


def _on_plain_names(team_spec: TeamSpec, declared: DeclaredNames) -> TeamSpec:
    plain = (declared.plain_domains(name).items() for name in team_spec.parameters)
    return replace(
        team_spec,
        parameters={name: domain for domains in plain for name, domain in domains},
        cases=tuple(declared.cases),
        case_values=declared.case_values,
    )


def _with_goals(
    team_spec: TeamSpec, members: list[LocalAgent], declared: DeclaredNames, alone: bool
) -> TeamSpec:
    file, mistakes = declared.file, declared.mistakes

    def domain(place: str, raw: Any) -> Domain:
        return read_domain(place, conform(raw, DomainTable, place, mistakes), mistakes)

    for key in ("parameters", "maximize", "cases", "rules"):
        if getattr(file, key):
            mistakes.add(key, "belongs to a design team, but this one has goals.")
    if file.minimize not in ("", "failures", *EXPENSES):
        mistakes.add("minimize", 'in a goal team it is "failures", "seconds" or "cost".')
    if not file.goals:
        if not alone and not mistakes.under("goals"):
            mistakes.add("", "it has roles to play, so it needs [goals].")
        return team_spec
    goals, roles, found = read_goals(
        file.goals, file.roles, team_spec.requirements, domain, file.attempts
    )
    mistakes.extend(found)
    spent = file.minimize if file.minimize in EXPENSES else ""
    team_spec = replace(team_spec, goals=goals, roles=roles, minimize=spent)
    if not mistakes.under("goals", "roles"):
        mistakes.extend(goal_mistakes(team_spec, members))
    return team_spec


def _parts(
    file: TeamFile, members: list[LocalAgent], agents: dict[str, AgentSpec]
) -> dict[str, Known | None]:
    """The inputs of each part, where they are known."""
    if file.goals:
        return {}
    parts: dict[str, Known | None] = {
        table.part or name: None for name, table in file.agents.items()
    }
    for member in filter(lambda member: member.understood, members):
        own = agents[member.name].declaration
        parts[own.part] = {name: own.domains.get(name) for name in own.inputs}
    return parts
