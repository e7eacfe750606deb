"""A problem's limit on calls, which holds however often its search begins again."""

import math

from lteam.protocol.log.records import Planned
from lteam.protocol.wire.messages import Plan

Budgets = dict[str, int | None]  # the most calls for each part in one cycle


class CallLimit:
    def __init__(self, most: int | None) -> None:
        self._most = most
        self.granted: dict[int, Budgets] = {}  # to each plan so far, by its digest

    def note(self, planned: Planned) -> None:
        if self._most is not None:
            self.granted[planned.digest] = planned.budgets

    def affordable(self, plan: Plan, spent: int) -> Budgets:
        """The plan's budgets, cut to what is left; empty if that is nothing.

        A search that began again knows only of the calls that it has asked for since.
        """
        if self._most is None or plan.digest in self.granted:  # it retraces steps that are paid for
            return self.granted.get(plan.digest, plan.budgets)
        left = self._most - spent
        if sum(math.inf if one is None else one for one in plan.budgets.values()) <= left:
            return plan.budgets
        share = left // len(plan.budgets)
        return dict.fromkeys(plan.budgets, share) if share > 0 else {}
