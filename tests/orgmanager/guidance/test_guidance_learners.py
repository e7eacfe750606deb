from random import Random

import msgpack
import pytest
from goal_teams import Drive, team_spec_of, workers
from msgspec.structs import replace

from lteam.deploy.experiments.policies.trials import run_trial
from lteam.orgmanager.guidance.from_log import Guidance
from lteam.orgmanager.guidance.learner import Attempt
from lteam.orgmanager.guidance.paper_learner import PaperLearner
from lteam.orgmanager.guidance.team_view import TeamView
from lteam.protocol.goals.assignments import Outcome
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Among, Between, Past
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.problems import Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec

TINTS = ["red", "green", "blue"]
JOBS = team_spec_of(
    {
        "day": {"all": ["order", "job"]},
        "order": {"raises": "job"},
        "job": {
            "triggered_by": "job",
            "parameters": {"load": {"high": 100}, "tint": {"choices": TINTS}},
        },
    }
)


def team(fault, spare_risk=0.15, concurrency=1):
    """Ann is perfect but for her fault, and Bob is mediocre at everything."""
    rng = Random(1)

    def play(job, scheduler):
        if job.goal == "order":
            return [
                {"event": "job", "load": rng.uniform(0, 100), "tint": rng.choice(TINTS)}
                for _ in range(10)
            ]
        failed = fault(job.values, scheduler) if job.agent == "ann" else rng.random() < spare_risk
        return not failed and None

    return Drive(JOBS, ("ann", "bob"), play, Guidance(), concurrency)


def rules_on_ann(drive):
    return [policy.when for policy in drive.guidance.every_policy() if policy.agent == "ann"]


def test_it_learns_a_conjunction_with_a_threshold():
    drive = team(lambda values, _: values["load"] > 60 and values["tint"] == "red")
    drive.failures(80)
    ((load, tint),) = rules_on_ann(drive)
    assert (load.name, load.above, load.below) == ("load", pytest.approx(60, rel=0.1), None)
    assert tint == Among("tint", ("red",))


def test_it_learns_a_negation():
    drive = team(lambda values, _: values["tint"] != "blue")
    drive.failures(10, without=("policies",))
    assert rules_on_ann(drive) == [(Among("tint", ("blue",), negated=True),)]


def test_it_learns_to_count():
    tired = Past("achieved", "ann", goal="job", times=3)
    drive = team(lambda values, scheduler: tired.holds(values, scheduler.history))
    drive.failures(40)
    assert rules_on_ann(drive) == [(tired,)]


def test_it_learns_that_an_agent_cannot_take_two_jobs_at_once():
    crowded = set()

    def fault(values, scheduler):
        mine = [job.job for job in scheduler.running.values() if job.agent == "ann"]
        crowded.update((scheduler.number, job) for job in mine[1:])
        return (scheduler.number, mine[0]) in crowded

    drive = team(fault, concurrency=2)
    drive.failures(40)
    assert rules_on_ann(drive) == [(Past("running", "ann"),)]


def test_an_agent_that_has_recovered_is_taken_back():
    drive = team(lambda values, scheduler: scheduler.number <= 30)
    drive.failures(30)
    assert rules_on_ann(drive)
    drive.failures(50)
    assert not rules_on_ann(drive) and drive.failures(10) == 0


def test_a_dropped_policy_is_not_followed_and_does_not_come_back():
    drive = team(lambda values, _: values["load"] > 60)
    drive.failures(30)
    (policy,) = (one for one in drive.guidance.every_policy() if one.agent == "ann")
    drive.guidance.drop(policy)
    assert sum(drive.run().faults["ann"].count for _ in range(10)) > 30
    assert not rules_on_ann(drive)


def test_without_learning_nothing_is_learned_and_without_policies_nothing_is_followed():
    drive = team(lambda values, _: values["tint"] == "red", spare_risk=0)
    assert drive.failures(10, without=("learning",)) > 15 and not rules_on_ann(drive)
    assert drive.failures(10, without=("policies",)) > 15 and rules_on_ann(drive)
    assert drive.failures(10, without=("learning",)) == 0


