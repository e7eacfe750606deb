"""What the manager has learned, as it posts it for one problem."""

from msgspec import Struct

from lteam.protocol.goals.policies import Policy
from lteam.protocol.log.notes import Tally
from lteam.protocol.problem.declarations import DesignRole
from lteam.protocol.problem.parameters import Values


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

    starts: tuple[Values, ...] = ()  # the most promising first; they may no longer fit the team
    doubt: float = 1.0  # near 0 if much the same problem has been solved, 1 if nothing like it
    edition: int = 0  # of the team that `doubt` holds for
    leads: tuple[Tally, ...] = ()  # on requirements of this kind


class Advice(Struct, frozen=True, omit_defaults=True):
    ratings: tuple[Rating, ...] = ()
    hints: Hints = Hints()
    policies: tuple[Policy, ...] = ()
