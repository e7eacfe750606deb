"""Assigning the goals of one problem: a fold over its records, which says what to write next."""

from collections import Counter, OrderedDict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from random import Random

from lteam.blackboard.goals.outputs import one_or_all
from lteam.blackboard.goals.tree import GoalTree, Instance
from lteam.protocol.goals.assignments import (
    Abandoned,
    Assigned,
    GoalRecord,
    Offered,
    Outcome,
    Play,
    Played,
    Postponed,
    Ranked,
    Withdrawn,
)
from lteam.protocol.goals.choice import choose, lawful
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Policy
from lteam.protocol.problem.problems import (
    Achievement,
    Ending,
    Fault,
    Problem,
    Status,
    Usage,
    add_faults,
    add_usage,
)
from lteam.protocol.problem.team_spec import TeamSpec

# Each job that an agent has in hand counts as this much risk, so that equals share the work.
QUEUEING = 0.05
MOST_SPENT = 1e100  # in one assignment, so that every sum is finite

Candidates = Mapping[
    str, Sequence[Candidate]
]  # the candidates who are present, for each goal class


class Scheduler:
    def __init__(
        self, number: int, problem: Problem, team_spec: TeamSpec, learned: Iterable[Policy] = ()
    ) -> None:
        """`learned` is what the manager last posted. It guides while the manager is down."""
        self.number = number
        self.problem = problem
        self.tree = GoalTree(team_spec, problem.requirements)
        self.history = History()
        self.offers: dict[int, Offered] = {}
        self.running: dict[int, Assigned] = {}
        self._guided = "policies" not in problem.options.without
        self._written = [one for one in team_spec.policies if self._guided or one.kind == "law"]
        self._learned = {policy.rule: policy for policy in learned if self._guided}
        self._rankings: dict[int, Ranked] = {}
        self._checked: Candidates | None = None  # among whom is the agent of every running job
        self._jobs = 0
        self._calls = 0
        self._postponed: OrderedDict[int, int] = OrderedDict()  # instance: the calls made by then
        self._failures: dict[int, Counter[tuple[str, str]]] = {}  # by instance, then candidate
        self._errors: dict[int, str] = {}
        self._faults: dict[str, Fault] = {}
        self._achievements: list[Achievement] = []
        self._usage: dict[str, Usage] = {}
        self._cost = 0.0
        self._progress: list[tuple[Assigned, Outcome]] = []  # each job that achieved its goal

    def go_on_as(self, number: int, problem: Problem) -> None:
        """Become a new submission of the same problem. Only the work in hand is lost."""
        for job in (*self.offers, *self.running):
            self.apply(Withdrawn(self.number, job))
        self.number, self.problem = number, problem

    def achieve_as(self, failed: "Scheduler") -> None:
        """Begin with what a failed problem had achieved, as far as this one unfolds alike."""
        for job, outcome in failed._progress:
            instances = self.tree.instances
            leaf = instances[job.instance] if job.instance < len(instances) else None
            if not leaf or (leaf.state, leaf.goal, leaf.values) != ("active", job.goal, job.values):
                return
            self.apply(job)
            self.apply(outcome)

    @property
    def achievers(self) -> set[str]:
        return {job.agent for job, _ in self._progress}

    def apply(self, record: GoalRecord) -> None:
        match record:
            case Offered():
                self._take(record.instance, record.job)
                self.offers[record.job] = record
            case Ranked() if record.job in self.offers:
                self._rankings[record.job] = record
                self._learned |= {policy.rule: policy for policy in record.policies}
            case Assigned():
                self._take(record.instance, record.job)
                self._forget_offer(record.job)
                self.running[record.job] = record
                self.history.add("assigned", record.agent, record.role, record.goal, record.values)
            case Outcome():
                self._conclude(record)
            case Withdrawn() if record.job in self.offers:
                self._release(self.offers[record.job].instance)
                self._forget_offer(record.job)
            case Withdrawn():
                job = self.running.pop(record.job)
                self.history.add("ended", job.agent, job.role, job.goal, job.values)
                self._release(job.instance)
            case Postponed():
                self._take(record.instance)
                self._postponed[record.instance] = self._calls
            case Abandoned():
                self._take(record.instance)
                self.tree.fail(self.tree.instances[record.instance], record.reason)
        while self._postponed and not self.tree.instances[next(iter(self._postponed))].open:
            self._postponed.popitem(last=False)

    def decide(
        self, present: Candidates, advised: bool, room: bool = True
    ) -> GoalRecord | Ending | None:
        """The next record to write, or None to wait. Nothing changes until it is applied.

        `present` must be a new object whenever it differs. `advised` says that the manager is up,
        and `room` that another job may start.
        """
        if present is not self._checked:
            for job in self.running.values():
                if all(one.agent != job.agent for one in present.get(job.goal, ())):
                    return Withdrawn(self.number, job.job)
            self._checked = present
        for offer in self.offers.values():
            if offer.job in self._rankings or not advised:
                return self._award(offer, present)
        busy = len(self.offers) + len(self.running)
        root, most = self.tree.root, self.problem.options.max_calls
        if not root.open:
            status: Status = "solved" if root.state == "achieved" else "failed"
            return None if busy else self.ending(status, root.reason)
        if most is not None and self._calls + busy >= most:
            return None if busy else self.ending("failed", f"It reached the limit of {most} calls.")
        return self._start(present, advised, bool(busy)) if room else None

    def ending(self, status: Status, reason: str) -> Ending:
        return Ending(
            status,
            reason,
            assignments=tuple(self._achievements),
            calls=self._calls,
            faults=dict(self._faults),
            usage=dict(self._usage),
            outputs=self.tree.outputs.by_name(),
            cost=self._cost,
        )

    def play(self, job: Assigned, inputs: Collection[str]) -> Play:
        """The task for an agent that reads these `inputs`.

        The history and the outputs take time to send, so it gets only those that it names.
        """
        seed = self._rng("play", job.job).getrandbits(32)
        context: dict[str, object] = {"goal": job.goal, "problem": self.problem.id, "seed": seed}
        if "history" in inputs:
            context["history"] = self.history.plain()
        leaf, goal = self.tree.instances[job.instance], self.tree.goals[job.goal]
        earlier = {
            name: one_or_all(self.tree.read(leaf, name))
            for name in self.tree.precedence.reads[job.goal]
            if name in inputs and name not in goal.parameters
        }
        return Play(job.role, job.values | earlier, context, goal.outputs)

    def outcome(self, number: int, played: Played) -> Outcome:
        """The record of an agent's reply. What does not fit the goals makes it a failure."""
        job = self.running[number]
        names = self.number, number, job.goal, job.role, job.agent, job.values
        seconds = played.seconds if 0 <= played.seconds < MOST_SPENT else 0.0
        if error := played.error or self._refusal(self.tree.instances[job.instance], played):
            return Outcome(*names, error, seconds=seconds)
        return Outcome(*names, "", played.events, played.outputs, played.cost, seconds)

    def _refusal(self, leaf: Instance, played: Played) -> str:
        if not 0 <= played.cost < MOST_SPENT:
            return f"its cost must be from 0 to {MOST_SPENT:g}, not {played.cost:g}."
        of_outputs = self.tree.outputs.refusal(self.tree.goals[leaf.goal].outputs, played.outputs)
        of_events = (self.tree.refusal(leaf, event) for event in played.events)
        return of_outputs or next(filter(None, of_events), "")

    def _start(self, present: Candidates, advised: bool, busy: bool) -> GoalRecord | None:
        ready = self.tree.ready.numbers
        if not ready and not self._postponed:
            return None
        rng = self._rng("draw", self._jobs)
        leaf = self.tree.instances[rng.choice(ready) if ready else next(iter(self._postponed))]
        fit = capable = present.get(leaf.goal, ())  # the fit ones have attempts left
        if failures := self._failures.get(leaf.number):
            attempts = self.tree.goals[leaf.goal].attempts
            fit = [one for one in capable if failures[one.agent, one.role] < attempts]
        allowed = tuple(lawful(fit, leaf.goal, leaf.values, self.history, self._written))
        if allowed:
            offer = Offered(self.number, self._jobs, leaf.goal, leaf.values, allowed, leaf.number)
            ask = advised and self._guided and len(allowed) > 1
            return offer if ask else self._award(offer, present)
        if fit or not capable:
            # An agent may yet join, or a law on the history may stop applying.
            if busy and not ready:
                return None
            if self._postponed.get(leaf.number) != self._calls:
                return Postponed(self.number, leaf.number)
        return Abandoned(self.number, leaf.number, self._why_not(leaf, capable, fit))

    def _award(self, offer: Offered, present: Candidates) -> Assigned | Withdrawn:
        ranked, candidates = self._rankings.get(offer.job), offer.candidates
        risks = ranked.risks if ranked and len(ranked.risks) == len(candidates) else ()
        expenses = ranked.expenses if ranked and len(ranked.expenses) == len(risks) else ()
        if candidates != (here := present.get(offer.goal, ())):
            kept = list(map(set(here).__contains__, candidates))
            candidates = tuple(compress(candidates, kept))
            risks, expenses = tuple(compress(risks, kept)), tuple(compress(expenses, kept))
        if risks and self.running:
            load = Counter(job.agent for job in self.running.values()).get
            pairs = zip(candidates, risks, strict=True)
            risks = tuple([risk + QUEUEING * load(one.agent, 0) for one, risk in pairs])
        learned = ranked.policies if ranked else self._learned.values() if candidates[1:] else ()
        policies = [*self._written, *(one for one in learned if one.kind == "guidance")]
        rng = self._rng("choose", offer.job)
        choice = choose(
            candidates, offer.goal, offer.values, self.history, policies, risks, rng, expenses
        )
        if choice is None or not self.tree.instances[offer.instance].open:
            return Withdrawn(self.number, offer.job)
        role, agent = choice.candidate.role, choice.candidate.agent
        job = (self.number, offer.job, offer.goal, role, agent, offer.values)
        return Assigned(*job, choice.suspended, offer.instance)

    def _conclude(self, outcome: Outcome) -> None:
        job = self.running.pop(outcome.job)
        leaf = self.tree.instances[job.instance]
        agent, role, goal, values = outcome.agent, outcome.role, outcome.goal, outcome.values
        self._calls += 1
        self._cost += outcome.cost
        add_usage(self._usage, {agent: Usage(1, outcome.seconds)})
        self.history.add("ended" if outcome.error else "achieved", agent, role, goal, values)
        if outcome.error:
            self._failures.setdefault(leaf.number, Counter())[agent, role] += 1
            self._errors[leaf.number] = f"{agent}: {outcome.error}"
            add_faults(self._faults, {agent: Fault(1, outcome.error, values)})
            self._release(leaf.number)
        else:
            self._achievements.append(Achievement(goal, role, agent, values))
            if leaf.open:
                self._progress.append((job, outcome))
                self.tree.achieve(leaf, outcome.events, outcome.outputs)

    def _why_not(
        self, leaf: Instance, capable: Sequence[Candidate], fit: Sequence[Candidate]
    ) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in leaf.values.items())
        words = [f"Nobody can achieve {leaf.goal}{f'({given})' if given else ''}."]
        if not capable:
            words.append("No agent that is present can play a role that achieves it.")
        words += [
            f"A law says: {law}"
            for law in self._written
            if len(lawful(fit, leaf.goal, leaf.values, self.history, [law])) < len(fit)
        ]
        if failures := self._failures.get(leaf.number):
            tally = (f"{agent} as {role} {n} times" for (agent, role), n in failures.items())
            words.append(f"It was failed by {', '.join(tally)}.")
            words.append(f"The last error, from {self._errors[leaf.number]}")
        return " ".join(words)

    def _take(self, instance: int, job: int = -1) -> None:
        self.tree.ready.discard(instance)
        self._postponed.pop(instance, None)
        self._jobs = max(self._jobs, job + 1)

    def _release(self, instance: int) -> None:
        if self.tree.instances[instance].open:
            self.tree.ready.add(instance)

    def _forget_offer(self, job: int) -> None:
        self.offers.pop(job, None)
        self._rankings.pop(job, None)

    def _rng(self, purpose: str, job: int) -> Random:
        """Randomness that a restart cannot lose."""
        return Random(f"{self.problem.seed}/{job}/{purpose}")
