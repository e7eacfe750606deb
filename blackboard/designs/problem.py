"""A design problem on the board: its cycles, its calls and its best design so far."""

import math
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lteam.blackboard.designs.confirmation import confirms, unconfirmed
from lteam.blackboard.designs.cycles import CATCH_UP_CALLS, Cycles
from lteam.blackboard.designs.endings import design_ending
from lteam.blackboard.designs.ledger import Ledger, still_hold
from lteam.blackboard.designs.open_designs import OpenDesigns
from lteam.blackboard.designs.routing import Router
from lteam.blackboard.members.admission import failed_unless_finite, well_formed
from lteam.blackboard.members.roster import Roster
from lteam.blackboard.problems import Decision, OpenProblem
from lteam.protocol.goals.assignments import Assigned, Outcome, Ranked, Withdrawn
from lteam.protocol.goals.history import History
from lteam.protocol.log.notes import Best, Note
from lteam.protocol.log.records import (
    Advised,
    Answered,
    Began,
    Confirming,
    Noted,
    Paid,
    Planned,
    PostedAdvice,
    ProblemRecord,
    Restarted,
    Wanted,
)
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call, Declaration, Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.problems import Ending, Problem
from lteam.protocol.problem.shortlists import Shortlist
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.versions import SEARCH
from lteam.protocol.wire.messages import (
    MEDIATOR,
    Broke,
    Called,
    Cycle,
    Diverged,
    Done,
    Down,
    Job,
    Key,
    Mediate,
    Need,
    Opening,
    Perform,
    Plan,
    Response,
    Try,
)

Budgets = dict[str, int | None]


