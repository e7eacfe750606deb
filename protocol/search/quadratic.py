"""Local models, as the mediator asks for them and as an agent posts them."""

from msgspec import Struct

from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.parameters import Values


class Scoring(Struct, frozen=True, array_like=True):
    """What the team takes from one part's results."""

    objective: str  # the output that it adds to the score; empty for its cost
    sign: float  # 0 if it adds nothing
    outputs: tuple[str, ...]  # those that some part reads


class Fit(Struct, frozen=True, array_like=True):
    """Where a local model is wanted: around a successful call, along some of its inputs."""

    centre: Point
    inputs: tuple[int, ...]  # by their places in a point; the others are held
    rates: tuple[float, ...]  # of each input's axis, at the centre
    bends: tuple[float, ...]
    goals: tuple[float, ...]  # a value that the scale of each response must reach


class FitModels(Struct, frozen=True, tag="fit_models"):
    """Fit local models to the calls made so far. It takes no call."""

    scoring: Scoring
    fits: list[Fit]
    given: Values | None = None  # if the earlier calls under these are to count, as in `Recall`


class Quadratics(Struct, frozen=True, array_like=True):
    """Responses that depend on the same inputs. Bytes hold little-endian floats, by response."""

    responses: tuple[int, ...]
    inputs: tuple[int, ...]  # by their places in `Fit.inputs`
    plain: tuple[bool, ...]  # whether the response takes inputs as they are, not in logarithms
    numbers: bytes  # double precision: warp, roughness, the curvature's size, and the slopes
    curvatures: bytes  # single precision: the lower triangle over its size, unless that is 0
    spreads: bytes  # single precision: each distinct lower triangle
    spread_of: tuple[int, ...]  # which of those each response has


class LocalModel(Struct, frozen=True, array_like=True):
    """A response that is in no group is constant."""

    groups: list[Quadratics]
    boundary: tuple[float, ...] = ()  # if calls have failed: a plane's level, then its slopes


class FittedModels(Struct, frozen=True, tag="fitted_models"):
    models: list[LocalModel | None]  # None where the algebra broke down
