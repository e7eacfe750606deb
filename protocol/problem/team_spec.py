"""The part of a team file that concerns the whole team."""

from msgspec import Struct

from lteam.protocol.goals.classes import GoalClass, Role
from lteam.protocol.goals.policies import Policy
from lteam.protocol.problem.parameters import Domain, Values
from lteam.protocol.problem.rules import Columns, DesignRule


class RemoteAgent(Struct, frozen=True, omit_defaults=True):
    """All that a remote agent may read and produce."""

    part: str
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class TeamSpec(Struct, frozen=True, omit_defaults=True):
    name: str
    agents: tuple[str, ...] = ()  # who is waited for, in the file's order
    remote: dict[str, RemoteAgent] = {}  # those of them that bring their own file
    requirements: dict[str, Domain] = {}
    ranges: dict[str, dict[str, Domain]] = {}  # named, narrower ranges of the requirements
    parameters: dict[str, Domain] = {}  # but for catalogues that only agents know
    maximize: str = ""  # an output that is the objective in place of the cost
    minimize: str = ""
    goals: dict[str, GoalClass] = {}  # empty in a design team
    roles: dict[str, Role] = {}
    policies: tuple[Policy, ...] = ()
    cases: tuple[str, ...] = ()
    case_values: Values = {}  # each under its name and case, as `load[winter]`
    rules: tuple[DesignRule, ...] = ()
    costs: dict[str, str] = {}  # for each choice of a row that has a price, its column
    columns: Columns = {}

    @property
    def objective(self) -> str:
        """The output that is maximized or minimized; empty where the objective is the cost."""
        return self.maximize or self.minimize

    @property
    def sign(self) -> float:
        """Turns the objective into a score, which is always minimized, and back."""
        return -1.0 if self.maximize else 1.0
