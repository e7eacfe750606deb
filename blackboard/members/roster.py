"""Who has joined the board, and whether they are still there."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from lteam.blackboard.members.admission import (
    objection_to_declaration,
    objection_to_file,
    objection_to_guest,
)
from lteam.protocol.goals.assignments import Play
from lteam.protocol.goals.classes import Candidate, candidates_by_goal
from lteam.protocol.problem.declarations import Declaration, Lengths, lengths_by_part
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.messages import (
    LEASE,
    MANAGER,
    MAX_AGENTS,
    MEDIATOR,
    Hello,
    Job,
    Perform,
    Presence,
    Try,
)

# Messages that a dead holder of a name had queued arrive within this many seconds.
_QUEUE_DELAY = 0.5


class Origin(NamedTuple):
    """The connection that a message came by. A guest is an invited agent on another host."""

    route: bytes
    guest: str | None = None  # the name that a remote peer's key admits; None for a local peer
    key: str = ""  # that public key


@dataclass
class Holder:
    """The process that holds a name."""

    origin: Origin
    hello: Hello
    heard: float
    present: bool = True  # its lease has not run out
    reachable: bool = True
    challenged: tuple[Origin, float] | None = None  # who else wants the name, and since when
    notice: str = ""


class Roster:
    def __init__(self, now: float) -> None:
        self.now = self.opened = now
        self.team_spec: TeamSpec | None = None
        self.settled = False  # until it is, `team_spec` is at most what the log last said
        self.holders: dict[str, Holder] = {}
        self.names: dict[Origin, str] = {}
        self._found: dict[str, Lengths] = {}  # by part, as the last of its agents to tell had them

    @cached_property
    def team(self) -> tuple[Declaration, ...] | None:
        """Every agent's declaration, once all that the team spec names have joined.

        Each list that a call has shown is spread over its elements, for its readers too.
        """
        if self.team_spec is None or any(
            name not in self.holders for name in self.team_spec.agents
        ):
            return None
        listed = dict.fromkeys(
            [*self.team_spec.agents, *(self.holders if self.team_spec.goals else ())]
        )
        team = (own for name in listed if (own := self.holders[name].hello.declaration))
        return tuple(own.spread(self._lengths[own.part]) for own in team)

    @cached_property
    def _lengths(self) -> dict[str, Lengths]:
        team = (holder.hello.declaration for holder in self.holders.values())
        return lengths_by_part(filter(None, team), self._found)

    @cached_property
    def candidates(self) -> dict[str, tuple[Candidate, ...]]:
        """Of the agents present, who could take each goal."""
        present = (holder.hello.declaration for holder in self.holders.values() if holder.present)
        return candidates_by_goal(
            self.team_spec.roles if self.team_spec else {}, filter(None, present)
        )

    @property
    def gathering(self) -> bool:
        """Whether members may still be on their way to a board that has just started."""
        return self.now < self.opened + LEASE

    @property
    def manager_up(self) -> bool:
        return self.present(MANAGER) or (MANAGER not in self.holders and self.gathering)

    def present(self, name: str) -> bool:
        return name in self.holders and self.holders[name].present

    def presences(self) -> list[Presence]:
        expected = (MANAGER, MEDIATOR, *(self.team_spec.agents if self.team_spec else ()))
        local = {name: h.hello.pid for name, h in self.holders.items() if not h.origin.guest}
        notices = {name: holder.notice for name, holder in self.holders.items()}
        return [
            Presence(name, self.present(name), local.get(name, 0), notices.get(name, ""))
            for name in dict.fromkeys([*expected, *self.holders])
        ]

    def files(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for holder in (holder for holder in self.holders.values() if holder.present):
            for path, digest in holder.hello.files.items():
                found[path] = digest if found.get(path, digest) == digest else ""
        return found

    def shown_to(self, origin: Origin, job: Job) -> Job:
        """A goal inherits every requirement, but a remote agent gets only what is listed for it."""
        if isinstance(job, Perform | Try) and (
            own := self.holders[self.names[origin]].hello.declaration
        ):
            lengths = self._lengths[own.part]
            return replace(job, lengths=lengths) if lengths else job
        if not isinstance(job, Play) or self.team_spec is None:
            return job
        allowed = self.team_spec.remote.get(self.names[origin])
        if allowed is None and not origin.guest:
            return job
        listed = allowed.inputs if allowed else ()
        return replace(job, arguments={n: v for n, v in job.arguments.items() if n in listed})

    def objection(self, origin: Origin, hello: Hello) -> str:
        """Why this peer may not take the name, if it may not."""
        name, own = hello.name, hello.declaration
        if origin.guest is not None and origin.guest != name:
            return f"its invitation admits {origin.guest!r} alone."
        if (name in (MANAGER, MEDIATOR)) != (own is None) or (own and own.name != name):
            return "an agent declares itself under its own name, which must not be reserved."
        if self.names.get(origin, name) != name:
            return f"it has already joined as {self.names[origin]!r}."
        if (
            name not in self.holders
            and len(self.holders.keys() - {MANAGER, MEDIATOR}) >= MAX_AGENTS
        ):
            return f"the limit of {MAX_AGENTS:,} agents is reached."
        holder = self.holders.get(name)
        if holder and holder.challenged and holder.challenged[0] == origin:
            answered = holder.heard > holder.challenged[1] + _QUEUE_DELAY
            if answered and holder.present and holder.reachable:
                return "a live process already has that name."
        team_spec, offered = self._team_spec_after(origin, hello), self._offered(origin, hello)
        if team_spec and offered and (objection := objection_to_file(team_spec, offered)):
            return objection
        return (own and objection_to_declaration(own)) or self._objection_of_team(
            origin, own, team_spec
        )

    def must_wait(self, origin: Origin, hello: Hello) -> bool:
        """Whether the team is not yet known, or the name's holder may yet prove alive."""
        holder = self.holders.get(hello.name)
        if holder and holder.origin != origin and holder.present and holder.reachable:
            if not holder.challenged or holder.challenged[0] != origin:
                holder.challenged = (origin, self.now)
            return True
        return hello.declaration is not None and self._team_spec_after(origin, hello) is None

    def settle(self, team_spec: TeamSpec) -> None:
        """Say what the team is, for as long as this board runs."""
        self.team_spec, self.settled = team_spec, True
        for name, holder in list(self.holders.items()):
            # Who does not fit must say hello again, and is told why not.
            if self._objection_of_team(holder.origin, holder.hello.declaration, team_spec):
                del self.holders[name], self.names[holder.origin]
        self._changed()

    def is_news(self, origin: Origin, hello: Hello) -> bool:
        """Whether it is a newcomer's, or tells of lists that the team's declarations lack."""
        own = hello.declaration
        return origin not in self.names or bool(
            own and own.lengths != self._found.get(own.part, {})
        )

    def admit(self, origin: Origin, hello: Hello) -> None:
        if not self.settled and (offered := self._offered(origin, hello)):
            self.settle(offered)
        if previous := self.holders.get(hello.name):
            del self.names[previous.origin]
        self.holders[hello.name] = Holder(origin, hello, self.now)
        self.names[origin] = hello.name
        if (own := hello.declaration) and (own.lengths or previous):
            self._found[own.part] = own.lengths
        self._changed()

    def hear(self, name: str) -> bool:
        """Renew a lease, and say whether it had run out."""
        holder = self.holders[name]
        returned = not holder.present
        holder.heard, holder.present, holder.reachable = self.now, True, True
        if returned:
            self._changed()
        return returned

    def expire(self) -> list[str]:
        """Those whose lease has just run out."""
        gone = [n for n, h in self.holders.items() if h.present and self.now > h.heard + LEASE]
        for name in gone:
            self.holders[name].present = False
            self._changed()
        return gone

    def _objection_of_team(
        self, origin: Origin, own: Declaration | None, team_spec: TeamSpec | None
    ) -> str:
        if own is None or team_spec is None:
            return ""
        if own.name not in team_spec.agents and not team_spec.goals:
            return f"the team {team_spec.name!r} has no agent of that name."
        if origin.guest or own.name in team_spec.remote:
            return objection_to_guest(team_spec, own)
        return ""

    def _offered(self, origin: Origin, hello: Hello) -> TeamSpec | None:
        """The team as a member's file has it, unless that file is only the member's own."""
        offered, own = hello.team_spec, hello.declaration
        if origin.guest or (self.team_spec and hello.name in self.team_spec.remote):
            return None
        return None if offered and own and own.plays and not offered.goals else offered

    def _team_spec_after(self, origin: Origin, hello: Hello) -> TeamSpec | None:
        """A board that was started with no team takes that of its first local agent."""
        return self.team_spec if self.settled else self._offered(origin, hello) or self.team_spec

    def _changed(self) -> None:
        for cached in ("team", "_lengths", "candidates"):
            self.__dict__.pop(cached, None)
