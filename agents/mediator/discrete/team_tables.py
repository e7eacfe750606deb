"""The parts' tables of effects around one design, joined into an estimate of the whole team."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.rules.book import RuleBook
from lteam.agents.surrogates.responses import Responses
from lteam.agents.surrogates.scales import stretch
from lteam.agents.surrogates.tables.effects import unpack
from lteam.agents.surrogates.tables.features import local_ends, options, ranged
from lteam.protocol.problem.declarations import Call
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.problem.rules import DesignRule
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.effects import Effects, Rule, Scope


class Curve:
    """The effects and deviations of one numeric input, between and beyond its options."""

    def __init__(self, grid: list[float], means: Array, deviations: Array) -> None:
        self.grid, self.table = np.array(grid), np.hstack([means, deviations])
        widths = np.diff(self.grid)[:, None]
        self.rises = np.diff(self.table, axis=0)
        self.bows = np.zeros_like(self.rises)
        if len(grid) > 2:
            bends = np.diff(self.rises / widths, axis=0) / (widths[1:] + widths[:-1])
            bends[:, means.shape[1] :] = 0
            self.bows = (np.vstack([bends[:1], bends]) + np.vstack([bends, bends[-1:]])) / 2
            self.bows *= widths**2

    def __call__(self, values: Array) -> Array:
        left = self.grid[1:-1].searchsorted(values)
        share = ((values - self.grid[left]) / (self.grid[left + 1] - self.grid[left]))[:, None]
        bow = np.minimum(share * (share - 1), 0)
        found: Array = self.table[left] + share * self.rises[left] + bow * self.bows[left]
        return found


class Estimate(NamedTuple):
    """For each candidate. A constraint holds if it is at least zero or, for an equality, zero."""

    shares: Array  # of the score: each part's change, on its own scale
    score: Array  # its change
    constraints: Array
    share_variances: Array  # in the units of the score
    constraint_variances: Array

    @property
    def score_variance(self) -> Array:
        total: Array = self.share_variances.sum(axis=1)
        return total


class Pairing(NamedTuple):
    """A rule on two variables: the team's own, or one that a part has inferred."""

    first: int
    second: int
    classes: Array  # of their options
    broken: Array  # 1 for each pair of classes that breaks it


