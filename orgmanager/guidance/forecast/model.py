"""The risk and the expense of a try at one goal class, from all of a goal's parameters."""

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lteam.orgmanager.guidance.faults.features import Floats
from lteam.orgmanager.guidance.forecast.encoding import Inputs
from lteam.orgmanager.guidance.forecast.gaussian_process import (
    GaussianProcess,
    Kernel,
    Prior,
    Try,
    normal_cdf,
)
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.problem.parameters import Domain, Values

RISK = Prior((6.0, 12.0, 1.5, 1.0, 2.0, 0.1), shared=0.3, binary=True)
RISK_MEAN = -1.5
EXPENSE = Prior((0.4, 0.6, 1.2, 0.3, 0.03, 0.005), shared=0.4, binary=False)  # of its logarithm
# An agent counts as so many deviations better than it is expected to be, so that it gets tried.
OPTIMISM = 0.2
# On time or cost it is THRIFT for each factor e by which all that was spent exceeds one try.
THRIFT, MOST_OPTIMISM = 0.35, 3.0
FREE = 1e-3  # a try that costs nothing counts as this share of the cheapest that does not
# A first try may be all imports. If it took under WARM_UP seconds and earned the agent no other,
# its time is forgotten once the class has taken SECOND_CHANCE times as long.
WARM_UP, SECOND_CHANCE = 30.0, 5.0

WINDOW = 900  # tries remembered. Then it forgets the older third
GROWTH = 1.3  # of the tries or, while it does not lead, of the failures, between two fits
LEAST_TO_FIT = 12
LONGEST_REST = 300  # failures between two fits, while it does not lead
# The nats by which it starts ahead of the faults, with several numbers to go by and without.
HEAD_START, HANDICAP = 10.0, -15.0

Player = tuple[str, str]  # an agent and a role


class Seen(Struct, frozen=True, array_like=True):
    player: Player
    values: Values
    time: int  # counts the tries at this class
    instance: int  # the time of the first try at the same goal
    failed: bool | None  # None where a dropped policy excuses it
    spent: float | None
    surprise: float  # the log loss of the faults' own forecast


class Record(Struct):
    """All that a forecast follows from. Its Gaussian processes are rebuilt from this."""

    seen: list[Seen] = []
    time: int = 0
    failures: int = 0
    players: list[Player] = []
    inputs: Inputs = Inputs()
    risk: Kernel = Kernel()
    expense: Kernel = Kernel()
    mean_expense: float = 0.0  # of the logarithms
    least_expense: float = 0.0
    spent: float = 0.0  # in all
    # The seconds of each agent's only try; 0 once it has had its chance.
    firsts: dict[str, float] = {}
    fit_time: int = 0
    fit_failures: int = 0
    leads: bool = False  # it foretells failures better than the faults do

    def without(self, agents: Container[str], expenses: bool) -> "Record":
        """Less the tries of these agents, and all that was fitted."""
        kept = [one for one in self.seen if one.player[0] not in agents]
        kept = [replace(one, spent=None) if expenses else one for one in kept]
        return Record(kept, self.time, sum(bool(one.failed) for one in kept))