def test_an_edited_agent_starts_with_a_clean_record_and_an_absent_one_does_not():
    drive = team(lambda values, _: values["tint"] == "red")
    drive.failures(10)
    learned = rules_on_ann(drive)
    drive.employ("bob")
    drive.employ("ann", "bob")
    assert rules_on_ann(drive) == learned != []
    drive.guidance.meet(JOBS, [replace(workers("ann")[0], fingerprint="new"), *workers("bob")])
    assert not rules_on_ann(drive)


@pytest.mark.parametrize("learner", ["default", "paper"])
def test_a_snapshot_in_the_middle_of_a_problem_changes_nothing(learner):
    def logs(interrupted):
        drive = team(lambda values, _: values["load"] > 60, concurrency=2)
        play = drive.play

        def reload_and_play(job, scheduler):
            if interrupted and job.job == 5:
                drive.guidance = Guidance.load(
                    msgpack.unpackb(msgpack.packb(drive.guidance.dump()))
                )
            return play(job, scheduler)

        drive.play = reload_and_play
        return [(drive.run(learner=learner), drive.log) for _ in range(8)]

    assert logs(True) == logs(False)


def test_a_design_team_learns_the_right_input_from_calls_that_crowd_round_an_optimum():
    rng, guidance = Random(0), Guidance()
    domains = {name: Domain(0.0, 100.0) for name in ("depth", "width")}
    solvers = [
        Declaration(name, "beam", ("depth", "width", "force"), domains=domains) for name in "ab"
    ]
    guidance.meet(TeamSpec("frame"), solvers)
    sizes = []
    for number, centre in enumerate([45, 20, 22, 25, 21, 30]):
        guidance.begin(number, Problem("p", {}))
        for job in range(1500):
            depth = rng.gauss(centre, 20 * 0.99**job)
            values = {
                "depth": depth,
                "width": depth + rng.gauss(0, 3),
                "force": 9.0 * depth**2 * rng.uniform(0.8, 1.2),
            }
            agent = rng.choice("ab")
            error = "crash" * (agent == "a" and depth > 37)
            guidance.observe(Outcome(number, job, "beam", "evaluate", agent, values, error))
        guidance.end(number)
        sizes.append(len(msgpack.packb(guidance.dump())))
    (policy,) = guidance.policies(Options())
    assert (policy.agent, policy.when) == ("a", (Between("depth", pytest.approx(37, rel=0.02)),))
    assert sizes[-1] < 2 * sizes[0]


def paper_policies(outcomes):
    """Each outcome is the goals that were assigned before an attempt, and whether it failed."""
    learner, attempt = PaperLearner(TeamView()), Attempt("ann", "worker", "job", {})
    for before, failed in outcomes:
        history = History(("assigned", "bob", "worker", goal, {}) for goal in before)
        learner.learn(attempt, learner.context(attempt, history), failed, history)
    return [
        ([past.goal for past in one.when], one.evidence.confidence) for one in learner.policies()
    ]


def test_the_papers_learner_grows_a_substate_until_formula_1_reaches_the_threshold():
    good = [(state, False) for state in ("a", "b", "ac", "bc", "acd", "bcd")]
    # The empty substate scores 1 - 1/(1 + 1 + 1), which is enough.
    assert paper_policies([good[0], ("ab", True)]) == [([], 0.6667)]
    # It scores 1 - 6/8 here, and the first quantum that is best 1 - 3/8.
    assert paper_policies([*good, ("ab", True)]) == [(["a"], 0.625)]
    # Either quantum alone scores 1 - 4/8, so it takes both.
    good = [(state, False) for state in ("a", "b", "ac", "bc", "abc", "abd")]
    assert paper_policies([*good, ("ab", True)]) == [(["a", "b"], 0.75)]


def test_the_papers_learner_regenerates_only_on_failure():
    good = [(state, False) for state in ("a", "b", "ac", "bc", "acd", "bcd")]
    assert paper_policies([("ab", True), *good]) == [([], 1.0)]
    assert paper_policies([("ab", True), *good, ("ab", True)]) == [(["a"], 0.625)]


def test_learning_ends_nearly_all_failures_of_the_ied_system():
    failures = {m: run_trial("ied", m, 0, cut=40).total for m in ("none", "paper", "default")}
    assert failures["none"] > 500 and failures["paper"] < 15 and failures["default"] < 8
