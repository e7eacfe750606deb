"""A part's side of revision: it leads by proposing changes, and follows those of others."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from lteam.agents.desk import Desk, Work
from lteam.agents.revision.axes import Array, vary
from lteam.agents.revision.estimates import Estimate, Ledger, Outlook
from lteam.agents.revision.strain import dues, offer_of
from lteam.protocol.declarations import Point
from lteam.protocol.revision import Follow, Lead, Method, Offer, Offers, Terms

from lteam.agents.revision.knobs import K
LEAPP=K("LEAPP",0.7);DOUBT=K("DOUBT",0.7);HOPE=K("HOPE",0.5)
OPTIONS = K("OPT",200)  # private choices weighed in one go
RIVALS = K("RIVALS",10)  # changes weighed for each one that is proposed
REACH = {"nudge": (K("N0",0.2), K("N1",0.75)), "leap": (0.6, 1.0)}

_ledgers: WeakKeyDictionary[Desk, Ledger] = WeakKeyDictionary()


def lead(desk: Desk, task: Lead) -> Work[Offers]:
    chooser = Chooser(desk, task.terms)
    if any(m != 'nudge' for m, _ in task.wanted):
        yield from desk.call(chooser.experiments(task.point, K('CUR', 4)))
    return Offers(chooser.propose(task.point, task.wanted))


def follow(desk: Desk, task: Follow) -> Work[Offers]:
    chooser = Chooser(desk, task.terms)
    if not task.tries:
        return Offers(chooser.respond(task.points, task.heed))
    best: list[Offer | None] = [None] * len(task.points)
    trying = dict(enumerate(task.points))
    for tries_left in reversed(range(task.tries)):
        for n, call in zip(trying, (yield from desk.call(list(trying.values()))), strict=True):
            offer = offer_of(desk.declaration, call, task.terms)
            best[n] = min(best[n], offer, key=chooser.merit)
        unhappy = [
            n for n in trying if task.heed[n] is not None and chooser.wants_another(best[n])
        ]
        if not unhappy or not tries_left:
            break
        hopes = chooser.respond([trying[n] for n in unhappy], [task.heed[n] for n in unhappy])
        trying = {
            n: hope.point
            for n, hope in zip(unhappy, hopes, strict=True)
            if hope and chooser.merit(hope) < chooser.merit(best[n])
        }
    return Offers(best)


class Chooser:
    """Weighs many choices by the part's estimate of its model, without calling it."""

    def __init__(self, desk: Desk, terms: Terms) -> None:
        if desk not in _ledgers:
            _ledgers[desk] = Ledger(desk, terms.private + terms.shared, terms.received)
        self.desk, self.terms, self.ledger = desk, terms, _ledgers[desk]
        self.private = self.ledger.axes[: len(terms.private)]
        self._estimates = {}
        self.rng = np.random.default_rng(desk.rng.getrandbits(64))

    def merit(self, offer: Offer | None) -> float:
        return offer.score + self._penalty * offer.strain if offer else math.inf

    def wants_another(self, offer: Offer | None) -> bool:
        return offer is None or offer.strain > 0

    def respond(self, points: Sequence[Point], heed: Sequence[float | None]) -> list[Offer | None]:
        """For each point, the private choices that promise most."""
        free = len(self.private)
        estimate = self._estimate(points[0], free)
        if estimate is None:
            return [None] * len(points)
        codes, rows = self.ledger.encode(points), np.arange(len(points))
        held = np.array([share is None for share in heed])
        options, present = _distinct(codes[:, :free])
        if held.all() or not free:
            return self._offers(points, estimate.outlook(codes, options), options, rows, present)
        weights = np.array([share or 0.0 for share in heed], np.float32)[:, None]
        # Some answers stand by their present choice unless they gain much: it may suit others.
        loyalty = self.terms.scale * 0.02 * self.rng.random(len(points)) ** 6 * (weights[:, 0] > 0)
        loyalty[held] = math.inf
        kept, grid, hope = options, self._grid(), self.rng.exponential(HOPE)
        for others in [grid] if grid is not None else [None, None]:
            if others is None:
                others = self._around(options)
                if options is kept and K("KNOWN",1):
                    known = self.ledger.codes[self.ledger.apart, :free]
                    others = np.vstack([others, self._around(known)])
            options = np.vstack([kept, others] if options is kept else [kept, options, others])
            outlook = estimate.outlook(codes, options, hope)
            merits = outlook.score + self._penalty * outlook.strain + weights * self._dues(outlook)
            merits[rows, present] -= loyalty
            picks = merits.argmin(axis=1)
            final, options = options, _distinct(options[picks])[0]
        return self._offers(points, outlook, final, rows, picks)

    def experiments(self, point: Point, count: int) -> list[Point]:
        """Neighbours that would pay if they met the limits, whatever the estimate says of that."""
        free = len(self.private)
        present = offer_of(self.desk.declaration, self.desk.calls[point], self.terms)
        if not free or not count or not (estimate := self._estimate(point, len(self.ledger.axes))):
            return []
        codes = self.ledger.encode([point])
        options = np.tile(codes[:, : estimate.free], (60, 1))
        reach = 0.7 * self.rng.random(len(options))
        options[:, :free] = vary(self.private, options[:, :free], reach, K("CSH", 0.25), self.rng)
        outlook = estimate.outlook(codes, options)
        merits = outlook.score + K("CP", 0.05) * self._penalty * outlook.strain
        paying = options[merits[0] < self.merit(present) + K("CT", 0.003) * self.terms.scale]
        points = dict.fromkeys(self.ledger.decode(point, option) for option in paying.tolist())
        return [point for point in points if point not in self.desk.calls][:count]

    def propose(self, point: Point, wanted: Sequence[tuple[Method, int]]) -> list[Offer | None]:
        estimate = self._estimate(point, len(self.ledger.axes))
        if estimate is None:
            return [None] * sum(count for _, count in wanted)
        codes = self.ledger.encode([point])
        offers: list[Offer | None] = []
        for method, count in wanted:
            if method == "own":
                offers += self._own_changes(estimate, point, codes, count)
            else:
                offers += self._shared_changes(estimate, point, codes, method, count)
        return offers

    def _own_changes(
        self, estimate: Estimate, point: Point, codes: Array, count: int
    ) -> list[Offer | None]:
        """The other private choices that promise most, at various shares of the prices."""
        free = len(self.private)
        private = self._grid()
        if private is None:
            private = _distinct(self._around(codes[:, :free], 2 * OPTIONS))[0]
        options = np.tile(codes[:, : estimate.free], (len(private), 1))
        options[:, :free] = private
        outlook = estimate.outlook(codes, options, hope=self.rng.exponential(1.0))
        merits = (outlook.score + self._penalty * outlook.strain)[0]
        merits[(options == codes[:, : estimate.free]).all(axis=1)] = math.inf
        owed, picks = self._dues(outlook)[0], []
        for heed in [0.0, *self.rng.exponential(0.7, size=count - 1).tolist()]:
            picks.append(int((merits + heed * owed).argmin()))
            merits[picks[-1]] = math.inf
        return self._offers([point] * count, outlook, options, [0] * count, picks)

    def _shared_changes(
        self, estimate: Estimate, point: Point, codes: Array, method: Method, count: int
    ) -> list[Offer | None]:
        """Changes of shared values that the part expects to live with: each the best of several."""
        axes, free = self.ledger.axes, len(self.private)
        reach = self.rng.uniform(*REACH[method], size=count)
        best = np.tile(codes[:, : len(axes)], (count, 1))
        pinned = np.zeros(best.shape, bool)
        rivals = RIVALS if method == "nudge" else K("LR", 24)
        if method == "nudge":
            pinned[:, :free] = True
        else:
            n = free if free and K("PINP", 0) else len(axes)
            leapt = vary(axes[:n], best[:, :n], reach * LEAPP, K("LSH", 0.15), self.rng)
            pinned[:, :n], best[:, :n] = leapt != best[:, :n], leapt
        # Prices are rough, so each proposal takes them differently.
        doubt = np.exp(DOUBT * self.rng.standard_normal((len(self.terms.prices), count)))
        doubts = dict(zip(self.terms.prices, doubt.repeat(rivals, axis=1), strict=True))
        pinned, reach = pinned.repeat(rivals, axis=0), reach.repeat(rivals)
        for narrowing in range(K("NARROW", 3) if method == "leap" else 1):
            start = best.repeat(rivals, axis=0)
            options = np.where(pinned, start, vary(axes, start, reach - 0.15 * narrowing, 0.7, self.rng))
            if method == "leap":
                options[::rivals] = best
            outlook = estimate.outlook(codes, options)
            merits = outlook.score + self._penalty * outlook.strain
            named = zip(self.desk.declaration.outputs, outlook.outputs, strict=True)
            for name, values in (*named, *zip(self.terms.shared, options.T[free:], strict=True)):
                if name in doubts:
                    merits = merits + dues(self.terms.prices[name], values, doubts[name])
            if method == "nudge":
                merits = merits + self.terms.scale * K("LUCK", 0.01) * self.rng.gumbel(size=len(options))
                merits[0, (options == best[0]).all(axis=1)] = math.inf
            picks = merits.reshape(count, rivals).argmin(axis=1) + rivals * np.arange(count)
            best = options[picks]
        return self._offers([point] * count, outlook, options, [0] * count, picks)

    @property
    def _penalty(self) -> float:
        return self.terms.penalty * self.terms.scale

    def _dues(self, outlook: Outlook) -> Array:
        """What the outputs would cost the other parts."""
        total = np.zeros_like(outlook.score)
        for name, output in zip(self.desk.declaration.outputs, outlook.outputs, strict=True):
            if name in self.terms.prices:
                total += dues(self.terms.prices[name], output)
        return total

    def _estimate(self, centre: Point, free: int) -> Estimate | None:
        self.ledger.update(self.desk)
        if np.isnan(self.ledger.results[:, 0]).all():
            return None
        key = centre, free, len(self.desk.calls)
        if key not in self._estimates:
            self._estimates[key] = Estimate(self.ledger, centre, free, self.terms)
        return self._estimates[key]

    def _grid(self) -> Array | None:
        """Every private choice, if they are few enough to weigh."""
        if math.prod(along.size for along in self.private) > 3 * OPTIONS:
            return None
        grid = np.meshgrid(*(along.codes() for along in self.private))
        return np.stack(grid, axis=-1, dtype=float).reshape(-1, len(grid))

    def _around(self, choices: Array, count: int = OPTIONS) -> Array:
        starts = choices[self.rng.integers(len(choices), size=count)]
        return vary(self.private, starts, self.rng.random(count), 0.4, self.rng)

    def _offers(self, points, outlook, options, rows, picks) -> list[Offer | None]:
        offers: list[Offer | None] = []
        rated = zip(points, options[picks].tolist(), outlook.at(rows, picks), strict=True)
        for point, option, (score, strain, *outputs) in rated:
            point = self.ledger.decode(point, option)
            if call := self.desk.calls.get(point):
                offers.append(offer_of(self.desk.declaration, call, self.terms))
            else:
                offers.append(Offer(point, score, tuple(outputs), strain))
        return offers


def _distinct(codes: Array) -> tuple[Array, list[int]]:
    """The distinct rows in order of first mention, and where each row is among them."""
    places: dict[tuple[float, ...], int] = {}
    where = [places.setdefault(tuple(row), len(places)) for row in codes.tolist()]
    return np.array(list(places), dtype=float), where
