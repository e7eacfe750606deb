"""A model that is out of service, on a simulated clock."""

from types import SimpleNamespace

import pytest
from memory_team import drive

from lteam.agents.call_history import CallHistory
from lteam.agents.models.outages import Outages, OutOfService
from lteam.protocol.problem.declarations import TIMED_OUT, Call, Declaration


class Service:
    """Stands in for a pool. Its model fails at negative points, and everywhere while `down`."""

    def __init__(self, down=(0, 0), error="no licence", max_outage=300):
        self.down, self.error, self.spec = down, error, SimpleNamespace(max_outage=max_outage)
        self.now, self.made, self.notices = 0.0, 0, {}
        self.outages = Outages(self, lambda: self.now, self.sleep)
        self.history = CallHistory(Declaration("a", inputs=("x",)), {})

    def sleep(self, seconds):
        self.now += seconds
        self.notices[self.outages.notice] = None

    def run(self, points):
        self.withdrawn = False
        for index, point in enumerate(points):
            if self.withdrawn:
                return
            self.now, self.made = self.now + 0.01, self.made + 1
            down = self.down[0] < self.now < self.down[1]
            error = self.error if down else f"{point[0]} is negative" * (point[0] < 0)
            yield index, Call(point, failures=1, error=error) if error else Call(point, 1.0)

    def withdraw(self):
        self.withdrawn = True

    def renew(self):
        pass

    def ask(self, xs):
        """As an agent does, with its retries."""

        def answer(points):
            finished = dict(filter(None, self.outages.run(points)))
            return [finished[index] for index in range(len(points))]

        return drive(self.history.call([(x,) for x in xs]), answer)


@pytest.mark.parametrize("error", ["no licence", f"{TIMED_OUT} after 1 s"])
@pytest.mark.parametrize("batch", [1, 7])
def test_no_point_is_lost_to_an_outage(error, batch):
    service = Service(down=(0.045, 20), error=error)
    calls = [call for n in range(0, 21, batch) for call in service.ask(range(n, n + batch))]
    assert [call.ok for call in calls] == [True] * 21
    assert service.made < 21 + 20
    assert [error in notice and "300 s" in notice for notice in service.notices] == [True]
    assert "is back" in service.outages.notice


def test_a_region_of_failures_costs_few_checks_and_no_wait():
    service = Service()
    calls = [call for x in range(100) for call in service.ask([-x if x % 10 > 4 else x])]
    assert not service.notices
    assert service.made - sum(call.tries for call in calls) <= 4


def test_it_gives_up_at_the_stated_time_then_at_once_until_the_model_is_back():
    service = Service(down=(0.015, 1000), max_outage=60)
    service.ask([1])
    for x in (2, 3):
        with pytest.raises(OutOfService, match="for 60 s: no licence"):
            service.ask([x])
    service.now = 1000
    assert service.ask([2])[0].ok
