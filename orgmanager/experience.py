"""Learning from solved problems where to start a new one."""

import math
from heapq import nsmallest

from msgspec import Struct
from msgspec.structs import replace

from lteam.protocol.problem.parameters import Domain, Value, Values
from lteam.protocol.problem.problems import EFFORTS, Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.advice import CONVERGED, Candidate, Hints
from lteam.protocol.search.episodes import Brief, Episode

CAPACITY = 600  # solved problems; the oldest is forgotten first
STARTS = 6
RIVALS = 8  # designs of harder orders, and as many of near ones, that a result must not lose to
WITNESSES = 3  # how many solved problems must lie near a new one for the starts to be trusted
FAR = 0.4  # the share of the requirements' ranges beyond which they are not trusted
STALE = 0.05  # the distance that is added for a hasty or outdated solution
VOTERS = 8  # earlier problems that each is compared with, to learn which orders are harder
SAMPLE = 150  # of the latest problems, from which it is judged what depends on what


class Precedent(Struct, frozen=True, array_like=True):
    requirements: Values
    design: Values
    edition: int  # of the team; 0 if the search was cut short or had to relax a limit
    score: float = math.inf
    terms: int = 0  # see `Brief.terms`
    depth: int = 0  # the rank of its effort, from 1; 0 if it was cut short
    seed: int = 0


class Experience(Struct):
    precedents: list[Precedent] = []
    edition: int = 0  # of the team in the latest problem
    # For each parameter, how much its best value depends on each requirement, from 0 to 1.
    relevance: dict[str, dict[str, float]] = {}
    solved: int = 0
    unsolved: list[Precedent] = []  # each with its nearest design

    def learn(self, episode: Episode) -> None:
        brief, ending, design = episode.brief, episode.ending, episode.ending.design
        requirements, options = brief.problem.requirements, brief.problem.options
        if design is None:
            return
        wiring = Wiring(brief.team_spec, brief.declarations)
        depth = _depth(options) * (ending.reason == CONVERGED)
        # Where calls failed and nothing was found, the machine may have been at fault.
        depth *= design.acceptable or not ending.faults
        chosen = {name: design.values[name] for name in wiring.variables}
        new = Precedent(requirements, chosen, 0, design.score, brief.terms, depth, options.seed)
        if (old := _same(self.precedents, brief)) and old.design == chosen:
            new = replace(new, depth=max(depth, old.depth))
        if not design.acceptable:
            if not options.evaluate:
                recent = self.unsolved[1 - CAPACITY :]
                self.unsolved = [*(it for it in recent if it.requirements != requirements), new]
            return
        self.edition = brief.edition
        thorough = new.depth > 1 and not (design.steps or options.fix or options.exclude)
        # A problem that is solved again keeps one place, unless the old one has its uses.
        self.precedents = [
            it
            for it in self.precedents[1 - CAPACITY :]
            if it.requirements != requirements
            or (it.edition and not thorough)
            or (it is old and it.score < new.score and not (depth and _was_tried(old, brief)))
        ] + [replace(new, edition=self.edition * thorough)]
        self.solved += 1
        if self.solved % 10 == 0:
            self.relevance = _relevance(self.precedents[-SAMPLE:], brief.team_spec)

    def hints(self, brief: Brief) -> Hints:
        if brief.problem.options.evaluate:  # there is no search to give them to
            return Hints()
        problem, hints = brief.problem, self.starts(brief.team_spec, brief.problem)
        hints = replace(hints, rivals=self._rivals(brief))
        solved, unsolved = _same(self.precedents, brief), _same(self.unsolved, brief)
        if not (same := solved or unsolved):
            return hints
        # Another seed may yet find a design where there was none.
        if same.depth >= _depth(problem.options) and (solved or same.seed == problem.options.seed):
            return replace(hints, settled=Candidate(same.design, same.score, bool(solved)))
        starts = [same.design, *(start for start in hints.starts if start != same.design)]
        return replace(hints, starts=tuple(starts), doubt=1.0)

    def _rivals(self, brief: Brief) -> tuple[Candidate, ...]:
        """The cheapest designs of the orders that are harder in every way, and of the nearest."""
        wanted, domains = brief.problem.requirements, brief.team_spec.requirements
        known = [old for old in self.precedents if old.requirements.keys() == wanted.keys()]
        trends = _trends(known[-SAMPLE:], brief.team_spec)

        def harder(old: Precedent) -> bool:
            return all(
                new == (then := old.requirements[name])
                or (name in trends and trends[name] * (float(then) - float(new)) > 0)
                for name, new in wanted.items()
            )

        def distance(old: Precedent) -> float:
            return sum(_gap(domains[n], new, old.requirements[n]) ** 2 for n, new in wanted.items())

        rivals = nsmallest(RIVALS, filter(harder, known), key=lambda old: old.score)
        rivals += [old for old in nsmallest(RIVALS, known, key=distance) if old not in rivals]
        return tuple(Candidate(old.design, old.score) for old in rivals)

    def starts(self, team_spec: TeamSpec, problem: Problem) -> Hints:
        """Each parameter starts as in the problems that are nearest in what matters to it."""
        newest_first = self.precedents[::-1]
        gaps = [
            [
                _gap(domain, problem.requirements[name], old.requirements.get(name)) ** 2
                for name, domain in team_spec.requirements.items()
            ]
            for old in newest_first
        ]
        starts: list[Values] = [{} for _ in newest_first[:STARTS]]
        doubt = 0.0 if newest_first else 1.0
        for names, weights in self._groups(team_spec):
            distances = [math.sqrt(sum(map(float.__mul__, gap, weights))) for gap in gaps]
            current = [old.edition == self.edition for old in newest_first]
            nearest = nsmallest(
                5 * STARTS, range(len(gaps)), key=lambda n: distances[n] + STALE * (not current[n])
            )
            designs = [newest_first[n].design for n in nearest]
            parts = [{name: old[name] for name in names if name in old} for old in designs]
            distinct = [part for n, part in enumerate(parts) if part not in parts[:n]]
            for n, start in enumerate(starts):
                start.update(distinct[n % len(distinct)])
            witnesses = [distances[n] for n in nearest if current[n]]
            if not witnesses or witnesses[0]:  # a problem that was solved before needs no others
                doubt = max(doubt, [*witnesses, *[FAR] * WITNESSES][WITNESSES - 1] / FAR)
        if not all(self._covers(name, new) for name, new in problem.requirements.items()):
            doubt = 1.0
        return Hints(tuple(starts), min(doubt, 1.0), self.edition)

    def _covers(self, name: str, new: Value) -> bool:
        """Whether solved problems lie on both sides. Beyond them, other designs may take over."""
        olds = [_sortable(old.requirements.get(name, new)) for old in self.precedents]
        return bool(olds) and min(olds) <= _sortable(new) <= max(olds)

    def _groups(self, team_spec: TeamSpec) -> list[tuple[list[str], list[float]]]:
        """Parameters that depend most on the same requirement, and what each requirement weighs."""
        groups: dict[str, list[str]] = {}
        for name in self.precedents[-1].design if self.precedents else ():
            relevance = self.relevance.get(name, {})
            strongest = max(relevance, key=relevance.__getitem__, default="")
            groups.setdefault(strongest, []).append(name)
        weighted = []
        for names in groups.values():
            weights = [
                sum(self.relevance.get(name, {}).get(requirement, 1.0) + 0.05 for name in names)
                ** 2
                for requirement in team_spec.requirements
            ]
            weighted.append((names, [weight / sum(weights) for weight in weights]))
        return weighted


