"""One design problem from start to end, as the mediator and the manager see it."""

from zlib import crc32

from msgspec import Struct, msgpack
from msgspec.structs import replace

from lteam.protocol.log.notes import Note
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Ending, Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.search.advice import Advice, Memo


class Brief(Struct, frozen=True):
    """All that a search starts from. It stays fixed until the problem ends."""

    problem: Problem
    team_spec: TeamSpec
    declarations: tuple[Declaration, ...]
    advice: Advice

    @property
    def edition(self) -> int:
        """A number that changes whenever a model, a catalogue or the team's design problem does."""
        team_spec = self.team_spec
        # Old logs have no model keys, and their experience still counts.
        plain = (
            replace(own, key="", logic="", expense=0.0, replicas=1, limit_units={})
            for own in self.declarations
        )
        parts = sorted(plain, key=lambda own: own.name)
        facts = [parts, team_spec.parameters, team_spec.maximize, team_spec.minimize]
        later = team_spec.case_values, team_spec.rules, team_spec.costs, team_spec.columns
        return crc32(msgpack.encode([*facts, *filter(None, later)]))

    @property
    def terms(self) -> int:
        """The same for two problems if only their requirements, seeds and budgets differ.

        It is 0 if that cannot be known, since some model has no key.
        """
        options, keys = self.problem.options, sorted(own.key for own in self.declarations)
        pins = sorted(options.fix.items()), sorted(options.exclude.items())
        return all(keys) * crc32(msgpack.encode([self.edition, keys, options.relax, pins]))


class Episode(Struct, frozen=True):
    brief: Brief
    notes: list[Note | Memo]
    ending: Ending
