"""How each limit of the team file stands in a design, over all its elements and cases."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from lteam.protocol.problem.binding import binds, is_flag, is_loop
from lteam.protocol.problem.designs import Check
from lteam.protocol.problem.names import split
from lteam.protocol.problem.wiring import LOOP

Standing = Literal["missed", "relaxed", "binds", "free", "passes", "closed"]
_ORDER: dict[Standing, int] = {
    "missed": 0, "relaxed": 1, "binds": 2, "free": 2, "passes": 3, "closed": 4,
}  # fmt: skip


class LimitGroup(NamedTuple):
    name: str  # as the team file has it
    checks: list[Check]  # the tightest first
    standings: list[Standing]  # of each
    cases: list[str]  # of each

    @property
    def key(self) -> str:
        return f"{self.worst.part}.{self.name}"

    @property
    def worst(self) -> Check:
        return self.checks[0]

    @property
    def standing(self) -> Standing:
        return self.standings[0]

    @property
    def by_case(self) -> dict[str, "LimitGroup"]:
        """The worst in each case, the tightest first. It is empty unless it holds in cases."""
        worst: dict[str, LimitGroup] = {}
        for one in self.each() if self.cases[0] and not is_loop(self.worst) else ():
            worst.setdefault(one.cases[0], one)
        return worst

    @property
    def governed(self) -> bool:
        """Whether a case governs it. None does if it is the same in several."""
        margins = [one.worst.margin for one in self.by_case.values()]
        return len(margins) == 1 or len(set(margins)) > 1

    def each(self) -> Iterator["LimitGroup"]:
        for check, standing, case in zip(self.checks, self.standings, self.cases, strict=True):
            yield LimitGroup(self.name, [check], [standing], [case])


def tightest_first(
    checks: Iterable[Check], cases: Collection[str], flags: Collection[str]
) -> list[LimitGroup]:
    """The largest miss comes first. Flags that pass and loops that are closed come last."""
    groups: dict[tuple[str, str], LimitGroup] = {}
    judged = [(_standing(check, flags), check) for check in checks]
    for standing, check in sorted(judged, key=lambda it: _place(*it)):
        plain = check.limit.name.removesuffix(LOOP)
        name, case, _ = split(plain, cases)
        name += check.limit.name[len(plain) :]
        group = groups.setdefault((check.part, name), LimitGroup(name, [], [], []))
        group.checks.append(check)
        group.standings.append(standing)
        group.cases.append(case)
    return list(groups.values())


def _standing(check: Check, flags: Collection[str]) -> Standing:
    if not check.met:
        return "missed"
    if check.steps:
        return "relaxed"
    if is_loop(check):
        return "closed"
    if is_flag(check, flags):
        return "passes"
    return "binds" if binds(check, flags) else "free"


def _place(standing: Standing, check: Check) -> tuple[int, float]:
    return _ORDER[standing], 0.0 if standing in ("passes", "closed") else check.margin
