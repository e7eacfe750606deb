import tomllib
from random import Random

import pytest
from goal_teams import Drive, goal_classes, team_spec_of
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lteam.blackboard.goals import tree as goal_trees
from lteam.blackboard.goals.scheduler import Scheduler
from lteam.protocol.goals.assignments import Withdrawn
from lteam.protocol.goals.classes import Role, candidates_by_goal
from lteam.protocol.problem.declarations import Declaration

SWEEP = """
clear = { all = ["patrol", "respond", "report"] }
respond = { all = ["defuse"] }
report = { after = ["defuse"] }
[patrol]
raises = ["found", "harmless"]
parameters.area.choices = ["A", "B"]
instances = [{ area = "A" }, { area = "B" }]
[defuse]
triggered_by = "found"
cancelled_by = "harmless"
after = ["patrol"]
parameters.size.choices = ["small", "large"]
"""


def raising(**events):
    return lambda job, scheduler: events.get(job.goal)


def done(ending):
    return [(one.goal, *one.parameters.values()) for one in ending.assignments]


def test_a_goal_waits_for_all_that_can_still_trigger_its_predecessor():
    team_spec = team_spec_of(SWEEP.replace('after = ["patrol"]', ""))
    for seed in range(10):
        ending = Drive(team_spec, play=raising(patrol={"event": "found", "size": "large"})).run(
            seed=seed
        )
        assert ending.status == "solved"
        assert done(ending)[-1] == ("report",)
        assert done(ending).count(("defuse", "large")) == 2


def test_a_negative_trigger_removes_only_the_instances_that_match():
    events = [{"event": "found", "size": size} for size in ("small", "large")]
    drive = Drive(
        team_spec_of(SWEEP), play=raising(patrol=[*events, {"event": "harmless", "size": "small"}])
    )
    assert [one for one in done(drive.run()) if one[0] == "defuse"] == [("defuse", "large")] * 2
    assert [one.state for one in drive.scheduler.tree.instances].count("removed") == 2


def test_precedence_and_triggers_stay_within_their_own_parent():
    goals = """
    all_sites = { all = ["site"] }
    dig = { raises = ["hole"] }
    fill = { triggered_by = "hole" }
    leave = { after = ["fill"] }
    [site]
    all = ["dig", "fill", "leave"]
    parameters.name.choices = ["x", "y"]
    instances = [{ name = "x" }, { name = "y" }]
    """
    drive = Drive(team_spec_of(goals), play=raising(dig={"event": "hole"}))
    orders = [done(drive.run()) for _ in range(20)]
    for order in orders:
        assert [goal for goal, site in order if site == "x"] == ["dig", "fill", "leave"]
    assert any(order.index(("leave", "x")) < order.index(("fill", "y")) for order in orders)


def test_any_takes_the_next_alternative_and_obviates_the_rest():
    team_spec = team_spec_of("go.any = ['fly', 'walk']\nfly.attempts = 2\nwalk = {}")
    drive = Drive(team_spec, play=raising(fly=False))
    states = set()
    for _ in range(20):
        assert done(drive.run()) == [("walk",)]
        states.add(drive.scheduler.tree.instances[1].state)
    assert states == {"failed", "obviated"}


def test_a_goal_that_nobody_can_achieve_fails_after_bounded_retries():
    ending = Drive(team_spec_of("lift = {}"), ("ann", "bob"), raising(lift=False)).run()
    assert (ending.status, ending.calls) == ("failed", 20)
    assert "Nobody can achieve lift" in ending.reason and "bob as worker 10 times" in ending.reason
    assert "No agent that is present" in Drive(team_spec_of("lift = {}"), ()).run().reason


@pytest.mark.parametrize(
    ("returned", "said"),
    [
        ({"event": "fuond"}, "Did you mean 'found'"),
        ({"event": "found"}, "lacks 'size'"),
        ({"event": "found", "size": "huge"}, "cannot be 'huge'"),
        ({"event": "harmless", "sise": "small"}, "Did you mean 'size'"),
        ("done", "Return nothing, or a list of events"),
    ],
)
def test_an_event_that_does_not_fit_is_a_failure_with_its_cause(returned, said):
    ending = Drive(team_spec_of(SWEEP), play=raising(patrol=returned)).run()
    assert ending.status == "failed" and said in ending.reason


