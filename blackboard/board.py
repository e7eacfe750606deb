"""The board's decisions. Messages and time come in; log entries and messages go out."""

from msgspec.structs import replace

from lteam.blackboard.designs.problem import DesignProblem
from lteam.blackboard.goals.problem import GoalProblem
from lteam.blackboard.members.admission import team_mistakes
from lteam.blackboard.members.clients import Clients
from lteam.blackboard.members.roster import Origin, Roster
from lteam.blackboard.problems import Decision
from lteam.blackboard.state import BoardState, Slot
from lteam.protocol.goals.assignments import Ranked
from lteam.protocol.log import records as r
from lteam.protocol.problem.problems import Ending, Usage, add_usage
from lteam.protocol.search.versions import TASKS
from lteam.protocol.wire import messages as m

_RESEND_AFTER = 0.5  # seconds: a ping may have crossed the assignment that it does not mention
_LONGEST_NOTICE = 500  # characters


class Board:
    """The caller must log `entries` before it sends `outbox`, and then empties both."""

    def __init__(self, state: BoardState, now: float) -> None:
        self.state = state
        self.roster = Roster(now)
        # Until it is settled, the team is the one that was at work.
        began = [slot.began for slot in state.slots.values() if slot.began]
        self.roster.team_spec = began[-1].team_spec if began else None
        self.clients = Clients()
        self.entries: list[r.Entry] = []
        self.outbox: list[tuple[Origin, m.FromBoard]] = []
        self.stopping = False
        self._usage: dict[str, Usage] = {}  # in the problems that this board has finished

    def write(self, record: r.Record, cause: tuple[str, int] | None = None) -> None:
        entry = r.Entry(self.state.seq + 1, self.roster.now, record, cause)
        self.state.apply(entry)
        self.entries.append(entry)

    def receive(self, origin: Origin, message: m.ToBoard, now: float) -> None:
        self.roster.now = now
        name = self.roster.names.get(origin)
        if name is not None and self.roster.hear(name):
            self._announce(name)
        match message:
            case m.Reply() if name:
                self._reply(name, message)
            case m.Write() if not origin.guest:
                self._change(origin, message)
            case m.Ping() if name:
                self.roster.holders[name].notice = message.notice[:_LONGEST_NOTICE]
                self._resend(origin, set(message.holding))
                self.outbox.append((origin, self._pulse()))
            case m.Advise() | Ranked() if name == m.MANAGER:
                self._advise(message)
            case m.Hello():
                self._hello(origin, message)
            case m.Inquire() if not origin.guest:
                self.outbox.append((origin, self._overview(message)))
            case m.Shutdown() if not origin.guest:
                self.stopping = True
                self.outbox += [(peer, m.Goodbye()) for peer in (origin, *self.roster.names)]
            case m.Reply() | m.Ping() | m.Advise() | Ranked() if name is None:
                self.outbox.append((origin, m.Stranger()))
            case _:
                self.outbox.append((origin, m.Refused("that message is not an agent's to send.")))

    def tick(self, now: float) -> None:
        self.roster.now = now
        for name in self.roster.expire():
            self.write(r.Left(name))
        self.clients.keep({slot.submitted.run for slot in self.state.slots.values()})
        for run in self.clients.abandoned(now):
            self.cancel(run)
        self.outbox += [(origin, self._pulse()) for origin in self.clients.to_probe(now)]
        self._advance_all()

    def cancel(self, run: str | None, cause: tuple[str, int] | None = None) -> None:
        """End the unfinished problems of one run, or of all, with what they have."""
        slots = [slot for slot in self.state.slots.values() if run in (None, slot.submitted.run)]
        for slot in slots:
            ending = self._timed(slot, self._ending(slot, "it was interrupted"))
            last = slot is slots[-1]  # only then is the write applied in full
            self._finish(r.Finished(slot.submitted.problem, ending, True), cause if last else None)
        self._advance_all()

    def unreachable(self, origin: Origin) -> None:
        """A peer's connection is gone. Its lease runs on, but a successor may take its name."""
        self.clients.unreachable(origin, self.roster.now)
        if name := self.roster.names.get(origin):
            self.roster.holders[name].reachable = False

    def _hello(self, origin: Origin, hello: m.Hello) -> None:
        roster = self.roster
        if objection := roster.objection(origin, hello) or _other_search(hello):
            self.outbox.append((origin, m.Refused(objection)))
        elif roster.must_wait(origin, hello):
            if holder := roster.holders.get(hello.name):
                self.outbox.append((holder.origin, self._pulse()))  # fails if it has died
        else:
            self.outbox.append((origin, m.Welcome()))
            if roster.is_news(origin, hello):
                roster.admit(origin, replace(hello, files={}) if origin.guest else hello)
                self._announce(hello.name)

    def _announce(self, name: str) -> None:
        hello = self.roster.holders[name].hello
        if hello.declaration:
            self.write(r.Joined(hello.declaration, next(iter(hello.files), "")))
        self._advance_all()

    def _change(self, origin: Origin, write: m.Write) -> None:
        state, change, refusal = self.state, write.change, ""
        cause = write.client, write.number
        if isinstance(change, m.Submit):
            self.clients.submitted(change.run, origin)
        if write.number <= state.writes.get(write.client, 0):
            pass  # its acknowledgement was lost
        elif isinstance(change, m.Cancel):
            self.cancel(change.run, cause)
        elif not isinstance(change, m.Submit):
            self.write(change, cause)
        elif len(state.slots) >= m.MAX_PROBLEMS_IN_FLIGHT:
            refusal = f"The limit of {m.MAX_PROBLEMS_IN_FLIGHT:,} problems in flight is reached."
        else:
            number, spec = state.problems + 1, change.problem
            # Whatever was finished before its run began is there to be used, at any concurrency.
            before_run = min(state.finished_upto, number - 1 - spec.index)
            horizon = max(number - max(1, spec.options.concurrency), before_run, 0)
            self.write(r.Submitted(number, change.run, spec, horizon), cause)
            self._advance(state.slots[number])
        self.outbox.append((origin, m.Ack(write.number, state.seq, refusal)))

    def _advise(self, message: m.Advise | Ranked) -> None:
        slot = self.state.slots.get(message.problem)
        record = (
            r.Advised(message.problem, message.advice) if isinstance(message, m.Advise) else message
        )
        if slot and slot.problem and slot.problem.awaits(record):
            try:
                self.write(record)
            except Exception as error:
                self._give_up(slot, error)
            self._advance_all()

    def _reply(self, name: str, reply: m.Reply) -> None:
        key, origin = reply.key, self.roster.holders[name].origin
        slot = self.state.slots.get(key.problem)
        if not slot or not slot.problem or key not in slot.sent or slot.sent[key][0] != origin:
            return  # late, repeated, or not this member's to give
        if isinstance(reply.response, m.Behind):
            self._send(slot, key, origin, reply.response.have)
            return
        try:
            for decision in slot.problem.accept(key, name, reply.response):
                self._enact(slot, decision)
        except Exception as error:
            self._give_up(slot, error)
        if key.problem in self.state.slots and not slot.has_goals:
            self._advance(slot)
        else:  # a finished problem or goal may let others start
            self._advance_all()

    def _resend(self, origin: Origin, holding: set[m.Key]) -> None:
        now = self.roster.now
        for slot in self.state.slots.values():
            for key, (to, when) in slot.sent.items():
                if to == origin and key not in holding and now >= when + _RESEND_AFTER:
                    self._send(slot, key, origin)

    def _advance_all(self) -> None:
        for slot in list(self.state.slots.values()):
            self._advance(slot)

    def _advance(self, slot: Slot) -> None:
        """Log all that follows from a problem's state, then lease out its open work."""
        try:
            while (decision := self._decide(slot)) is not None:
                self._enact(slot, decision)
                if isinstance(decision, Ending):
                    return
        except Exception as error:
            self._give_up(slot, error)
            return
        leased = slot.problem.assignments(self.roster) if slot.problem and self._ready(slot) else {}
        slot.sent = {key: sent for key, sent in slot.sent.items() if key in leased}
        for key, name in leased.items():
            holder = self.roster.holders.get(name)
            if holder and (key not in slot.sent or slot.sent[key][0] != holder.origin):
                self._send(slot, key, holder.origin)

    def _ready(self, slot: Slot) -> bool:
        """Whether enough of the team has joined this board for a begun problem to go on."""
        return self.roster.team is not None or (slot.has_goals and not self.roster.gathering)

    def _must_wait(self, slot: Slot) -> bool:
        """Whether a problem that this one is to learn from is unfinished. No other run's counts."""
        own = slot.submitted
        latest = own.spec.index - max(1, own.spec.options.concurrency)
        for number, other in self.state.slots.items():
            if number > own.horizon:
                break
            if other.submitted.run == own.run and other.submitted.spec.index <= latest:
                return True
        return False

    def _decide(self, slot: Slot) -> Decision | None:
        roster, submitted = self.roster, slot.submitted
        team_spec, team, options = roster.team_spec, roster.team, submitted.spec.options
        if self._must_wait(slot):
            return None
        if team_spec and team is not None and slot.vetted is not team:
            slot.vetted = team
            began = r.Began(submitted.problem, team_spec, team, bool(slot.problem or slot.earlier))
            if slot.problem is None or not slot.problem.fits(began):
                found = " ".join(team_mistakes(team_spec, team, submitted.spec.requirements))
                return self._failure(slot, found.rstrip(".")) if found else began
        if slot.problem is None or not self._ready(slot):
            return None
        late = options.max_time is not None and roster.now - slot.clock >= options.max_time
        if late and (decision := slot.problem.stop("it reached the limit on time")):
            return decision
        return slot.problem.decide(roster, self._room_for_goals(slot) if slot.has_goals else 0)

    def _room_for_goals(self, slot: Slot) -> int:
        """How many more assignments its run may have in flight."""
        own = slot.submitted
        run = (one.problem for one in self.state.slots.values() if one.submitted.run == own.run)
        return own.spec.options.concurrency - sum(one.goals_in_hand for one in run if one)

    def _enact(self, slot: Slot, decision: Decision) -> None:
        if isinstance(decision, Ending):
            self._finish(r.Finished(slot.submitted.problem, self._timed(slot, decision)))
        else:
            self.write(decision)

    def _give_up(self, slot: Slot, error: Exception) -> None:
        """A record that cannot be applied is never logged. It costs its problem, and no other."""
        self._enact(slot, self._failure(slot, f"the board could not follow it: {error!r:.200}"))

    def _finish(self, finished: r.Finished, cause: tuple[str, int] | None = None) -> None:
        self.write(finished, cause)
        add_usage(self._usage, finished.ending.usage)
        pulse = self._pulse()
        self.outbox += [(origin, pulse) for origin in self.roster.names]

    def _ending(self, slot: Slot, reason: str) -> Ending:
        return slot.problem.ending(reason) if slot.problem else Ending("not_found", reason)

    def _failure(self, slot: Slot, reason: str) -> Ending:
        return replace(self._ending(slot, reason), status="failed", reason=reason, stopped="outage")

    def _timed(self, slot: Slot, ending: Ending) -> Ending:
        return replace(ending, seconds=self.roster.now - slot.clock if slot.began else 0.0)

    def _send(self, slot: Slot, key: m.Key, origin: Origin, have: int | None = None) -> None:
        assert slot.problem is not None
        slot.sent[key] = origin, self.roster.now
        own = self.roster.holders[self.roster.names[origin]].hello.declaration
        job = self.roster.shown_to(origin, slot.problem.job(key, own, have))
        self.outbox.append((origin, m.Assignment(key, job)))

    def _pulse(self) -> m.Pulse:
        return m.Pulse(list(self.state.slots), self.state.problems)

    def _standing(self, slot: Slot, detailed: bool) -> m.Standing:
        own, problem = slot.submitted, slot.problem
        ending = self._timed(slot, self._ending(slot, "it was interrupted")) if slot.began else None
        if ending and ending.outputs:  # those of all problems might not fit in one message
            ending = replace(ending, outputs={})
        standing = m.Standing(own.problem, own.run, own.spec.id, ending)
        if detailed and isinstance(problem, GoalProblem):
            ages = {key.step: self.roster.now - sent for key, (_, sent) in slot.sent.items()}
            return replace(standing, assignments=problem.in_flight(ages))
        if not detailed or not isinstance(problem, DesignProblem):
            return standing
        designs, constraints = problem.open.designs(), problem.open.constraints()
        return replace(standing, designs=designs, constraints=constraints)

    def _overview(self, inquiry: m.Inquire) -> m.Overview:
        state, roster = self.state, self.roster
        standings = [self._standing(slot, inquiry.detailed) for slot in state.slots.values()]
        finished = state.problems - len(state.slots)
        usage = dict(self._usage)
        for standing in standings:
            add_usage(usage, standing.ending.usage if standing.ending else {})
        return m.Overview(
            inquiry.number,
            state.seq,
            state.last_run,
            finished,
            roster.team_spec,
            roster.team,
            roster.presences(),
            standings,
            roster.files(),
            usage,
        )


def _other_search(hello: m.Hello) -> str:
    """Why a member could not read the others' tasks and findings, if it could not."""
    own = hello.declaration
    searches = hello.name == m.MEDIATOR or (own and own.part and not own.bare)
    if not searches or hello.search == TASKS:
        return ""
    return (
        f"it has search {hello.search}, and the blackboard has search {TASKS}. "
        "Install the same version of lteam on every host."
    )
