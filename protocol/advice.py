"""What the manager has learned, as it posts it for one problem."""

from msgspec import Struct

from lteam.protocol.declarations import DesignRole
from lteam.protocol.parameters import Values
from lteam.protocol.policies import Policy


class Rating(Struct, frozen=True, array_like=True):
    """The paper's estimates for one part that plays one role in one situation."""

    part: str
    situation: str
    role: DesignRole
    utility: float
    probability: float
    cost: float
    potential: float
    visits: int


class Hints(Struct, frozen=True, omit_defaults=True):
    """What earlier problems suggest for revision. It only proposes: live models judge."""

    starts: tuple[Values, ...] = ()


class Advice(Struct, frozen=True, omit_defaults=True):
    ratings: tuple[Rating, ...] = ()
    hints: Hints = Hints()
    policies: tuple[Policy, ...] = ()