def _depth(options: Options) -> int:
    return EFFORTS.index(options.effort) + 1


def _same(precedents: list[Precedent], brief: Brief) -> Precedent | None:
    """The best result of this very problem."""
    terms, wanted = brief.terms, brief.problem.requirements
    same = [old for old in precedents if old.requirements == wanted and old.terms == terms != 0]
    return min(reversed(same), key=lambda old: old.score, default=None)


def _was_tried(old: Precedent, brief: Brief) -> bool:
    """If so, and the search ended dearer, the models no longer accept it."""
    hints = brief.advice.hints
    offered = old.design in (*hints.starts, hints.settled and hints.settled.design)
    return offered and "experience" not in brief.problem.options.without


def _trends(precedents: list[Precedent], team_spec: TeamSpec) -> dict[str, float]:
    """For each numeric requirement, the way in which it raises the score.

    Each pair of orders has a vote, which weighs more as they are more alike in all else.
    """
    domains = team_spec.requirements
    trends = {name: 0.0 for name, domain in domains.items() if domain.numeric}
    for n, this in enumerate(precedents):
        for that in precedents[max(n - VOTERS, 0) : n]:
            gaps = {
                k: _gap(it, this.requirements[k], that.requirements[k]) for k, it in domains.items()
            }
            dearer = (this.score > that.score) - (this.score < that.score)
            for name in trends:
                then, now = that.requirements[name], this.requirements[name]
                if gaps[name] and not isinstance(then, str) and not isinstance(now, str):
                    share = gaps[name] / sum(gaps.values())
                    trends[name] += dearer * math.copysign(share**4, now - then)
    return trends


def _gap(domain: Domain, new: Value, old: Value | None) -> float:
    """How far apart two values of a requirement are, as a share of its range."""
    if new == old:
        return 0.0
    if isinstance(new, str) or isinstance(old, str) or old is None or not domain.numeric:
        return 1.0
    ends = domain.ends
    low, high = min(*ends, new, old), max(*ends, new, old)
    # Quotients and differences of extreme values would overflow; logarithms and halves cannot.
    scale = math.log if low > 0 else lambda value: value / 2
    span = scale(high) - scale(low)
    return abs(scale(new) - scale(old)) / span if span else 0.0


def _relevance(precedents: list[Precedent], team_spec: TeamSpec) -> dict[str, dict[str, float]]:
    """How much more alike a parameter is in problems that are neighbours in one requirement."""

    def unevenness(ordered: list[Precedent], name: str, lag: int) -> float:
        values = [old.design[name] for old in ordered if name in old.design]
        pairs = zip(values, values[lag:] + values[:lag], strict=True)
        return sum(_difference(*pair) for pair in pairs)

    relevance: dict[str, dict[str, float]] = {name: {} for name in precedents[-1].design}
    for requirement in team_spec.requirements:
        ordered = [old for old in precedents if requirement in old.requirements]
        ordered.sort(key=lambda old: _sortable(old.requirements[requirement]))
        for name, known in relevance.items():
            apart = unevenness(ordered, name, len(ordered) // 3)
            near = unevenness(ordered, name, 1)
            known[requirement] = max(0.0, 1 - near / apart) if apart else 0.0
    return relevance


def _sortable(value: Value) -> tuple[bool, Value]:
    return isinstance(value, str), value


def _difference(this: Value, that: Value) -> float:
    if this == that:
        return 0.0
    if isinstance(this, str) or isinstance(that, str):
        return 1.0
    size = max(abs(this), abs(that))
    this, that = this / size, that / size
    return abs(this - that) / (abs(this) + abs(that))
