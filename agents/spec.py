"""All that one agent's process needs from the team file."""

from msgspec import Struct

from lteam.agents.models.specs import Function, Model
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.parameters import Values

DEFAULT_TIMEOUT = 600.0  # seconds for one call: simulators can be slow, but a hang must end
MAX_OUTAGE = 300.0  # seconds to wait for a model that is out of service

Conversion = tuple[float, float]  # the factor and the offset of an affine change of unit


class AgentSpec(Struct, frozen=True):
    """Only `declaration` is ever sent to the board."""

    declaration: Declaration
    catalogs: dict[str, dict[str, Values]] = {}  # parameter -> row name -> row
    replicas: int = 1
    model: Model | None = None
    plays: dict[str, Function] = {}  # its function for each role of a goal team
    code: dict[str, str] = {}  # the digest of each file of its model, when the team was loaded
    folder: str = ""  # the team file's, in which its functions run
    python: str = ""  # the interpreter of its functions; by default the agent's own
    timeout: float = DEFAULT_TIMEOUT
    cost: float | None = None  # of a call whose results have none
    to_model: dict[str, Conversion] = {}  # inputs, from the team's units to the model's
    to_team: dict[str, Conversion] = {}  # outputs, the other way
    integers: tuple[str, ...] = ()  # inputs that others produce, and that are whole numbers
    history: str = ""  # the absolute path of a table of its model's earlier calls
    unread: tuple[str, ...] = ()  # inputs that only its limits name, so no result depends on them
    max_outage: float = MAX_OUTAGE
