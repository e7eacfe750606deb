"""The calls of finished problems, for later ones to reuse. It is a bounded fold over the log."""

import math
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from lteam.protocol.log.records import Submitted
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.parameters import Value, Values

MOST_PROBLEMS, MOST_BYTES = 1_000, 16 * 2**20  # beyond these, the oldest calls are dropped
MOST_CALLS, MOST_NUMBERS = 3_000, 400_000  # that one part is given for one problem
OTHER_WEIGHT = 0.1  # of a requirement that a part does not read, in finding the nearest problems

Team = Sequence[Declaration]  # the agents that offer one part


class Deposit(Struct, frozen=True, array_like=True):
    """The calls that one finished problem made, by model."""

    seq: int  # the entry that finished it
    problem: int
    run: str
    index: int
    cancelled: bool
    requirements: Values
    batches: dict[str, tuple[int, CallBatch]]  # each with its number of calls
    refuted: tuple[str, ...]  # the models whose earlier calls it found to be wrong

    @property
    def size(self) -> int:
        return sum(len(batch.data) for _, batch in self.batches.values())


class Archive(Struct):
    deposits: list[Deposit] = []  # oldest first
    size: int = 0

    def add(
        self,
        seq: int,
        submitted: Submitted,
        cancelled: bool,
        calls: Iterable[tuple[Team, Sequence[Call]]],
        refuted: Iterable[Team] = (),
    ) -> None:
        """Take in each part's calls, oldest first. Adding an entry twice does nothing."""
        if self.deposits and seq <= self.deposits[-1].seq:
            return
        spec, batches = submitted.spec, {}
        for team, made in calls if "learning" not in spec.options.without else ():
            own = team[0]
            if (model := _model(team)) and (kept := made[-_room(own) :]):
                batches[model] = (
                    len(kept),
                    CallBatch.of(own.inputs, own.outputs, own.readings, kept),
                )
        wrong = tuple(map(_model, refuted))
        if batches or wrong:
            place = seq, submitted.problem, submitted.run, spec.index
            self.deposits.append(Deposit(*place, cancelled, spec.requirements, batches, wrong))
            self.size += self.deposits[-1].size
        while len(self.deposits) > MOST_PROBLEMS or (self.size > MOST_BYTES and self.deposits[1:]):
            self.size -= self.deposits.pop(0).size

    def select(
        self, seq: int, submitted: Submitted, parts: Mapping[str, Team]
    ) -> dict[str, list[CallBatch]]:
        """For a problem that begins at this entry: each part's batches, the nearest first."""
        wanted = submitted.spec.requirements
        visible = [
            (one, {name: _gap(new, one.requirements.get(name)) for name, new in wanted.items()})
            for one in reversed(self.deposits)
            if one.seq < seq and _precedes(one, submitted)
        ]
        return {part: _nearest(visible, team) for part, team in parts.items()}


def _precedes(deposit: Deposit, submitted: Submitted) -> bool:
    """Whether it is sure to have finished, however the problems in flight were timed."""
    if deposit.run != submitted.run:
        return deposit.problem <= submitted.horizon
    spec = submitted.spec
    return not deposit.cancelled and deposit.index <= spec.index - max(1, spec.options.concurrency)


def _nearest(
    newest_first: Iterable[tuple[Deposit, dict[str, float]]], team: Team
) -> list[CallBatch]:
    model, own, found = _model(team), team[0], []
    for deposit, gaps in newest_first:
        if model in deposit.batches:
            weighted = (gap * (1 if n in own.inputs else OTHER_WEIGHT) for n, gap in gaps.items())
            found.append((math.fsum(weighted), *deposit.batches[model]))
        if model in deposit.refuted:
            break
    batches, room = [], _room(own)
    for _, count, batch in sorted(found, key=lambda one: one[0]):
        if count <= room:
            batches.append(batch)
            room -= count
    return batches


def _model(team: Team) -> str:
    """Empty if its calls cannot be told from an edited model's.

    Nobody checks the rows that a bare agent was given, so its catalogues count too.
    """
    keys = sorted(own.key + own.fingerprint * own.bare for own in team)
    return " ".join([team[0].part, *keys]) if all(own.key for own in team) else ""


def _room(own: Declaration) -> int:
    """How many of a part's calls are kept of one problem, or handed to one."""
    numbers = 1 + len(own.inputs) + len(own.outputs) + len(own.readings)
    return max(min(MOST_CALLS, MOST_NUMBERS // numbers), 1)


def _gap(new: Value, old: Value | None) -> float:
    """The square of a relative difference, from 0 to 1."""
    if new == old or isinstance(new, str) or isinstance(old, str) or old is None:
        return float(new != old)
    return ((new / 2 - old / 2) / (abs(new) / 2 + abs(old) / 2 or 1)) ** 2
