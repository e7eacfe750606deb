"""What the learners need to know of a team."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from lteam.protocol.goals.classes import Candidate, candidates_by_goal, goal_domains
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.team_spec import TeamSpec


class TeamView(Struct, frozen=True):
    """A team's goal classes or, in a design team, its parts: their parameters and candidates."""

    domains: dict[str, dict[str, Domain | None]] = {}  # None for what another part produces
    candidates: dict[str, tuple[Candidate, ...]] = {}
    fingerprints: dict[str, str] = {}  # by agent: a digest of its table and files
    design: bool = False  # whether it is a design team
    logics: dict[str, str] = {}  # by agent: a digest of only the code that it runs
    minimize: str = ""  # what a goal team spends least of, unless it is failures

    @classmethod
    def of(cls, team_spec: TeamSpec, declarations: Iterable[Declaration]) -> "TeamView":
        declarations = list(declarations)
        domains: dict[str, dict[str, Domain | None]] = {
            goal: dict(own)
            for goal, own in goal_domains(team_spec.goals, team_spec.requirements).items()
        }
        if not team_spec.goals:
            for own in declarations:
                known = team_spec.requirements | team_spec.parameters | own.domains
                domains.setdefault(own.part, {name: known.get(name) for name in own.inputs})
        candidates = candidates_by_goal(team_spec.roles, declarations)
        fingerprints = {own.name: own.fingerprint for own in declarations}
        logics = {own.name: own.logic for own in declarations}
        spent = team_spec.minimize if team_spec.goals else ""
        return cls(domains, candidates, fingerprints, not team_spec.goals, logics, spent)

    def with_absentees(self, before: "TeamView") -> "TeamView":
        """An agent that is away keeps its record, so what would void it must be remembered."""
        return replace(
            self,
            domains=before.domains | self.domains,
            fingerprints=before.fingerprints | self.fingerprints,
            logics=before.logics | self.logics,
        )

    def contested(self, goal: str) -> bool:
        """Only where there is a choice is there anything to learn."""
        return len(self.candidates.get(goal, ())) > 1

    def outdates(self, before: "TeamView", agent: str, goal: str) -> bool:
        """Whether a change of the agent or of the goal voids what was learned of them."""
        was, now = (list(one.domains.get(goal, {}).items()) for one in (before, self))
        # Old logs have only the fingerprint, which any edit to a file changes.
        same = before.fingerprints.get(agent) == self.fingerprints.get(agent)
        if logic := self.logics.get(agent):
            same |= logic == before.logics.get(agent)
        return was != now or not same
