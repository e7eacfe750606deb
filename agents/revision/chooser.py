"""What leading and following have in common: weighing many choices without calling the model."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.axes import vary
from lteam.agents.call_history import CallHistory
from lteam.agents.revision.estimates import Estimate, Forecast
from lteam.agents.revision.samples import Rows, Samples
from lteam.agents.revision.strain import change, offer_of
from lteam.protocol.problem.declarations import Point
from lteam.protocol.search.revision import Offer, Price, Terms

WHOLE_GRID = 600  # up to this many private choices are all weighed; of more, a sample

_samples: WeakKeyDictionary[CallHistory, Samples] = (
    WeakKeyDictionary()
)  # a cache: they follow the calls


class Chooser:
    def __init__(self, history: CallHistory, terms: Terms) -> None:
        if history not in _samples:
            _samples[history] = Samples(history, terms)
        self.history, self.terms, self.samples = history, terms, _samples[history]
        self.private = self.samples.axes[: len(terms.private)]
        self.penalty = terms.penalty * terms.scale
        self.rng = np.random.default_rng(history.rng.getrandbits(64))

    def estimate(self, centre: Point, free: int) -> Estimate | None:
        """None until a call has succeeded."""
        self.samples.update(self.history)
        return Estimate(self.samples, centre, free, self.terms) if self.samples.ok.any() else None

    def merit(self, offer: Offer | None) -> float:
        """Lower is better."""
        return offer.score + self.penalty * offer.strain if offer else math.inf

    def merits(self, forecast: Forecast) -> Array:
        return forecast.score + self.penalty * forecast.strain

    def output_dues(self, forecast: Forecast) -> Array:
        total = np.zeros_like(forecast.score)
        for name, output in zip(self.history.declaration.outputs, forecast.outputs, strict=True):
            if name in self.terms.prices:
                total += dues(self.terms.prices[name], output)
        return total

    def grid(self) -> Array | None:
        """Every private choice, if they are few enough."""
        if math.prod(along.size for along in self.private) > WHOLE_GRID:
            return None
        grid = np.meshgrid(*(along.codes() for along in self.private))
        return np.stack(grid, axis=-1, dtype=float).reshape(-1, len(grid))

    def around(self, choices: Array, count: int) -> Array:
        """Private choices at all distances from these."""
        starts = choices[self.rng.integers(len(choices), size=count)]
        return vary(self.private, starts, self.rng.random(count), 0.4, self.rng)

    def offers(
        self, points: Sequence[Point], forecast: Forecast, options: Array, picks: Rows
    ) -> list[Offer | None]:
        """For each point with its pick of the options: the call if made, else the estimate."""
        rows = np.arange(len(picks)) % len(forecast.score)
        arrays = (forecast.score, forecast.strain, *forecast.outputs)
        # Four digits are plenty, and the zeros after them take no room in the log.
        fractions, exponents = np.frexp(np.array([a[rows, picks] for a in arrays], dtype=float).T)
        figures = np.ldexp(np.rint(fractions * 2**13) / 2**13, exponents).tolist()
        offers: list[Offer | None] = []
        for point, option, rated in zip(points, options[picks].tolist(), figures, strict=True):
            point = self.samples.decode(point, option)
            if call := self.history.calls.get(point):
                offers.append(offer_of(self.history.declaration, call, self.terms))
            elif math.isfinite(sum(rated)):
                offers.append(Offer(point, rated[0], tuple(rated[2:]), rated[1]))
            else:
                offers.append(None)
        return offers


def dues(price: Price, values: Array, doubt: Array | float = 1.0) -> Array:
    """What the other parts would pay for these values. The further off, the less a price holds."""
    moved = change(values, price.level)
    return (doubt * price.slope + abs(price.slope) * moved) * moved


def distinct(codes: Array) -> tuple[Array, list[int]]:
    """The distinct rows in order of first mention, and where each row is among them."""
    places: dict[tuple[float, ...], int] = {}
    where = [places.setdefault(tuple(row), len(places)) for row in codes.tolist()]
    return np.array(list(places), dtype=float), where
