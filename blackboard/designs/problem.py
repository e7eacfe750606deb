"""A design problem on the board: its cycles, its calls and its best design so far."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from lteam.blackboard.designs.budget import CallLimit
from lteam.blackboard.designs.call_checks import CallCheck, failed_unless_finite
from lteam.blackboard.designs.confirmation import confirms, unconfirmed
from lteam.blackboard.designs.cycles import CATCH_UP_CALLS, Cycles
from lteam.blackboard.designs.endings import design_ending
from lteam.blackboard.designs.incumbent import Incumbent
from lteam.blackboard.designs.ledger import Ledger
from lteam.blackboard.designs.open_designs import OpenDesigns
from lteam.blackboard.designs.routing import Router, Routing, is_routed
from lteam.blackboard.members.roster import Roster
from lteam.blackboard.problems import Decision, OpenProblem
from lteam.protocol.goals.assignments import Assigned, Outcome, Ranked, Withdrawn
from lteam.protocol.log import records as r
from lteam.protocol.log.notes import Note
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.problems import Ending, Problem
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.versions import SEARCH
from lteam.protocol.wire import messages as m


class DesignProblem(OpenProblem):
    """In each cycle the mediator plans a task for some parts, and their agents answer with calls.

    Once the search has ended, live calls confirm any reused ones that its designs rest on.
    """

    def __init__(
        self, began: r.Began, epoch: int, problem: Problem, fallback: r.PostedAdvice
    ) -> None:
        super().__init__(began, epoch, problem, fallback)
        self.opening: m.Opening | None = None
        self.parts: dict[str, list[Declaration]] = {}
        for own in began.declarations:
            self.parts.setdefault(own.part, []).append(own)
        self.routed = {p for p, team in self.parts.items() if is_routed(team, began.team_spec)}
        self.earlier: dict[str, list[CallBatch]] = {}  # the calls of other problems, by part
        # What outlasts a restart of the search:
        self.ledgers = {part: Ledger(team[0]) for part, team in self.parts.items()}
        self.incumbent = Incumbent()
        self.limit = CallLimit(problem.options.max_calls)
        self.search = SEARCH  # that made the logged plans
        self.open = OpenDesigns()
        self.warning = ""
        self.unaided = False  # the search broke, and goes without advice and earlier calls
        self.routing = Routing()
        # What does not:
        self.confirming: r.Confirming | None = None
        self.cycles = Cycles(self._free_calls())

    def take_over(self, earlier: OpenProblem) -> None:
        if not isinstance(earlier, DesignProblem):
            return
        earlier._drop_cycle()
        self.routing = earlier.routing
        for part in self.parts.keys() & earlier.parts.keys():
            team, ledger = self.parts[part], earlier.ledgers[part]
            if ledger.holds_for(earlier.parts[part], team, part in self.routed | earlier.routed):
                ledger.redeclare(team[0])
                self.ledgers[part] = ledger
        kept = all(self.ledgers[part] is earlier.ledgers.get(part) for part in self.parts)
        if kept and self.began.same_team(earlier.began):
            self.incumbent, self.open = earlier.incumbent, earlier.open
            self.limit.granted = earlier.limit.granted
        self._begin_search()
        self.resume()

    def resume(self) -> None:
        for ledger in self.ledgers.values():
            ledger.doubt()
        if self.confirming:
            self._confirm(self.confirming)

    def fits(self, began: r.Began) -> bool:
        """No design rests on calls of an edited model, and no search on another's findings."""
        return self.search == SEARCH and began == replace(self.began, resumes=began.resumes)

    def apply(self, record: r.ProblemRecord) -> None:
        match record:
            case r.Answered():
                self._answer(record)
            case r.Planned():
                self._plan(record)
            case r.Noted():
                self.cycles.noted, self.incumbent = record.cycle, self.incumbent.after(record.notes)
                self.open.fold(record.notes)
            case r.Advised():
                team = self.began.team_spec, self.began.declarations
                self.opening = m.Opening(self.problem, *team, record.advice)
            case r.Wanted():
                tried = self.ledgers[record.part].tried
                self.routers[record.part].want({point: tried(point) for point in record.points})
            case r.Paid(part=part) if part in self.routers:
                ledger = self.ledgers[part]
                (ledger.pay_confirming if self.confirming else ledger.pay_routed)(record)
                self.routers[part].apply(record)
            case r.Paid(part=part, call=call):
                self.cycles.paid[part][call.point] = call
                self.ledgers[part].pay(call)
            case Assigned():
                self.routing.assign(record)
            case Outcome() | Withdrawn():
                if (made := self.routing.end(record)) and self.confirming:
                    self._compare(*made)
            case r.Confirming():
                self._confirm(record)
            case r.Restarted():
                self._restart(record)

    def decide(self, roster: Roster, room: int) -> Decision | None:
        if self.opening is None:
            return self.unadvised(roster)
        if record := self.routing.decide(roster):
            return record
        if not self.confirming or self.routing.busy:
            return None
        if refuted := unconfirmed(self.ledgers, *self.incumbent.designs):
            return r.Restarted(self.number, "live calls disagree with logged ones", tuple(refuted))
        return self.ending(self.confirming.reason)

    def awaits(self, advice: r.Advised | Ranked) -> bool:
        return self.opening is None and isinstance(advice, r.Advised)

    def assignments(self, roster: Roster) -> dict[m.Key, str]:
        if self.opening is None:
            return {}
        cycle = len(self.cycles)
        if self._mediating:
            return {m.Key(self.number, self.epoch, cycle): m.MEDIATOR}
        leased = {}
        for part in self.cycles.planned.budgets if self.cycles.planned else self.routers:
            router = self.routers.get(part)
            if router and router.busy:
                for job, assigned in router.running.items():
                    leased[m.Key(self.number, self.epoch, job)] = assigned.agent
            elif self.cycles.planned and part not in self.cycles.answers:
                able = [own.name for own in self.parts[part] if not own.bare] or [m.MEDIATOR]
                host = next(filter(roster.present, able), able[0])
                leased[m.Key(self.number, self.epoch, cycle, part)] = host
        return leased

    def job(self, key: m.Key, own: Declaration | None, have: int | None) -> m.Job:
        if self._mediating:
            start = max(0, len(self.cycles) - 1 if have is None else have)
            cycles = self.cycles.since(start)
            return m.Mediate(start, cycles, None if start else self.opening)
        if not key.part:
            return m.Try(self.routing.asked(key.step)[1])
        assert self.cycles.planned is not None
        calls, router = self.cycles.calls[key.part], self.routers.get(key.part)
        start = len(calls) if have is None else max(0, have)
        reuses = "experience" not in self.problem.options.without
        reuses &= not (self.unaided or self.ledgers[key.part].refuted)
        return m.Perform(
            self.cycles.tasks[key.part],
            f"{self.problem.seed}/{key.step}/{key.part}",
            history=len(calls),
            start=start,
            budget=self.cycles.planned.budgets[key.part],
            free=self.cycles.free[key.part],
            recall=calls[start : start + CATCH_UP_CALLS],
            paid=list((router.settled if router else self.cycles.paid[key.part]).values()),
            routed=router is not None,
            stand_in_for=None if own else self.parts[key.part][0],
            earlier=None if start else self.earlier.get(key.part, []) * reuses,
            reuses=reuses,
        )

    def accept(self, key: m.Key, agent: str, response: m.Response) -> list[Decision]:
        number, part = self.number, key.part
        match response:
            case m.Plan() if self._mediating:
                return self._follow(response)
            case m.Diverged(reason) if self._mediating:
                return [r.Restarted(number, reason)]
            case m.Done(calls, finding) if part and finding and self._well_formed(part, calls):
                self.cycles.latest_findings[part] = finding
                seconds = sum(ledger.seconds for ledger in self.ledgers.values())
                return [
                    r.Answered(number, part, agent, calls, self.cycles.to_log(finding, seconds))
                ]
            case m.Called(call) if part in self.cycles.paid and self._well_formed(part, [call]):
                return [r.Paid(number, part, agent, call)] * (self.ledgers[part].unpaid(call) > 0)
            case m.Called(call) if not part and not self._mediating:
                part, point = self.routing.asked(key.step)
                call = failed_unless_finite(call)
                one_try = call.failures + call.ok == 1 and not call.reused
                if call.point == point and one_try and self._well_formed(part, [call]):
                    return [r.Paid(number, part, agent, call, key.step)]
            case m.Need(points) if part in self.routers:
                new = [p for p in dict.fromkeys(points) if p not in self.routers[part].tries]
                if self._well_formed(part, [Call(point) for point in new]):
                    return [r.Wanted(number, part, new)] if new else []
            case m.Down(error):
                return [self.ending(f"the model of {agent!r} was out of service {error:.500}")]
            case m.Broke(error):
                return [self._after_break(f"the search broke in {agent!r}: {error}")]
        return [self.ending(f"{agent!r} sent a reply that does not fit", broke=True)]

    def stop(self, reason: str) -> Decision | None:
        return None if self.confirming else self._conclude((), reason)

    def ending(self, reason: str, notes: Sequence[Note] = (), broke: bool = False) -> Ending:
        """`notes` are those that are yet to be logged."""
        ending = design_ending(self.ledgers, self.incumbent.after(notes), reason, broke)
        return replace(ending, cycles=len(self.cycles), warning=self.warning)

    @property
    def routers(self) -> dict[str, Router]:
        return self.routing.routers

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.began.team_spec, self.began.declarations)

    @cached_property
    def _checks(self) -> dict[str, CallCheck]:
        return {part: CallCheck(team[0], self.wiring) for part, team in self.parts.items()}

    def _well_formed(self, part: str, calls: list[Call]) -> bool:
        return self._checks[part].passes(calls)

    def _add_router(self, part: str, budget: int | None, preferred: str = "") -> None:
        assert self.opening is not None
        self.routers[part] = Router(self.number, self.opening, self.parts[part], budget, preferred)

    # Plans.

    @property
    def _mediating(self) -> bool:
        return not self.confirming and not (self.cycles.planned and self.cycles.tasks)

    def _follow(self, plan: m.Plan) -> list[Decision]:
        number, cycle = self.number, len(self.cycles)
        if self.cycles.planned:  # the board has restarted in this cycle
            if plan.digest != self.cycles.planned.digest:
                return [r.Restarted(number, "the search no longer plans as it did")]
            self.cycles.tasks = plan.tasks
            return []
        notes = plan.notes if cycle > self.cycles.noted else []
        noted = [r.Noted(number, cycle, notes)] if notes else []
        spent = sum(ledger.charged for ledger in self.ledgers.values())
        if not plan.tasks or not (budgets := self.limit.affordable(plan, spent)):
            reason = plan.reason or "it reached the limit on calls"
            return [*noted, self._conclude(notes, reason)]
        self.cycles.tasks, self.cycles.latest_findings = plan.tasks, {}
        return [*noted, r.Planned(number, cycle, budgets, SEARCH, plan.digest)]

    def _plan(self, planned: r.Planned) -> None:
        self.cycles.planned, self.search = planned, planned.search
        self.limit.note(planned)
        for part, budget in planned.budgets.items():
            if part in self.routed:
                self._add_router(part, budget)
            else:
                self.cycles.paid[part] = {}

    def _answer(self, record: r.Answered) -> None:
        part, ledger = record.part, self.ledgers[record.part]
        for call in record.calls:
            if part in self.routed:
                ledger.keep(call)
            else:
                ledger.pay(call)
                ledger.blame(record.agent, call)
        if self.cycles.answer(record):
            self._drop_cycle()

    # Beginning again.

    def _begin_search(self) -> None:
        self._drop_cycle()
        self.open = self.open.successor()
        self.cycles = Cycles(self._free_calls())

    def _free_calls(self) -> dict[str, list[Call]]:
        """Those of a routed part stay here, with its router."""
        return {part: [] if part in self.routed else it.live for part, it in self.ledgers.items()}

    def _after_break(self, reason: str) -> Decision:
        """Bad advice or earlier calls would fail every later problem too, so try without them."""
        advised = self.opening and self.opening.advice.learned.data
        if not self.unaided and (advised or any(self.earlier.values())):
            return r.Restarted(self.number, reason, unadvised=True)
        return self.ending(reason, broke=True)

    def _restart(self, record: r.Restarted) -> None:
        shown = self.incumbent.designs
        if any(design.calls[part].reused for design in shown for part in record.void):
            self._distrust(record.void, shown[0])
        for part in record.void:
            self.ledgers[part].void()
            for live in self.routers[part].settled.values():
                self.ledgers[part].keep(live)
        if record.void:
            self.incumbent, self.limit.granted, self.open = Incumbent(), {}, OpenDesigns()
        if record.unadvised and self.opening:
            advice = r.PostedAdvice(self.opening.advice.policies)
            self.opening, self.unaided = replace(self.opening, advice=advice), True
            self.warning = f"{record.reason}. It began again without what had been learned"
        self._begin_search()

    def _distrust(self, parts: Iterable[str], refuted: Design) -> None:
        """What was learned rests on the same calls. Their design may still be a good start."""
        assert self.opening is not None
        options = self.problem.options
        problem = replace(
            self.problem, options=replace(options, start=(*options.start, refuted.values))
        )
        advice = r.PostedAdvice(self.opening.advice.policies)
        self.opening = replace(self.opening, problem=problem, advice=advice)
        named = ", ".join(map(repr, parts))
        self.warning = f"live calls of {named} disagreed with earlier ones, which were set aside"

    def _drop_cycle(self) -> None:
        self.routing.drop_cycle()
        self.cycles.drop_plan()
        self.confirming = None

    # Ending.

    def _conclude(self, notes: Sequence[Note], reason: str) -> Decision:
        if self.opening and unconfirmed(self.ledgers, *self.incumbent.after(notes).designs):
            return r.Confirming(self.number, reason)
        return self.ending(reason, notes)

    def _confirm(self, record: r.Confirming) -> None:
        self._drop_cycle()
        self.confirming = record
        for part, points in unconfirmed(self.ledgers, *self.incumbent.designs).items():
            maker = self.ledgers[part].tried(points[0])[-1].agent
            self._add_router(part, None, maker)
            self.routers[part].want({point: [] for point in points})

    def _compare(self, part: str, live: Call) -> None:
        """A logged call is no longer in doubt if the live one at its point bears it out."""
        resting = (it for it in self.incumbent.designs if it.calls[part].point == live.point)
        relax = self.problem.options.relax
        if all(confirms(live, part, design, self.wiring, relax) for design in resting):
            self.ledgers[part].doubted.discard(live.point)