class TeamTables:
    """A candidate picks one of `options` for each discrete variable, and an offset for each
    continuous one. The options of all variables are numbered in one sequence.
    """

    def __init__(
        self,
        wiring: Wiring,
        design: Design,
        scopes: Mapping[str, Scope],
        responses: Mapping[str, Responses],
        posted: Mapping[str, Effects],
        units: Mapping[str, Array],
        book: RuleBook,
    ) -> None:
        self.wiring, self.design, self.scopes, self.book = wiring, design, scopes, book
        self._responses, values, domains = responses, design.values, wiring.domains
        self.discrete = [name for name in wiring.variables if not domains[name].continuous]
        self.continuous = [
            name
            for name in wiring.variables
            if domains[name].continuous and domains[name].low < domains[name].high
        ]
        self.axes = [ranged(domains[name], float(values[name])) for name in self.continuous]
        lists: list[list[Value]] = [
            list(domains[name].choices or options(domains[name], float(values[name])))
            for name in self.discrete
        ]
        self.options = [value for listed in lists for value in listed]
        self.starts = np.cumsum([0, *map(len, lists)])
        self.variable = np.repeat(np.arange(len(lists)), np.diff(self.starts))
        places = [listed.index(values[n]) for n, listed in zip(self.discrete, lists, strict=True)]
        self.centre = self.starts[:-1] + np.array(places, np.intp)

        # Columns are the responses that vary, part after part.
        ends = np.cumsum([0, *(len(effects.varying) for effects in posted.values())])
        self.spans = {part: slice(ends[n], ends[n + 1]) for n, part in enumerate(posted)}
        self.warps = np.array([w for effects in posted.values() for w in effects.warps])
        self.mixing = np.array([m for effects in posted.values() for m in effects.mixing])
        self.direct = np.zeros((len(self.options), 3, ends[-1]))  # effect, its size, variance
        self.curves: dict[str, dict[str, Curve]] = {}
        for part, effects in posted.items():
            self._enter(part, effects)
        self._lay_out(posted, units)
        self.rules = [self._pairing(rule) for effects in posted.values() for rule in effects.rules]
        # Each option as the team's own rules take it.
        self._codes = np.concatenate(
            [np.empty(0)]
            + [
                np.arange(len(listed)) if domains[name].choices else np.array(listed, float)
                for name, listed in zip(self.discrete, lists, strict=True)
            ]
        )
        self.rules += filter(None, map(self._declared, filter(book.is_pairing, book.rules)))

    def _lay_out(self, posted: Mapping[str, Effects], units: Mapping[str, Array]) -> None:
        """Find the column of each score, output and constraint. Those of loops come last."""
        wiring, values = self.wiring, self.design.values
        self.produced: dict[str, int] = {}
        self.share_of: dict[str, int] = {}
        self.constraints_of: dict[str, slice] = {}
        scores: list[int] = []
        limits: list[int] = []
        levels, equal, scales = [], [], []
        for part, effects in posted.items():
            outputs, start = self.scopes[part].scoring.outputs, self.spans[part].start
            columns = {response: n for n, response in enumerate(effects.varying, start)}
            if 0 in columns:
                self.share_of[part] = len(scores)
                scores.append(columns[0])
            self.produced |= {it: columns[n] for n, it in enumerate(outputs, 1) if n in columns}
            constraints = range(1 + len(outputs), len(effects.levels))
            self.constraints_of[part] = slice(len(limits), len(limits) + len(constraints))
            limits += [columns.get(n, -1) for n in constraints]
            levels += effects.levels[constraints.start :]
            equal += [limit.sense == "equal" for limit in wiring.parts[part].limits] + [False]
            scales += [*units[part], 1.0]
        self.scores, self.limits = np.array(scores, np.intp), np.array(limits)
        self.levels, self.scales = np.array(levels), np.array(scales)
        self.equal = np.array(equal + [True] * len(wiring.feedback))
        ends = (local_ends(wiring.domains[it], float(values[it])) for it in wiring.feedback)
        spans = (settings.LOOP_SCALE * np.ptp(pair) for pair in ends)
        sizes = (abs(float(values[name])) for name in wiring.feedback)
        self.loop_scales = [max(pair) or 1.0 for pair in zip(spans, sizes, strict=True)]

    def _pairing(self, rule: Rule) -> Pairing:
        return self._paired(rule.names, *rule.classes, np.array(rule.allowed))

    def _declared(self, rule: DesignRule) -> Pairing | None:
        names = self.book.chosen(rule)
        table = self.book.pairs(rule) or self.book.tabulate(rule, *map(self._options_of, names))
        return self._paired(names, *table) if table and not table[2].all() else None

    def _paired(
        self, names: Iterable[str], these: ArrayLike, those: ArrayLike, allowed: Array
    ) -> Pairing:
        first, second = map(self.discrete.index, names)
        classes = np.zeros(len(self.options), np.intp)
        classes[self.variable == first], classes[self.variable == second] = these, those
        return Pairing(first, second, classes, (~allowed).astype(np.float32))

    def _options_of(self, name: str) -> Array:
        n = self.discrete.index(name)
        codes: Array = self._codes[self.starts[n] : self.starts[n + 1]]
        return codes

    def _enter(self, part: str, effects: Effects) -> None:
        scope, width = self.scopes[part], len(effects.varying)
        self.curves[part] = {}
        if not width:
            return
        means, deviations = unpack(effects)
        start = 0
        for name, grid in zip(scope.chosen + scope.received, effects.grids, strict=True):
            lines = slice(start, start + (len(grid) or len(self.wiring.domains[name].choices)))
            start = lines.stop
            if name in self.discrete:
                n = self.discrete.index(name)
                block = self.direct[self.starts[n] : self.starts[n + 1], :, self.spans[part]]
                block[:, 0], block[:, 1] = means[lines], np.abs(means[lines])
                block[:, 2] = deviations[lines] ** 2
                block[:, 2] -= (self.mixing[self.spans[part]] * means[lines]) ** 2
            elif len(grid) > 1:
                self.curves[part][name] = Curve(grid, means[lines], deviations[lines])

    def count(self, name: str) -> int:
        return int(np.diff(self.starts)[self.discrete.index(name)])

    def permits(self, barred: Mapping[str, Collection[Value]]) -> Array:
        """Which options are not barred."""
        allowed = np.ones(len(self.options), bool)
        for n, name in enumerate(self.discrete):
            if values := set(barred.get(name, ())):
                own = slice(self.starts[n], self.starts[n + 1])
                allowed[own] = [value not in values for value in self.options[own]]
        return allowed

    def box(self, radius: float) -> tuple[Array, Array]:
        """The offsets that lie within the domains and, but for those of loops, the radius."""
        low, high = np.zeros((2, len(self.continuous)))
        for n, (name, axis) in enumerate(zip(self.continuous, self.axes, strict=True)):
            ends = np.array(self.wiring.domains[name].ends)
            reach = settings.GRID[-1] if name in self.wiring.feedback else radius
            offsets = axis.offsets(ends, float(self.design.values[name])) / axis.unit
            low[n], high[n] = offsets.clip(-reach, reach)
        return low, high

    def estimate(self, picks: Array, offsets: Array) -> Estimate:
        """`picks` holds options of different variables; the other variables stay as they are."""
        centre, count = self.design.values, len(picks)
        sums = np.zeros((count, *self.direct.shape[1:]))
        many = picks.shape[1] > settings.MANY_VARIABLES
        for column in picks.T:
            # Among many variables, most stay as they are, and so have no effect.
            moved = column != self.centre[self.variable[column]] if many else slice(None)
            sums[moved] += self.direct[column[moved]]
        effects, sizes, variances = sums.swapaxes(0, 1)
        values = {
            name: axis.moved(float(centre[name]), offsets[:, n])
            for n, (name, axis) in enumerate(zip(self.continuous, self.axes, strict=True))
        }
        for part, span in self.spans.items():
            width = span.stop - span.start
            for name, curve in self.curves[part].items():
                doubt = None
                if name in values:
                    found = curve(values[name])
                elif name in self.produced and name not in self.wiring.feedback:
                    column = self.produced[name]
                    spread = np.sqrt(np.abs(variances[:, column])) * [[0], [1]]
                    both = stretch(effects[:, column] + spread, self.warps[column]).ravel()
                    found, doubt = curve(float(centre[name]) + both).reshape(2, count, -1)
                else:
                    continue
                effect, deviation = found[:, :width], found[:, width:]
                effects[:, span] += effect
                sizes[:, span] += np.abs(effect)
                variances[:, span] += deviation**2 - (self.mixing[span] * effect) ** 2
                if doubt is not None:
                    variances[:, span] += (doubt[:, :width] - effect) ** 2
            variances[:, span] += (self.mixing[span] * sizes[:, span]) ** 2
        variances = np.abs(variances)
        varies = self.limits >= 0
        constraints, spreads = np.zeros((2, count, len(self.equal)))
        constraints[:, : len(varies)] = self.levels / self.scales
        at = np.flatnonzero(varies)
        constraints[:, at] += effects[:, self.limits[at]] / self.scales[at]
        spreads[:, at] = variances[:, self.limits[at]] / self.scales[at] ** 2
        loops = zip(self.wiring.feedback, self.loop_scales, strict=True)
        for place, (name, scale) in enumerate(loops, len(varies)):
            gap = np.full(count, self._fed_back(self.design, name))
            if name in self.produced:
                column = self.produced[name]
                gap += stretch(effects[:, column], self.warps[column])
                spreads[:, place] = variances[:, column] / scale**2
            if name in self.discrete:
                numbers = np.zeros(len(self.options))
                own = self.variable == self.discrete.index(name)
                numbers[own] = np.array(self.options, object)[own] - centre[name]
                gap -= numbers[picks].sum(axis=1)
            gap -= values.get(name, centre[name])
            constraints[:, place] = gap / scale
        shares, warps = effects[:, self.scores], self.warps[self.scores]
        changes = stretch(shares, warps)
        doubts = variances[:, self.scores] * (1 + warps * changes) ** 2
        return Estimate(shares, changes.sum(axis=1), constraints, doubts, spreads)

    def broken(self, picks: Array) -> Array:
        """How many rules each whole candidate breaks."""
        count = np.zeros(len(picks))
        for first, second, classes, broken in self.rules:
            count += broken[classes[picks[:, first]], classes[picks[:, second]]]
        return count

    def keep_rules(self, picks: Array) -> Array:
        """Which whole candidates keep the team's rules, of those on no continuous value."""
        rules = list(filter(self.book.is_discrete, self.book.rules))
        if not rules:
            return np.ones(len(picks), bool)
        codes = dict(zip(self.discrete, self._codes[picks].T, strict=True))
        return self.book.kept(rules, self.design.values, codes)

    def swappable(self, name: str, rules: Iterable[DesignRule]) -> Array:
        """Which of a variable's options keep these rules, if nothing else changes."""
        return self.book.kept(rules, self.design.values, {name: self._options_of(name)})

    def measure(self, design: Design) -> Array:
        """The constraints of a design that the parts have judged."""
        margins = [self.margins(part, design.calls[part]) for part in self.scopes]
        loops = [
            (self._fed_back(design, name) - float(design.values[name])) / scale
            for name, scale in zip(self.wiring.feedback, self.loop_scales, strict=True)
        ]
        return np.concatenate([*margins, np.arcsinh(loops)])

    def margins(self, part: str, call: Call) -> Array:
        """One part's constraints in a successful call."""
        responses = self._responses[part]
        found = responses.of([call])[0, responses.first_limit :]
        found[-1] = 0.5
        margins: Array = np.arcsinh(found / self.scales[self.constraints_of[part]])
        return margins

    def locate(self, values: Values) -> Array:
        """The offsets of another design."""
        return np.array(
            [
                axis.offsets(np.array(values[name]), float(self.design.values[name])) / axis.unit
                for name, axis in zip(self.continuous, self.axes, strict=True)
            ]
        )

    def choices(self, picks: Array, offsets: Array) -> Values:
        """The values to try for a candidate, each from its domain."""
        domains, centre = self.wiring.domains, self.design.values
        chosen = {name: centre[name] for name in self.wiring.variables}
        for name, pick in zip(self.discrete, picks.tolist(), strict=True):
            value = self.options[pick]
            chosen[name] = value if domains[name].choices else domains[name].nearest(float(value))
        return chosen | self.moved(offsets)

    def moved(self, offsets: Array) -> Values:
        """The continuous values at these offsets."""
        domains, values = self.wiring.domains, {n: self.design.values[n] for n in self.continuous}
        for name, axis, offset in zip(self.continuous, self.axes, offsets, strict=True):
            if abs(offset) > 1e-9:
                values[name] = domains[name].nearest(float(axis.moved(float(values[name]), offset)))
        return values

    def _fed_back(self, design: Design, name: str) -> float:
        part = self.wiring.producer[name]
        return design.calls[part].outputs[self.wiring.parts[part].outputs.index(name)]