def test_goals_that_trigger_each_other_for_ever_are_stopped(monkeypatch):
    team_spec = team_spec_of(
        "a.all = ['b', 'c']\nb.raises = 'x'\nc = { raises = 'x', triggered_by = 'x' }"
    )
    drive = Drive(team_spec, play=lambda job, scheduler: {"event": "x"})
    assert drive.run(max_calls=7).calls == 7
    monkeypatch.setattr(goal_trees, "MOST_INSTANCES", 50)
    assert "limit of 50 goal instances" in drive.run().reason


def test_the_job_of_an_agent_that_leaves_goes_to_one_that_joins():
    drive = Drive(team_spec_of("a.all = ['b', 'c']\nb = {}\nc = {}"), concurrency=2)
    drive.play = lambda job, scheduler: drive.employ("bob")
    ending = drive.run()
    assert [one.agent for one in ending.assignments] == ["ann", "bob"]
    assert sum(isinstance(record, Withdrawn) for record in drive.log) == 1 and not ending.faults


def test_potential_is_achieves_times_the_geometric_mean_of_capabilities():
    roles = {"lifter": Role({"lift": 0.5}, ("arm", "eye"))}
    able = Declaration("able", capabilities={"arm": 0.9, "eye": 0.4}, plays=("lifter",))
    blind = Declaration("blind", capabilities={"arm": 1.0}, plays=("lifter",))
    (only,) = candidates_by_goal(roles, [able, blind])["lift"]
    assert (only.agent, only.potential) == ("able", pytest.approx(0.3))


@pytest.mark.parametrize(
    ("goals", "said"),
    [
        ("a.all = ['bee']\nbe = {}", "Did you mean 'be'"),
        ("a.all = ['b']\nb.all = ['a']", "part of itself"),
        ("a = {}\nb = {}", "no goal lists 'a', 'b'"),
        ("a.all = ['b', 'c']\nb.after = 'c'\nc.after = 'b'", "wait for ever"),
        ("a.all = ['b']\nb.after = 'a'", "wait for ever"),
        ("a.all = ['b', 'c']\nb = { after = 'c', raises = 'x' }\nc.triggered_by = 'x'", "for ever"),
        ("a.all = ['b']\nb.triggered_by = 'x'", "no goal raises 'x'"),
        ("a.parameters.size.choices = [1]", "nothing gives 'size' a value"),
        ("a = { parameters.n.choices = [1], instances = [{ n = 2 }] }", "cannot be 2"),
    ],
)
def test_a_mistake_in_the_tree_is_named(goals, said):
    assert said in goal_classes(tomllib.loads(goals))[1][0][1]


@st.composite
def trees(draw):
    rng = draw(st.randoms(use_true_random=True))
    names = [f"g{number}" for number in range(rng.randint(2, 8))]
    tables = {name: {} for name in names}
    for number, name in enumerate(names[1:], 1):
        parent = tables[rng.choice(names[:number])]
        kind = "any" if "any" in parent or ("all" not in parent and rng.random() < 0.3) else "all"
        parent.setdefault(kind, []).append(name)
    leaves = [name for name in names if not tables[name]]
    for name in leaves:
        tables[name]["raises"] = name
    for name in names[1:]:
        for key, pool in (("triggered_by", leaves), ("cancelled_by", leaves), ("after", names[1:])):
            if rng.random() < 0.2:
                tables[name][key] = rng.choice(pool)
        tables[name] |= {"instances": [{}] * rng.randint(1, 2), "attempts": 2}
    assume(not goal_classes(tables)[1])
    return team_spec_of(tables)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(trees(), st.integers(1, 3), st.integers(0, 99))
def test_every_accepted_tree_ends_keeps_its_order_and_folds_again(team_spec, concurrency, seed):
    rng, events = Random(seed), iter(range(8))

    def play(job, scheduler):
        tree = scheduler.tree
        leaf = tree.instances[job.instance]
        for above in leaf.path if leaf.open else ():
            for earlier in team_spec.goals[above.goal].after:
                scope = leaf.path[tree.precedence.shared(above.goal, earlier)]
                assert not any(
                    i.open and i.goal == earlier and scope in i.path for i in tree.instances
                )
        if rng.random() < 0.2:
            return False
        return {"event": job.goal} if next(events, None) is not None else None

    drive = Drive(team_spec, ("ann", "bob"), play, concurrency=concurrency)
    ending = drive.run(seed=seed)
    assert not any(instance.open for instance in drive.scheduler.tree.instances)
    again = Scheduler(1, drive.problem, team_spec)
    for record in drive.log:
        again.apply(record)
    assert again.decide(drive.staff, False) == ending
