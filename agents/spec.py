"""All that one agent's process needs from the team file."""

from msgspec import Struct
from msgspec.structs import replace

from lteam.agents.models.specs import Function, Model, RoleProgram
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Declaration, Lengths
from lteam.protocol.problem.names import spread
from lteam.protocol.problem.parameters import Values

DEFAULT_TIMEOUT = 600.0  # seconds for one call: simulators can be slow, but a hang must end
MAX_OUTAGE = 300.0  # seconds to wait for a model that is out of service

Conversion = tuple[float, float]  # the factor and the offset of an affine change of unit
Slot = str | tuple[str, ...]  # the team's name for an input or, with `all_cases`, one for each case


class Frame(Struct, frozen=True):
    """How an agent's plain names make up runs of its model. Its own are those before any list is
    spread over its elements, but with their cases, such as `head[winter]`.
    """

    model: Declaration  # by the names of the team file. It limits just what the model must report
    cases: dict[str, tuple[Slot, ...]]  # the inputs of each run. A lone run's case is ""
    limited: tuple[str, ...]  # all that the limits name
    pairs: tuple[tuple[str, str], ...] = ()  # those of them that are compared with each other
    counts: Lengths = {}  # of the lists that are declared
    expressions: tuple[str, ...] = ()
    catalogs: dict[str, str] = {}  # for each that the model reads, a plain name that has its rows
    to_model: dict[str, Conversion] = {}
    to_team: dict[str, Conversion] = {}

    @classmethod
    def plain(cls, own: Declaration) -> "Frame":
        pairs = tuple((it.of, it.bound) for it in own.limits if isinstance(it.bound, str))
        return cls(own, {"": own.inputs}, own.readings, pairs)


class AgentSpec(Struct, frozen=True):
    """Only `declaration` is ever sent to the board."""

    declaration: Declaration
    catalogs: dict[str, dict[str, Values]] = {}  # parameter -> row name -> row
    replicas: int = 1
    model: Model | None = None
    plays: dict[str, Function | RoleProgram] = {}  # for each role of a goal team
    code: dict[str, str] = {}  # the digest of each file of its model, when the team was loaded
    folder: str = ""  # the team file's, in which its functions run
    python: str = ""  # the interpreter of its functions; by default the agent's own
    timeout: float = DEFAULT_TIMEOUT
    cost: float | None = None  # of a call whose results have none
    to_model: dict[str, Conversion] = {}  # inputs, from the team's units to the model's
    to_team: dict[str, Conversion] = {}  # outputs, the other way
    integers: tuple[str, ...] = ()  # inputs that others produce, and that are whole numbers
    history: CallBatch | None = None  # its model's calls from before this workspace
    unread: tuple[str, ...] = ()  # inputs that only its limits name, so no result depends on them
    max_outage: float = MAX_OUTAGE
    unset: tuple[str, ...] = ()  # environment variables that its model must not inherit
    frame: Frame | None = None  # if it has lists, cases or expressions
    syntax_key: str = ""  # like its model's key, but blind to the comments and layout of Python

    def spread(self, lengths: Lengths) -> "AgentSpec":
        """With the elements of these lists in place of their names."""
        to_model, to_team = (
            {one: change for name, change in table.items() for one in spread([name], lengths)}
            for table in (self.to_model, self.to_team)
        )
        own = self.declaration.spread(lengths)
        return replace(self, declaration=own, to_model=to_model, to_team=to_team)
