"""The tasks of the revise role, and what parts answer to them."""

from typing import Literal

from msgspec import Struct

from lteam.protocol.problem.declarations import Point

# How a part may lead: by choosing again for itself, by a small step in the values that it shares,
# or by a large step in all that it chooses.
Method = Literal["own", "nudge", "leap"]
EXHAUSTED = "it no longer gained"  # why a search ends when no limit cuts it short


class Price(Struct, frozen=True, array_like=True):
    """Near `level`, a rise of 1% in a value costs the other parts 1% of `slope`."""

    level: float
    slope: float


class Terms(Struct, frozen=True, array_like=True):
    """What a part needs in order to weigh its choices as the whole team would."""

    private: tuple[str, ...]  # the inputs that it alone chooses
    shared: tuple[str, ...]  # those that it chooses with others
    received: tuple[str, ...]  # those that others produce
    scale: float  # the size of the whole objective
    penalty: float  # the share of `scale` that one unit of strain counts for
    relax: bool  # whether soft limits may give way
    prices: dict[str, Price]  # of the values that it shares or produces
    objective: str = ""  # the output that is the objective, if that is not the cost
    sign: float = 1.0  # -1 if that output is maximized


class Offer(Struct, frozen=True, array_like=True, gc=False):
    """What a part expects of a point."""

    point: Point
    score: float
    outputs: tuple[float, ...]
    strain: float  # 0 if it meets every limit unrelaxed, and more the further it is from that


class Lead(Struct, frozen=True, tag="lead"):
    """Propose changes to this point: so many by each method."""

    point: Point
    wanted: list[tuple[Method, int]]
    terms: Terms


class Follow(Struct, frozen=True, tag="follow"):
    """Answer each point with the private choices that best suit its shared values."""

    points: list[Point]
    heed: list[float | None]  # for each, how much prices count; None keeps its choices as they are
    terms: Terms
    tries: int = 0  # the most calls for each point. With none, the offers are only estimates


class Offers(Struct, frozen=True, tag="offers"):
    offers: list[Offer | None]  # in the order asked for; None where the part has nothing to offer
