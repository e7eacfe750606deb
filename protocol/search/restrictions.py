"""What a problem's rules and exclusions mean for one part."""

from msgspec import Struct

from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.rules import Columns, DesignRule


class Restriction(Struct, frozen=True, omit_defaults=True):
    """It speaks only of the part's own choices."""

    kept: dict[str, bytes] = {}  # a bit for each value of those that have lost some
    rules: tuple[DesignRule, ...] = ()  # those that name no other choice
    given: Values = {}  # the other names in them
    columns: Columns = {}  # the cells that they name, and that the part does not have
