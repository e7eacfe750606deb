"""Choosing by all of a goal's parameters, and by what a try takes. Policies claim what is known."""

from collections import Counter
from random import Random

import msgpack
import numpy as np
import pytest
from goal_teams import Drive, team_spec_of, workers
from msgspec.structs import replace
from scipy.optimize import approx_fprime

from lteam.orgmanager.guidance.forecast import model as forecast
from lteam.orgmanager.guidance.forecast.gaussian_process import (
    JITTER,
    GaussianProcess,
    Kernel,
    Tries,
    _Posterior,
)
from lteam.orgmanager.guidance.from_log import Guidance
from lteam.protocol.goals.assignments import Outcome, Played
from lteam.protocol.goals.policies import Among
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.problems import Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec

NUMBER, FLAG = {"high": 1}, {"choices": [False, True]}
FAILED = Played("it failed")


class Stream(Drive):
    """Problems of one job each, with random values. `work(agent, values)` plays it."""

    def __init__(self, work, parameters, agents=("ann", "bob"), attempts=1, minimize=""):
        self.rng, self.tries, self.given = Random(0), [], {}
        job = {"triggered_by": "job", "parameters": parameters, "attempts": attempts}
        goals = {"day": {"all": ["order", "job"]}, "order": {"raises": "job"}, "job": job}
        team_spec = replace(team_spec_of(goals), minimize=minimize)

        def play(job, _):
            if job.goal == "order":
                domains = team_spec.goals["job"].parameters.items()
                drawn = {name: self.draw(domain) for name, domain in domains}
                return {"event": "job", **drawn, **self.given}
            self.tries.append((job.agent, job.values))
            return work(job.agent, job.values)

        super().__init__(team_spec, agents, play, Guidance())

    def draw(self, domain):
        if domain.text:
            return f"{self.rng.random()}.{self.rng.choice(['doc', 'tex'])}"
        return domain.sample(self.rng)

    def shares(self, runs):
        self.tries.clear()
        self.failures(runs)
        return Counter(agent for agent, _ in self.tries)

    def listed(self):
        return [policy for policy in self.guidance.every_policy() if policy.goal == "job"]


def slanted(agent, values):
    """No few conditions describe where each fails."""
    return FAILED if (values["x"] + values["y"] > 2 * values["z"]) == (agent == "ann") else None


XYZ = dict.fromkeys("xyz", NUMBER)


def test_it_learns_a_boundary_that_no_policy_can_state():
    stream = Stream(slanted, XYZ)
    stream.failures(100)
    assert stream.failures(100) <= 12  # by chance it would be 50


def test_it_learns_from_the_suffix_of_a_path():
    def work(agent, values):
        return FAILED if values["path"].endswith(".doc") == (agent == "ann") else None

    stream = Stream(work, {"path": {"text": True}})
    stream.failures(50)
    assert stream.failures(50) <= 1


@pytest.mark.parametrize("minimize", ["", "seconds"])
def test_a_snapshot_changes_nothing_even_as_old_tries_are_forgotten(monkeypatch, minimize):
    monkeypatch.setattr(forecast, "WINDOW", 45)

    def timed(agent, values):
        return replace(slanted(agent, values) or Played(), seconds=1 + values["x"] * len(agent))

    plain, reloaded = (Stream(timed, XYZ, minimize=minimize) for _ in range(2))
    for number in range(60):
        if number % 7 == 0:
            dump = msgpack.unpackb(msgpack.packb(reloaded.guidance.dump()))
            reloaded.guidance = Guidance.load(dump)
        assert (plain.run(), plain.log) == (reloaded.run(), reloaded.log)


def test_the_quicker_of_two_sound_agents_gets_the_work_where_it_is_quicker():
    def work(agent, values):
        return Played(seconds=0.01 + values["x"] if agent == "ann" else 0.3)

    stream = Stream(work, {"x": NUMBER}, minimize="seconds")
    stream.failures(40)
    stream.shares(60)
    spent = sum(work(*one).seconds for one in stream.tries)
    least = sum(min(0.01 + values["x"], 0.3) for _, values in stream.tries)
    assert spent < 1.08 * least  # Bob alone would take 1.17 times as long, and Ann twice


