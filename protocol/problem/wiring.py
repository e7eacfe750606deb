"""How the parts of a design team fit together."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.rules import CATALOGUES, RULES, DesignRule
from lteam.protocol.problem.team_spec import TeamSpec

LOOP = " (feedback)"  # ends the name of the equality that closes a loop


class Wiring:
    """Who reads and who produces each name, and an order in which the parts can be called."""

    def __init__(
        self, team_spec: TeamSpec, declarations: Iterable[Declaration], fixed: Collection[str] = ()
    ) -> None:
        """The `fixed` parameters are given, as requirements are."""
        self.team_spec = team_spec
        parts: dict[str, Declaration] = {}
        self.domains: dict[str, Domain] = dict(team_spec.parameters)
        for declaration in declarations:
            # Alternatives for one part declare the same names and limits, so the first speaks.
            parts.setdefault(declaration.part, declaration)
            self.domains = declaration.domains | self.domains
        # The parts with no agent, which the mediator answers for.
        self.agentless = {own.part: own for own in _agentless(team_spec)}
        parts |= self.agentless
        self.producer = {name: part for part, own in parts.items() for name in own.outputs}
        self.readers: dict[str, list[str]] = {}
        for part, own in parts.items():
            for name in own.inputs:
                self.readers.setdefault(name, []).append(part)
        given = {*self.producer, *team_spec.requirements, *team_spec.case_values, *fixed}
        # The parameters whose values the team chooses: they make up a design.
        self.chosen = [name for name in self.readers if name not in given]
        # The outputs that are assumed in order to open each feedback loop.
        self.feedback: list[str] = []
        # Groups of parts that can be called at once, each after the groups before it.
        self.stages = self._stages(parts)
        self.parts = {part: parts[part] for stage in self.stages for part in stage}
        # All that must be set before a design can pass through the parts.
        self.variables = self.chosen + self.feedback

    def narrow(self, domains: dict[str, Domain]) -> None:
        """Leave these parameters only some of their values."""
        self.domains |= domains
        for part, own in self.parts.items() if domains else ():
            narrow = {name: domains.get(name, domain) for name, domain in own.domains.items()}
            self.parts[part] = replace(own, domains=narrow)

    def private(self, part: str) -> list[str]:
        """The chosen parameters that no other agent reads."""
        inputs, chosen = self.parts[part].inputs, set(self.chosen)
        return [name for name in inputs if name in chosen and self.agents_reading(name) == [part]]

    def negotiates(self, without: Collection[str]) -> bool:
        """Whether the negotiation takes the search's place, since no part is to revise."""
        return "revision" in without or all("revise" not in p.roles for p in self.parts.values())

    def agents_reading(self, name: str) -> list[str]:
        return [part for part in self.readers[name] if part not in self.agentless]

    def loop(self, name: str) -> Limit:
        """The equality that closes the feedback loop through an assumed output."""
        tolerance = self.domains[name].tolerance
        return Limit(name + LOOP, name, "equal", name, tolerance=tolerance)

    def score(self, part: str, call: Call) -> float:
        """What a successful call adds to the objective, which is always minimized."""
        objective = self.team_spec.objective
        if not objective:
            return call.cost or 0.0
        if self.producer[objective] != part:
            return 0.0
        return self.team_spec.sign * call.outputs[self.parts[part].outputs.index(objective)]

    def _stages(self, parts: dict[str, Declaration]) -> list[list[str]]:
        awaited = {
            part: [name for name in own.inputs if name in self.producer]
            for part, own in parts.items()
        }
        stages = []
        while awaited:
            ready = [part for part, names in awaited.items() if not names]
            if ready:
                stages.append(ready)
                known = {name for part in ready for name in parts[part].outputs}
            else:
                known = set(self._open_loop(awaited))
            awaited = {
                part: [name for name in names if name not in known]
                for part, names in awaited.items()
                if part not in ready
            }
        return stages

    def _open_loop(self, awaited: dict[str, list[str]]) -> list[str]:
        """Choose what to assume: the loop inputs of the part that is nearest to being ready."""
        upstream = {part: self._upstream(part, awaited) for part in awaited}
        options = [
            (len(names), assumable)
            for part, names in awaited.items()
            if (
                assumable := [
                    name
                    for name in names
                    if name in self.domains and part in upstream[self.producer[name]]
                ]
            )
        ]
        if not options:
            looped = {name for part, names in awaited.items() for name in names}
            looped = {
                name for name in looped if self.producer[name] in upstream[self.producer[name]]
            }
            raise ValueError(
                f"a feedback loop runs through {', '.join(sorted(looped))}. "
                "Give one of them a range under [parameters], so that it can be assumed."
            )
        _, names = min(options, key=lambda option: option[0])
        self.feedback += names
        return names

    def _upstream(self, part: str, awaited: dict[str, list[str]]) -> set[str]:
        found: set[str] = set()
        frontier = [part]
        while frontier:
            fresh = {self.producer[name] for name in awaited[frontier.pop()]} - found
            found |= fresh
            frontier += fresh
        return found


def planned_rules(team_spec: TeamSpec) -> list[DesignRule]:
    """Those that a search must plan for. Each is a limit of the part `RULES`, in this order."""
    return [rule for rule in team_spec.rules if not rule.filters(team_spec.parameters)]


def _agentless(team_spec: TeamSpec) -> Iterator[Declaration]:
    def declared(part: str, names: Iterable[str], limits: Iterable[Limit] = ()) -> Declaration:
        inputs, known = tuple(dict.fromkeys(names)), team_spec.parameters
        domains = {name: known[name] for name in inputs if name in known}
        return Declaration(part, part, inputs, (), domains, tuple(limits), ("critique",))

    if team_spec.costs:
        yield declared(CATALOGUES, team_spec.costs)
    if rules := planned_rules(team_spec):
        limits = (
            Limit(f"{rule.text}[{n}]", f"rule[{n}]", "equal" if rule.equal else "min", 0.0)
            for n, rule in enumerate(rules)
        )
        yield declared(RULES, (name for rule in rules for name in rule.names), limits)
