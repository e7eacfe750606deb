"""What cases, rules, `--fix` and `--exclude` make of one problem."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import TYPE_CHECKING

from lteam.agents.mediator.agentless_parts import AgentlessPart
from lteam.agents.rules.book import RuleBook
from lteam.agents.rules.narrowing import Narrowing, NothingLeft, named
from lteam.agents.rules.repair import Mender, projected
from lteam.agents.rules.restrictions import restriction_of
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.problem.rules import CATALOGUES, DesignRule, exclusion
from lteam.protocol.problem.wiring import Wiring, planned_rules
from lteam.protocol.search.episodes import Brief
from lteam.protocol.search.restrictions import Restriction
from lteam.protocol.search.tasks import Answer, Restricted, Task

if TYPE_CHECKING:
    from lteam.agents.mediator.lineage import Contribution


class ProblemRules:
    """Fixed values are `given`, as requirements are, and `wiring` has only what may be chosen."""

    def __init__(self, brief: Brief) -> None:
        team_spec, options = brief.team_spec, brief.problem.options
        self.given = brief.problem.requirements | team_spec.case_values | options.fix
        self.wiring = wiring = Wiring(team_spec, brief.declarations, options.fix)
        self.impasse = ""  # why no design can keep the rules, if none can
        self.agentless: dict[str, AgentlessPart] = {}
        self._restrictions: dict[str, Restriction] = {}
        excluded = (exclusion(n, value) for n, some in options.exclude.items() for value in some)
        rules, chosen = [*team_spec.rules, *excluded], {n: wiring.domains[n] for n in wiring.chosen}
        self.book = RuleBook(rules, chosen, team_spec.columns, self.given)
        if options.evaluate and (broken := self.book.broken(options.start[0])):
            self.impasse = f"it breaks {named(rule.text for rule in broken)}"
            return
        try:
            narrowing = Narrowing(rules, chosen, team_spec.columns, self.given)
        except NothingLeft as error:
            self.impasse = str(error)
            return
        self.book, self._witness = narrowing.book, narrowing.witness
        wiring.narrow({name: self.book.domains[name] for name in narrowing.kept})
        for part, own in wiring.parts.items():
            if part == CATALOGUES:
                self.agentless[part] = AgentlessPart(own, self.book, team_spec.costs, ())
            elif part in wiring.agentless:
                self.agentless[part] = AgentlessPart(own, self.book, {}, planned_rules(team_spec))
            elif (restriction := restriction_of(own, narrowing)) != Restriction():
                self._restrictions[part] = restriction

    def score(self, values: Mapping[str, Value]) -> float:
        """What the catalogues' prices add to the score of these choices."""
        if not (part := self.agentless.get(CATALOGUES)):
            return 0.0
        point = self.wiring.parts[CATALOGUES].point({**values, **self.given})
        return self.wiring.score(CATALOGUES, part.call(point))

    def prices(self, names: Iterable[str]) -> dict[str, list[float]]:
        """What each row adds to the score, for those of these choices that have prices."""
        team_spec = self.wiring.team_spec
        costs = {} if team_spec.objective else team_spec.costs
        return {n: self.book.cells(n, costs[n]).tolist() for n in names if n in costs}

    def cheapest(self) -> Values:
        """The row with the least price, for each choice that has prices."""
        priced = self.prices(self.book.domains).items()
        return {name: self.book.domains[name].choices[it.index(min(it))] for name, it in priced}

    def restriction(self, part: str) -> Restriction:
        return self._restrictions.get(part, Restriction())

    def restricted(self, part: str, task: Task) -> Task:
        """An agent keeps nothing that it could not have again, so each task brings its rules."""
        return Restricted(task, self._restrictions[part]) if part in self._restrictions else task

    def answers(self, tasks: Mapping[str, Task]) -> dict[str, Answer]:
        """To those that are for the parts with no agent."""
        return {
            part: it.answer(tasks[part]) for part, it in self.agentless.items() if part in tasks
        }

    def opened(
        self, values: Values, moves: Sequence["Contribution"], kept: Collection[str], rng: Random
    ) -> tuple[Values, list["Contribution"]]:
        """A design near this one that keeps the rules, with the `kept` values if that can be.

        What the mediator has changed is no longer among the agents' `moves`.
        """
        book, mended = self.book, None
        for free in (book.on.keys() - set(kept), book.on)[not kept :]:
            if (mended := Mender(book, free, rng).mended(values)) is not None:
                break
        mended = values | self._witness if mended is None else mended
        left = ({n: v for n, v in move.values.items() if mended[n] == v} for move in moves)
        return mended, [move._replace(values=own) for move, own in zip(moves, left, strict=True)]

    def stepped(self, values: Mapping[str, Value], rng: Random, sizes: bool) -> Values | None:
        """A step that keeps the rules, by other continuous values and maybe other `sizes`."""
        book = self.book
        if book.keeps(values):
            return dict(values)
        if book.keeps(moved := projected(book, values, book.on)):
            return moved
        free = {name for name in book.on if book.domains[name].numeric} if sizes else ()
        return Mender(book, free, rng).mended(values) if free else None

    def probes(
        self, part: str, centre: Values, name: str, tried: Iterable[Value]
    ) -> Iterator[Values]:
        """Probes of one input that keep the part's rules: last, those that must move others too."""
        book, own = self.book, self.restriction(part).rules
        breaking = []
        for values in (centre | {name: value} for value in tried):
            if any(book.breaks(rule, values) for rule in book.on.get(name, ()) if rule in own):
                breaking.append(values)
            else:
                yield values
        for values in breaking:
            moved = projected(book, values, set(self.wiring.parts[part].inputs) - {name}, own)
            if not any(book.breaks(rule, moved) for rule in own):
                yield moved

    def shared(self, part: str, name: str) -> list[DesignRule]:
        """The rules that tie this input to a choice that the part does not read."""
        own = self.restriction(part).rules
        return [rule for rule in self.book.on.get(name, ()) if rule not in own]