def test_a_slow_first_try_is_not_held_against_an_agent():
    cold = {"ann"}

    def work(agent, _):
        seconds = 3.0 if agent in cold else {"ann": 0.001, "bob": 0.5}[agent]
        cold.discard(agent)
        return Played(seconds=seconds)

    stream = Stream(work, {}, minimize="seconds")
    stream.failures(35)
    assert stream.shares(10) == {"ann": 10}


@pytest.mark.parametrize(
    ("cost", "risk", "first"), [(0.05, 0.6, "ann"), (0.7, 0.7, "bob"), (0.0, 0.3, "ann")]
)
def test_a_cheap_agent_goes_first_only_if_it_is_cheaper_with_its_retries(cost, risk, first):
    rng = Random(1)

    def work(agent, _):
        if agent == "bob":
            return Played(cost=1.0)
        return FAILED if rng.random() < risk else Played(cost=cost)

    stream = Stream(work, {}, minimize="cost")
    stream.failures(60)
    firsts = []
    for _ in range(40):
        stream.shares(1)
        firsts.append(stream.tries[0][0])
    assert firsts.count(first) >= 36
    assert first == "bob" or all(policy.evidence.lifted for policy in stream.listed())


def needs_symmetry(agent, values):
    return FAILED if agent == "cg" and not values["symmetric"] else None


def test_one_failure_makes_no_confident_policy_but_several_name_the_cause():
    stream = Stream(needs_symmetry, {"n": NUMBER, "symmetric": FLAG}, ("cg", "lu"))
    while not stream.run(without=("policies",)).faults:
        pass
    assert all(policy.evidence.confidence < 0.5 for policy in stream.listed())
    stream.failures(40, without=("policies",))
    (policy,) = stream.listed()
    assert policy.when == (Among("symmetric", (False,)),) and policy.evidence.confidence > 0.95


def test_the_best_agent_is_not_banned_for_failing_now_and_then():
    rng = Random(2)
    rates = {"ann": 0.25, "bob": 0.8}
    stream = Stream(
        lambda agent, _: FAILED if rng.random() < rates[agent] else None, {}, attempts=9
    )
    stream.failures(150)
    assert [policy.agent for policy in stream.listed()] == ["bob"]


@pytest.mark.parametrize("parameters", [{"x": NUMBER}, XYZ])
def test_a_goal_that_nobody_can_do_blames_nobody(parameters):
    def work(agent, values):
        return FAILED if values["x"] == 0.123 or (agent == "cat" and values["x"] > 0.5) else None

    stream = Stream(work, parameters, ("ann", "bob", "cat"), attempts=10)
    stream.failures(40, without=("policies",))
    before = stream.listed()
    stream.given = {"x": 0.123}
    assert stream.run().status == stream.run(max_calls=8).status == "failed"
    assert [(one.rule, one.evidence.lifted) for one in stream.listed()] == [(before[0].rule, False)]
    stream.given = {}
    assert stream.failures(30) <= 1


def test_a_point_at_which_every_agent_of_a_part_fails_blames_none_of_them():
    guidance, domains = Guidance(), {"depth": Domain(0.0, 100.0)}
    guidance.meet(
        TeamSpec("t"), [Declaration(n, "beam", ("depth",), domains=domains) for n in "ab"]
    )
    guidance.begin(1, Problem("p", {}))
    for depth in range(100):
        for agent in "ab":
            error = "crash" * (depth > 80 or (agent == "a" and depth < 20))
            guidance.observe(Outcome(1, 0, "beam", "evaluate", agent, {"depth": depth}, error))
    guidance.end(1)
    (policy,) = guidance.policies(Options())
    assert policy.agent == "a" and 19 <= policy.when[0].below <= 20