class Forecast:
    def __init__(self, record: Record, domains: Mapping[str, Domain | None], minimize: str) -> None:
        self.record, self._domains = record, domains
        self._frugal, self._timed = bool(minimize), minimize == "seconds"
        numbers = sum(bool(domain and domain.numeric) for domain in domains.values())
        self._start = HEAD_START if numbers > 1 else HANDICAP
        # Faults can say all there is to say about one parameter with a few choices.
        self._of_use = len(domains) > 1 or any(d and not d.choices for d in domains.values())
        self._reset()

    @property
    def in_charge(self) -> bool:
        return self._frugal or self.record.leads

    def meet(self, candidates: Iterable[Candidate]) -> None:
        record = self.record
        known = {*record.players, *(one.player for one in record.seen)}
        players = sorted(known | {(one.agent, one.role) for one in candidates})
        if players != record.players:
            record.players, record.inputs = players, self._inputs()
            shape = len(record.inputs.scales), record.inputs.size, len(players)
            record.risk = record.expense = Kernel(*shape)
            self._reset()
            self._fit()

    def predict(
        self, candidates: Sequence[Candidate], values: Values, instance: int | None
    ) -> tuple[list[float], list[float]]:
        """Each one's chance of failing, and what its try would take of what the team minimizes."""
        record, time = self.record, self.record.time + 1
        agents = [self._numbers[one.agent, one.role] for one in candidates]
        goal = Try(-1, record.inputs.place(values), instance or time, time)
        self._catch_up()
        means, variances = self._risk.predict(agents, goal)
        if not self._frugal:
            return _chances(means, variances, OPTIMISM), []
        logs, spreads = self._expense.predict(agents, goal)
        # The less a try would add to all that has been spent, the more of a gamble it may be.
        optimism = np.clip(THRIFT * (math.log(record.spent or 1.0) - logs), 0, MOST_OPTIMISM)
        expenses = np.exp(np.minimum(logs - optimism * np.sqrt(spreads), 300))
        return _chances(means, variances, optimism / 2), [float(f"{one:.4g}") for one in expenses]

    def add(self, seen: Seen) -> None:
        record = self.record
        record.seen.append(seen)
        record.time, record.failures = seen.time, record.failures + bool(seen.failed)
        record.spent += seen.spent or 0.0
        if self._timed and seen.spent:
            self._allow_for_warming_up(seen.player[0], seen.spent)
        if full := len(record.seen) >= WINDOW:
            del record.seen[: WINDOW // 3]
            self._reset()
        if self.in_charge:
            due = full or record.time - record.fit_time >= (1 - 1 / GROWTH) * len(record.seen)
        else:
            since = record.failures - record.fit_failures
            due = since > min((GROWTH**2 - 1) * record.fit_failures, LONGEST_REST)
        if due or (seen.spent and not record.least_expense):
            self._fit()

    def forget(self, unwanted: Callable[[Seen], bool]) -> None:
        record = self.record
        if gone := [one for one in record.seen if unwanted(one)]:
            record.seen = [one for one in record.seen if not unwanted(one)]
            kept = sum(one.time < gone[0].time for one in record.seen)
            self._risk.count = min(self._risk.count, len(_judged(record.seen[:kept])))
            self._expense.count = min(self._expense.count, len(_measured(record.seen[:kept])))
            if gone[0].time <= record.fit_time:
                self._fit()

    def excuse(self, covered: Callable[[Seen], bool]) -> None:
        """Forget how these tries went, but not what they took."""
        record = self.record
        record.seen = [
            replace(s, failed=None, surprise=0.0) if covered(s) else s for s in record.seen
        ]
        self._reset()
        self._fit()

    def _allow_for_warming_up(self, agent: str, seconds: float) -> None:
        record = self.record
        record.firsts[agent] = seconds * (agent not in record.firsts and seconds < WARM_UP)
        for name, first in record.firsts.items():
            if 0 < first * SECOND_CHANCE < record.spent:
                record.firsts[name] = 0.0
                record.seen = [
                    replace(s, spent=None) if s.player[0] == name else s for s in record.seen
                ]
                self._reset()

    def _fit(self) -> None:
        record, seen = self.record, self.record.seen
        record.fit_time, record.fit_failures = record.time, record.failures
        lead = self._start + sum(one.surprise for one in seen)
        record.leads = self._of_use and lead > 0 and any(one.failed for one in seen)
        if not self.in_charge:
            return
        inputs = self._inputs()
        self._catch_up()
        if self._risk.count >= LEAST_TO_FIT:
            record.risk = self._risk.fitted(_places(inputs, _judged(seen)))
        if self._expense.count >= LEAST_TO_FIT:
            record.expense = self._expense.fitted(_places(inputs, _measured(seen)))
        record.inputs = inputs
        record.least_expense = min((one.spent for one in seen if one.spent), default=0.0)
        record.mean_expense = fmean([self._logarithm(one) for one in _measured(seen)] or [0.0])
        self._reset()
        self._catch_up()
        record.leads &= lead > self._risk.loss

    def _catch_up(self) -> None:
        seen = self.record.seen
        for one in _judged(seen)[self._risk.count :]:
            self._risk.add(self._try(one), bool(one.failed))
        for one in _measured(seen)[self._expense.count :] if self._frugal else ():
            self._expense.add(self._try(one), self._logarithm(one))

    def _reset(self) -> None:
        record = self.record
        self._numbers = {player: number for number, player in enumerate(record.players)}
        self._risk = GaussianProcess(RISK, record.risk, RISK_MEAN)
        self._expense = GaussianProcess(EXPENSE, record.expense, record.mean_expense)

    def _inputs(self) -> Inputs:
        firsts = [one.values for one in self.record.seen if one.time == one.instance]
        return Inputs.of(self._domains, firsts)

    def _try(self, seen: Seen) -> Try:
        place = self.record.inputs.place(seen.values)
        return Try(self._numbers[seen.player], place, seen.instance, seen.time)

    def _logarithm(self, seen: Seen) -> float:
        return math.log(seen.spent or FREE * self.record.least_expense or 1.0)


def _chances(means: Floats, variances: Floats, optimism: Floats | float) -> list[float]:
    margins = (means - optimism * np.sqrt(variances)) / np.sqrt(1 + variances)
    return [round(normal_cdf(margin), 6) for margin in margins]


def _judged(seen: Iterable[Seen]) -> list[Seen]:
    return [one for one in seen if one.failed is not None]


def _measured(seen: Iterable[Seen]) -> list[Seen]:
    return [one for one in seen if one.spent is not None]


def _places(inputs: Inputs, seen: Sequence[Seen]) -> Floats:
    return np.array([inputs.place(one.values) for one in seen]).reshape(len(seen), inputs.size)
