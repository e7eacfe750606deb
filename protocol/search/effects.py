"""The local model that a part posts when the team has discrete choices: a table of effects."""

from msgspec import Struct

from lteam.protocol.problem.declarations import Point
from lteam.protocol.search.quadratic import Scoring


class Scope(Struct, frozen=True, array_like=True):
    """What a part must know of the team in order to model its own results."""

    chosen: tuple[str, ...]  # the inputs that the team sets, from their domains
    received: tuple[str, ...]  # those that other parts produce
    scoring: Scoring
    steps: tuple[int, ...]  # by how many each of its limits may give way


class Tabulate(Struct, frozen=True, tag="tabulate"):
    """Post the effect of each change of one input from this point."""

    point: Point
    scope: Scope
    memo: bytes = b""  # from the part's last table, so that the part need keep no state
    probe: bool = False  # first call the model with each chosen input changed by itself


class Predict(Struct, frozen=True, tag="predict"):
    """Estimate the responses at whole points, by the surrogate of this table. It takes no call."""

    table: Tabulate
    points: list[Point]


class Predicted(Struct, frozen=True, tag="predicted"):
    """For each point, the responses as in `Effects`, but on their own scales."""

    means: list[list[float]]
    deviations: list[list[float]]


class Rule(Struct, frozen=True, array_like=True):
    """Which values of two inputs go together. Each value is known by the number of its class."""

    names: tuple[str, str]
    classes: tuple[list[int], list[int]]
    allowed: list[list[bool]]


class Effects(Struct, frozen=True, tag="effects"):
    """The responses are the score, the outputs, each limit's margin, and the call's success.

    The tables have a line for each option of each input in the scope, and a column for each of the
    `varying` responses. Their scale is `compress(response - origin, warp)`, where the origin is
    the value at the point for the score and the outputs, and zero for the margins.
    """

    grids: list[list[float]]  # the options of each input; empty for one with listed choices
    levels: list[float]  # of all responses at the point
    varying: list[int]
    warps: list[float]
    mixing: list[float]  # how far the effects of several changes are from adding up
    sizes: list[float]  # what each column of the tables is relative to
    means: bytes  # in half precision
    deviations: bytes  # one byte each, on a logarithmic scale
    rules: list[Rule]
    memo: bytes