def test_a_drop_and_an_edit_also_clear_the_forecast():
    stream = Stream(lambda agent, v: FAILED if agent == "ann" and v["x"] > 0.5 else None, XYZ)
    stream.failures(40, without=("policies",))
    assert stream.failures(20) <= 1
    dump = stream.guidance.dump()
    stream.guidance.drop(*stream.listed())
    assert stream.failures(40) >= 5 and not stream.listed()
    stream.guidance = Guidance.load(dump)
    stream.meet([replace(workers("ann")[0], fingerprint="new"), *workers("bob")])
    seen = stream.guidance.dump()["forecasts"]["records"]["job"]["seen"]
    assert {one[0][0] for one in seen} == {"bob"}


def random_tries(rng, count):
    times = np.arange(count)
    return Tries(rng.integers(0, 3, count), rng.normal(size=(count, 3)), times // 2, times)


def test_the_process_predicts_as_the_dense_formula_does():
    rng, process = np.random.default_rng(0), GaussianProcess(forecast.EXPENSE, Kernel(2, 3, 3), 1.0)
    tries, numbers = random_tries(rng, 125), rng.normal(size=120)
    process.extend(tries.part(0, 120), numbers.tolist())
    every = process._terms.covariances(tries, tries)
    weights = np.linalg.solve(every[:120, :120] + JITTER * np.eye(120), every[:120, 120:])
    means, variances = process.predict(tries.part(120, 125))
    assert means == pytest.approx(1 + (numbers - 1) @ weights)
    assert variances == pytest.approx(np.diag(every[120:, 120:] - every[120:, :120] @ weights))


def test_not_even_rounding_depends_on_how_many_tries_come_at_once():
    rng = np.random.default_rng(0)
    tries, failed = random_tries(rng, 125), (rng.random(120) < 0.3).tolist()
    singly, whole = (GaussianProcess(forecast.RISK, Kernel(2, 3, 3), 0.0) for _ in range(2))
    for n in range(120):
        singly.extend(tries.part(n, n + 1), failed[n : n + 1])
    whole.extend(tries.part(0, 110), [True] * 110)
    whole.keep(30)
    whole.extend(tries.part(whole.count, 120), failed[whole.count :])
    assert np.array_equal(singly.predict(tries.part(120, 125)), whole.predict(tries.part(120, 125)))


def test_the_gradient_of_the_evidence_is_that_of_its_value():
    rng = np.random.default_rng(0)
    data = random_tries(rng, 20), rng.normal(size=20), np.ones(20)
    evidence = _Posterior(forecast.RISK, Kernel(2, 3, 3), *data)
    weights = rng.normal(size=24) / 2
    expected = approx_fprime(weights, lambda at: evidence(at)[0])
    assert evidence(weights)[1] == pytest.approx(expected, abs=1e-4)


def test_an_agent_that_breaks_down_is_soon_left_even_while_the_forecast_leads():
    rng, rates = Random(3), {"ann": 0.03, "bob": 0.1}
    stream = Stream(
        lambda agent, _: FAILED if rng.random() < rates[agent] else None, XYZ, attempts=9
    )
    stream.failures(150)
    assert stream.guidance.dump()["forecasts"]["records"]["job"]["leads"]
    rates[stream.shares(20).most_common(1)[0][0]] = 1.0
    assert min(stream.shares(40).values()) <= 8


def test_an_agent_whose_policy_was_dropped_is_still_timed():
    broken = {"ann"}

    def work(agent, _):
        return Played("broken" * (agent in broken), seconds={"ann": 9.0, "bob": 1.0}[agent])

    stream = Stream(work, {}, minimize="seconds")
    stream.failures(8, without=("policies",))
    stream.guidance.drop(*stream.listed())
    broken.clear()
    assert stream.shares(30)["ann"] <= 2


def test_after_an_edit_the_forecast_is_fitted_as_often_as_at_first():
    stream = Stream(slanted, XYZ)
    stream.failures(150)
    stream.meet([replace(one, fingerprint="new") for one in workers("ann", "bob")])
    stream.failures(40)
    state = stream.guidance.dump()["forecasts"]["records"]["job"]
    assert state["time"] - state["fit_time"] < len(state["seen"]) / 4
