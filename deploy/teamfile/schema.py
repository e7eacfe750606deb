"""The shape of a team file. Editors get the same types as a JSON Schema."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from lteam.agents.spec import DEFAULT_TIMEOUT, MAX_OUTAGE
from lteam.deploy.teamfile.goals.goal_tree import GoalRoleTable, GoalTable, Score
from lteam.deploy.teamfile.goals.policies import PolicyTable
from lteam.deploy.teamfile.parsing import Names
from lteam.protocol.goals.classes import ATTEMPTS
from lteam.protocol.problem.declarations import DesignRole
from lteam.protocol.problem.names import MAX_COUNT
from lteam.protocol.problem.parameters import Supply, Value

Bound = float | str | Annotated[tuple[float, ...], Meta(min_length=1)] | None
Positive = Annotated[float, Meta(gt=0)]
Choices = Annotated[tuple[Value, ...], Meta(min_length=1)]
CaseValue = Value | Choices


class DomainTable(Struct, forbid_unknown_fields=True):
    """The values of a name: a `range`, which may have a `step` or be `integer`, or `choices`."""

    range: tuple[float, float] | None = None
    step: Positive | None = None
    integer: bool = False
    choices: Choices | None = None
    unit: str = ""
    default: Value | None = None
    text: Annotated[bool, Meta(description="In a goal team: it is any text, such as a path")] = (
        False
    )


class ParameterTable(DomainTable):
    """A value that the team chooses, or an output that a reader may assume."""

    catalog: Annotated[str, Meta(description="A table with a row for each choice")] = ""
    sheet: Annotated[str, Meta(description="Which sheet of the catalogue's workbook")] = ""
    text: Annotated[tuple[str, ...], Meta(description="Catalogue columns to keep as text")] = ()  # type: ignore[assignment]
    supply: Annotated[Supply, Meta(description="How a producer meets an assumption")] = "equal"
    key: Annotated[Names, Meta(description="The catalogue's columns that name a row")] = ()
    tolerance: Annotated[Positive | None, Meta(description="How closely a loop must close")] = None
    count: (
        Annotated[int, Meta(ge=1, le=MAX_COUNT, description="It is a list of so many")] | None
    ) = None
    per_case: Annotated[bool, Meta(description="It is chosen anew for each case")] = False
    cost: Annotated[str, Meta(description="The catalogue's column that adds to the cost")] = ""
    optional: Annotated[bool, Meta(description="No row of the catalogue is a choice too")] = False
    default: Value | Choices | dict[str, Value | Choices] | None = None  # type: ignore[assignment]


class LimitTable(Struct, forbid_unknown_fields=True):
    """A bound is a number or a list, the name of an input or result, or an expression."""

    of: Annotated[str, Meta(description="An input or result; by default the limit's name")] = ""
    min: Bound = None
    max: Bound = None
    equal: Bound = None
    relax: Annotated[float | tuple[float, ...], Meta(description="Bounds to give way to")] = ()
    scale: Annotated[
        Positive, Meta(description="The size of a typical value, for a bound of 0")
    ] = 1
    tolerance: Annotated[Positive | None, Meta(description="How closely `equal` must hold")] = None
    cases: Annotated[Names, Meta(description="Those that it holds in; by default all")] = ()


class PatternTable(Struct, forbid_unknown_fields=True):
    """A result is the one group of the last match, in `file` or else in standard output."""

    regex: str
    file: str = ""
    all: Annotated[bool, Meta(description="The result is a list of all the matches")] = False


class RoleProgramTable(Struct, forbid_unknown_fields=True):
    """A program that plays a role."""

    command: Annotated[Names, Meta(description="A program and its arguments")]
    inputs: Annotated[Names | None, Meta(description="What it reads; by default all")] = None
    stdin: Annotated[str, Meta(description="A template for standard input")] = ""
    patterns: dict[str, str | PatternTable] = {}
    exit_codes: Annotated[tuple[int, ...], Meta(description="Those that mean success")] = ()


class AgentTable(Struct, forbid_unknown_fields=True):
    """An agent has a `model`, a `command`, roles that it `plays`, or is `remote`."""

    model: Annotated[str, Meta(description="A Python function, as file.py:function")] = ""
    python: Annotated[str, Meta(description="The interpreter or environment that runs it")] = ""
    command: Annotated[Names, Meta(description="A program and its arguments")] = ()
    template: Annotated[Names, Meta(description="Input files with {{name}} placeholders")] = ()
    stdin: Annotated[str, Meta(description="A template for standard input")] = ""
    patterns: dict[str, str | PatternTable] = {}
    remote: Annotated[bool, Meta(description="Wait for it to join from elsewhere")] = False
    inputs: Names | None = None
    outputs: Names = ()
    limits: dict[str, LimitTable] = {}
    units: Annotated[dict[str, str], Meta(description="What its model and limits work in")] = {}
    cost: Annotated[float | None, Meta(description="Its cost, if the model returns none")] = None
    roles: tuple[DesignRole, ...] | None = None
    default_roles: tuple[DesignRole, ...] | None = None
    part: Annotated[str, Meta(description="Agents with one part are alternatives")] = ""
    replicas: Annotated[int, Meta(ge=1, le=256)] = 1
    timeout: Annotated[Positive, Meta(description="Seconds for one call")] = DEFAULT_TIMEOUT
    capabilities: dict[str, Score] = {}
    plays: Annotated[
        dict[str, Names | RoleProgramTable],
        Meta(description="A function or a program for each role"),
    ] = {}
    fmu: Annotated[str, Meta(description="A Functional Mock-up Unit")] = ""
    workbook: Annotated[str, Meta(description="An Excel workbook with named cells")] = ""
    files: Annotated[Names, Meta(description="Files and folders that the model needs")] = ()
    exit_codes: Annotated[tuple[int, ...], Meta(description="Those that mean success")] = ()
    expense: Annotated[
        Positive | str | None, Meta(description='How long a call takes: seconds, or as "20 min"')
    ] = None
    history: Annotated[str, Meta(description="A table of its model's earlier calls")] = ""
    max_outage: Annotated[
        float, Meta(ge=0, description="Seconds to wait for a model that is out of service")
    ] = MAX_OUTAGE
    names: Annotated[
        dict[str, str],
        Meta(description="What an FMU, component or workbook calls the team's names"),
    ] = {}
    all_cases: Annotated[bool, Meta(description="It runs once, on lists over the cases")] = False


class TeamFile(Struct, forbid_unknown_fields=True):
    """A team of agents, for lteam."""

    name: str = ""
    maximize: Annotated[str, Meta(description="An output to be the objective")] = ""
    minimize: Annotated[
        str, Meta(description='An output or, in a goal team, "seconds" or "cost"')
    ] = ""
    requirements: dict[str, DomainTable] = {}
    ranges: dict[str, dict[str, Choices]] = {}
    parameters: dict[str, ParameterTable] = {}
    agents: dict[str, AgentTable] = {}
    goals: dict[str, GoalTable] = {}
    roles: dict[str, GoalRoleTable] = {}
    attempts: Annotated[int, Meta(ge=1)] = ATTEMPTS
    policies: tuple[PolicyTable, ...] = ()
    cases: Annotated[
        dict[str, dict[str, CaseValue]] | str,
        Meta(description="The values in each load case, or a table with a row for each"),
    ] = {}
    rules: Annotated[Names, Meta(description="Conditions that every design must meet")] = ()


def json_schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | msgspec.json.schema(TeamFile)