class DesignProblem(OpenProblem):
    def __init__(self, began: Began, epoch: int, problem: Problem, fallback: PostedAdvice) -> None:
        super().__init__(began, epoch, problem, fallback)
        self.opening: Opening | None = None
        self.parts: dict[str, list[Declaration]] = {}
        for own in began.declarations:
            self.parts.setdefault(own.part, []).append(own)
        self.routed = set(filter(self._is_routed, self.parts))
        self.earlier: dict[str, list[CallBatch]] = {}  # the calls of other problems, by part
        # What outlasts a restart of the search:
        self.ledgers = {part: Ledger(team[0]) for part, team in self.parts.items()}
        self.best: Design | None = None
        self.shortlist = Shortlist()
        self.granted: dict[int, Budgets] = {}  # to each plan so far, by its digest
        self.search = SEARCH  # that made the logged plans
        self.open = OpenDesigns()
        self.warning = ""
        self.unaided = False  # the search broke, and goes without advice and earlier calls
        self.history = History()
        self.jobs = 0
        # The cycle in hand:
        self.planned: Planned | None = None
        self.answers: dict[str, Done] = {}
        self.paid: dict[str, dict[Point, Call]] = {}
        self.routers: dict[str, Router] = {}
        self.confirming: Confirming | None = None
        # Not in the log. After a restart the mediator gives the tasks again.
        self._tasks: dict[str, bytes] = {}
        self._begin_search()

    def take_over(self, earlier: OpenProblem) -> None:
        if not isinstance(earlier, DesignProblem):
            return
        earlier._drop_cycle()
        self.history, self.jobs = earlier.history, earlier.jobs
        for part in self.parts.keys() & earlier.parts.keys():
            before, team, ledger = earlier.parts[part], self.parts[part], earlier.ledgers[part]
            # No agent sees a routed part's free calls, and those of old logs have no digest.
            routed = part in self.routed | earlier.routed
            checks_rows = not routed and all(call.rows for call in ledger.calls.values())
            hold = (still_hold(*pair, checks_rows) for pair in zip(before, team, strict=True))
            if len(before) == len(team) and all(hold):
                ledger.redeclare(team[0])
                self.ledgers[part] = ledger
        kept = all(self.ledgers[part] is earlier.ledgers.get(part) for part in self.parts)
        if kept and self.began.same_team(earlier.began):
            self.best, self.granted, self.open = earlier.best, earlier.granted, earlier.open
            self.shortlist = earlier.shortlist
        self._begin_search()
        self.resume()

    def resume(self) -> None:
        for ledger in self.ledgers.values():
            ledger.doubt()
        if self.confirming:
            self._confirm(self.confirming)

    def fits(self, began: Began) -> bool:
        """No design rests on calls of an edited model, and no search on another's findings."""
        return self.search == SEARCH and began == replace(self.began, resumes=began.resumes)

    def apply(self, record: ProblemRecord) -> None:
        match record:
            case Answered():
                self._answer(record)
            case Planned():
                self._plan(record)
            case Noted():
                self.noted, self.best = record.cycle, self._best_with(record.notes)
                self.shortlist = self._shortlist_with(record.notes)
                self.open.fold(record.notes)
            case Advised():
                team = self.began.team_spec, self.began.declarations
                self.opening = Opening(self.problem, *team, record.advice)
            case Wanted():
                tried = self.ledgers[record.part].tried
                self.routers[record.part].want({point: tried(point) for point in record.points})
            case Paid(part=part) if part in self.routers:
                ledger = self.ledgers[part]
                (ledger.pay_confirming if self.confirming else ledger.pay_routed)(record)
                self.routers[part].apply(record)
            case Paid(part=part, call=call):
                self.paid[part][call.point] = call
                self.ledgers[part].pay(call)
            case Assigned():
                self.jobs = record.job + 1
                self.history.add("assigned", record.agent, record.role, record.goal, record.values)
                self.routers[record.goal].apply(record)
            case Outcome() | Withdrawn():
                self._end_job(record)
            case Confirming():
                self._confirm(record)
            case Restarted():
                self._restart(record)

    def decide(self, roster: Roster, room: int) -> Decision | None:
        if self.opening is None:
            return self.unadvised(roster)
        for router in self.routers.values():
            if record := router.decide(roster, self.history, self.jobs):
                return record
        if not self.confirming or any(router.busy for router in self.routers.values()):
            return None
        if refuted := unconfirmed(self.ledgers, *self._shown):
            return Restarted(self.number, "live calls disagree with logged ones", tuple(refuted))
        return self.ending(self.confirming.reason)

    def awaits(self, advice: Advised | Ranked) -> bool:
        return self.opening is None and isinstance(advice, Advised)

    def assignments(self, roster: Roster) -> dict[Key, str]:
        if self.opening is None:
            return {}
        cycle = len(self.cycles)
        if self._mediating:
            return {Key(self.number, self.epoch, cycle): MEDIATOR}
        leased = {}
        for part in self.planned.budgets if self.planned else self.routers:
            router = self.routers.get(part)
            if router and router.busy:
                for job, assigned in router.running.items():
                    leased[Key(self.number, self.epoch, job)] = assigned.agent
            elif self.planned and part not in self.answers:
                able = [own.name for own in self.parts[part] if not own.bare] or [MEDIATOR]
                host = next(filter(roster.present, able), able[0])
                leased[Key(self.number, self.epoch, cycle, part)] = host
        return leased

    def job(self, key: Key, own: Declaration | None, have: int | None) -> Job:
        if self._mediating:
            start = max(0, len(self.cycles) - 1 if have is None else have)
            cycles = self.cycles.since(start, last_is_latest=not self.planned)
            return Mediate(start, cycles, None if start else self.opening)
        if not key.part:
            return Try(self._point_of(key.step))
        assert self.planned is not None
        calls, router = self.calls[key.part], self.routers.get(key.part)
        start = len(calls) if have is None else max(0, have)
        reuses = "experience" not in self.problem.options.without
        reuses &= not (self.unaided or self.ledgers[key.part].refuted)
        return Perform(
            self._tasks[key.part],
            f"{self.problem.seed}/{key.step}/{key.part}",
            history=len(calls),
            start=start,
            budget=self.planned.budgets[key.part],
            free=self.free[key.part],
            recall=calls[start : start + CATCH_UP_CALLS],
            paid=list((router.settled if router else self.paid[key.part]).values()),
            routed=router is not None,
            stand_in_for=None if own else self.parts[key.part][0],
            earlier=None if start else self.earlier.get(key.part, []) * reuses,
            reuses=reuses,
        )

    def accept(self, key: Key, agent: str, response: Response) -> list[Decision]:
        number, part = self.number, key.part
        match response:
            case Plan() if self._mediating:
                return self._follow(response)
            case Diverged(reason) if self._mediating:
                return [Restarted(number, reason)]
            case Done(calls, finding) if part and finding and self._well_formed(part, calls):
                self.cycles.latest_findings[part] = finding
                seconds = sum(ledger.seconds for ledger in self.ledgers.values())
                return [Answered(number, part, agent, calls, self.cycles.to_log(finding, seconds))]
            case Called(call) if part in self.paid and self._well_formed(part, [call]):
                return [Paid(number, part, agent, call)] * (self.ledgers[part].unpaid(call) > 0)
            case Called(call) if not part and not self._mediating:
                own, call = self._router_of(key.step).own, failed_unless_finite(call)
                asked = self._point_of(key.step)
                if (
                    call.point == asked
                    and call.failures + call.ok == 1
                    and not call.reused
                    and well_formed(own, [call])
                ):
                    return [Paid(number, own.part, agent, call, key.step)]
            case Need(points) if part in self.routers:
                new = [p for p in dict.fromkeys(points) if p not in self.routers[part].tries]
                if self._well_formed(part, [Call(point) for point in new]):
                    return [Wanted(number, part, new)] if new else []
            case Down(error):
                return [self.ending(f"the model of {agent!r} was out of service {error:.500}")]
            case Broke(error):
                reason = f"the search broke in {agent!r}: {error}"
                # Bad advice or calls would otherwise fail every later problem of the workspace.
                advised = self.opening and self.opening.advice.learned.data
                if not self.unaided and (advised or any(self.earlier.values())):
                    return [Restarted(number, reason, unadvised=True)]
                return [self._ending((), reason, broke=True)]
        return [self._ending((), f"{agent!r} sent a reply that does not fit", broke=True)]

    def stop(self, reason: str) -> Decision | None:
        return None if self.confirming else self._conclude((), reason)

    def ending(self, reason: str) -> Ending:
        return self._ending((), reason)

    @property
    def _shown(self) -> list[Design]:
        return [self.best, *self.shortlist.designs] if self.best else []

    # Plans.

    @property
    def _mediating(self) -> bool:
        return not self.confirming and not (self.planned and self._tasks)

    def _follow(self, plan: Plan) -> list[Decision]:
        number, cycle = self.number, len(self.cycles)
        if self.planned:  # the board has restarted in this cycle
            if plan.digest != self.planned.digest:
                return [Restarted(number, "the search no longer plans as it did")]
            self._tasks = plan.tasks
            return []
        notes = plan.notes if cycle > self.noted else []
        noted = [Noted(number, cycle, notes)] if notes else []
        if not plan.tasks or not (budgets := self._affordable(plan)):
            reason = plan.reason or "it reached the limit on calls"
            return [*noted, self._conclude(notes, reason)]
        self._tasks, self.cycles.latest_findings = plan.tasks, {}
        return [*noted, Planned(number, cycle, budgets, SEARCH, plan.digest)]

    def _affordable(self, plan: Plan) -> Budgets:
        """A search that began again knows only of the calls that it has asked for since."""
        most = self.problem.options.max_calls
        if most is None or plan.digest in self.granted:  # it retraces steps that are paid for
            return self.granted.get(plan.digest, plan.budgets)
        left = most - sum(ledger.charged for ledger in self.ledgers.values())
        if sum(math.inf if one is None else one for one in plan.budgets.values()) <= left:
            return plan.budgets
        share = left // len(plan.budgets)
        return dict.fromkeys(plan.budgets, share) if share > 0 else {}

    def _plan(self, planned: Planned) -> None:
        self.planned, self.search = planned, planned.search
        if self.problem.options.max_calls is not None:
            self.granted[planned.digest] = planned.budgets
        for part, budget in planned.budgets.items():
            if part in self.routed:
                self.routers[part] = self._router(part, budget)
            else:
                self.paid[part] = {}

    def _answer(self, record: Answered) -> None:
        assert self.planned is not None
        part, ledger = record.part, self.ledgers[record.part]
        for call in record.calls:
            if part in self.routed:
                ledger.keep(call)
            else:
                ledger.pay(call)
                ledger.blame(record.agent, call)
        self.calls[part] += record.calls
        self.answers[part] = Done(record.calls, record.finding)
        self.cycles.count_logged(record.finding)
        if len(self.answers) == len(self.planned.budgets):
            answers = {part: self.answers[part] for part in self.planned.budgets}
            self.cycles.finished.append(Cycle(self.planned.digest, answers))
            self._drop_cycle()

    # Beginning again.

    def _begin_search(self) -> None:
        self._drop_cycle()
        self.open = self.open.successor()
        self.cycles = Cycles()
        self.noted = -1  # the last cycle whose notes are logged
        # What each part's agent is told: first the calls that are free, and then its history.
        # A routed part's free calls stay here, with its router.
        self.calls = {
            part: [] if part in self.routed else ledger.live
            for part, ledger in self.ledgers.items()
        }
        self.free = {part: len(calls) for part, calls in self.calls.items()}

    def _restart(self, record: Restarted) -> None:
        if self.best and any(it.calls[part].reused for it in self._shown for part in record.void):
            self._distrust(record.void, self.best)
        for part in record.void:
            self.ledgers[part].void()
            for live in self.routers[part].settled.values():
                self.ledgers[part].keep(live)
        if record.void:
            self.best, self.granted, self.open = None, {}, OpenDesigns()
            self.shortlist = Shortlist()
        if record.unadvised and self.opening:
            advice = PostedAdvice(self.opening.advice.policies)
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
        advice = PostedAdvice(self.opening.advice.policies)
        self.opening = replace(self.opening, problem=problem, advice=advice)
        named = ", ".join(map(repr, parts))
        self.warning = f"live calls of {named} disagreed with earlier ones, which were set aside"

    def _drop_cycle(self) -> None:
        for router in self.routers.values():
            for job in router.running.values():
                self.history.add("ended", job.agent, job.role, job.goal, job.values)
        self.planned, self.confirming = None, None
        self.answers, self.paid, self.routers = {}, {}, {}

    # Ending.

    def _best_with(self, notes: Iterable[Note]) -> Design | None:
        """A search that began again posts designs that are worse than the one that was kept."""
        best = self.best
        for note in notes:
            if isinstance(note, Best) and (best is None or note.design.rank <= best.rank):
                best = note.design
        return best

    def _shortlist_with(self, notes: Sequence[Note]) -> Shortlist:
        return next((it for it in reversed(notes) if isinstance(it, Shortlist)), self.shortlist)

    def _conclude(self, notes: Sequence[Note], reason: str) -> Decision:
        shown = self._best_with(notes), *self._shortlist_with(notes).designs
        if self.opening and unconfirmed(self.ledgers, *shown):
            return Confirming(self.number, reason)
        return self._ending(notes, reason)

    def _confirm(self, record: Confirming) -> None:
        self._drop_cycle()
        self.confirming = record
        for part, points in unconfirmed(self.ledgers, *self._shown).items():
            maker = self.ledgers[part].tried(points[0])[-1].agent
            self.routers[part] = self._router(part, None, maker)
            self.routers[part].want({point: [] for point in points})

    def _ending(self, notes: Sequence[Note], reason: str, broke: bool = False) -> Ending:
        """`notes` are those that are yet to be logged."""
        best, listed = self._best_with(notes), self._shortlist_with(notes)
        ending = design_ending(self.ledgers, best, listed, reason, broke)
        return replace(ending, cycles=len(self.cycles), warning=self.warning)

    # Calls that are assigned one by one.

    def _is_routed(self, part: str) -> bool:
        own, *others = self.parts[part]
        laws = (policy for policy in self.began.team_spec.policies if policy.kind == "law")
        ruled = any(law.goal in ("", part) and law.agent in ("", own.name) for law in laws)
        return ruled or bool(others) or own.bare

    def _router(self, part: str, budget: int | None, preferred: str = "") -> Router:
        assert self.opening is not None
        return Router(self.number, self.opening, self.parts[part], budget, preferred)

    def _end_job(self, record: Outcome | Withdrawn) -> None:
        router = self._router_of(record.job)
        job = router.running[record.job]
        achieved = isinstance(record, Outcome) and not record.error
        names = job.agent, job.role, job.goal
        self.history.add("achieved" if achieved else "ended", *names, job.values)
        router.apply(record)
        if self.confirming and achieved:
            live = router.settled[router.own.point(job.values)]
            wiring = Wiring(self.began.team_spec, self.began.declarations)
            resting = (it for it in self._shown if it.calls[job.goal].point == live.point)
            relax = self.problem.options.relax
            if all(confirms(live, job.goal, design, wiring, relax) for design in resting):
                self.ledgers[job.goal].doubted.discard(live.point)

    def _router_of(self, job: int) -> Router:
        return next(router for router in self.routers.values() if job in router.running)

    def _point_of(self, job: int) -> Point:
        router = self._router_of(job)
        return router.own.point(router.running[job].values)

    def _well_formed(self, part: str, calls: list[Call]) -> bool:
        return well_formed(self.parts[part][0], calls)
