import tomllib
from random import Random

import pytest
from goal_teams import Drive, team_spec_of
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import convert
from msgspec.structs import replace

from lteam.deploy.teamfile.goals.policies import PolicyTable, read_policies
from lteam.deploy.teamfile.goals.policy_export import policy_toml
from lteam.orgmanager.guidance.from_log import Guidance
from lteam.protocol.goals.assignments import Assigned, Outcome
from lteam.protocol.goals.choice import choose
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Among, Between, Evidence, Past, Policy

AGENTS = ("ann", "bob", 'c"y\x7f')
LOADS = [("red", 10), ("red", 70), ("blue", 40), ("green", 90)]
GOALS = {
    "day": {"all": ["haul", "sweep"]},
    "sweep": {"attempts": 2},
    "haul": {
        "parameters": {"tint": {"choices": ["red", "green", "blue"]}, "load": {"high": 100}},
        "instances": [{"tint": tint, "load": load} for tint, load in LOADS],
        "attempts": 2,
    },
}
SPEC = replace(team_spec_of(GOALS), agents=AGENTS)

anyone = st.sampled_from(("", *AGENTS))
tints = st.builds(
    Among, st.just("tint"), st.sampled_from([("red",), ("red", "blue")]), st.booleans()
)
loads = st.builds(
    Between, st.just("load"), st.sampled_from([20.0, 40.0]), st.sampled_from([None, 80.5])
)
pasts = st.builds(
    Past,
    stage=st.sampled_from(["assigned", "achieved", "running"]),
    agent=anyone,
    goal=st.just("haul"),
    where=st.lists(tints | loads, max_size=1).map(tuple),
    same=st.sampled_from([(), ("tint",)]),
    times=st.integers(1, 2),
    negated=st.booleans(),
)


def policies(kind, on_history=True):
    conditions = tints | loads | pasts if on_history else tints | loads
    when = st.lists(conditions, max_size=3, unique_by=type).map(tuple)
    importance = st.sampled_from([0.0, 1.0, 2.0])
    policy = st.builds(
        Policy, st.just(kind), anyone, st.just(""), st.just("haul"), when, importance
    )
    return st.lists(policy, max_size=4)


def holds(condition, values, past):
    """The meaning of a condition, worked out afresh from (assignment, state) pairs."""
    if isinstance(condition, Among):
        return (values[condition.name] in condition.values) != condition.negated
    if isinstance(condition, Between):
        return condition.above < values[condition.name] < (condition.below or 1e9)
    count = sum(
        condition.stage in ("assigned", state)
        and job.goal == condition.goal
        and condition.agent in ("", job.agent)
        and all(job.values[name] == values[name] for name in condition.same)
        and all(holds(test, job.values, past) for test in condition.where)
        for job, state in past
    )
    return (count >= condition.times) != condition.negated


def against(policies, agent, job, past):
    return [
        policy
        for policy in policies
        if policy.agent in ("", agent)
        and policy.goal == job.goal
        and all(holds(condition, job.values, past) for condition in policy.when)
    ]


def assignments(log):
    """Each assignment, with what had become of the earlier ones by then."""
    past = {}
    for record in log:
        if isinstance(record, Assigned):
            yield record, list(past.values())
            past[record.job] = record, "running"
        elif isinstance(record, Outcome):
            past[record.job] = past[record.job][0], "failed" if record.error else "achieved"


quick = settings(max_examples=60, deadline=None, derandomize=True)


@quick
@given(
    policies("law"), policies("guidance"), st.integers(1, 3), st.sampled_from(["default", "paper"])
)
def test_no_law_is_ever_broken_and_each_suspension_is_logged(laws, guidance, concurrency, learner):
    rng = Random(0)
    team_spec = replace(SPEC, policies=(*guidance, *laws))
    drive = Drive(
        team_spec, AGENTS, lambda *_: rng.random() < 0.6 and None, Guidance(), concurrency
    )
    for _ in range(2):
        drive.run(learner=learner)
        for job, past in assignments(drive.log):
            assert not against(laws, job.agent, job, past)
            written = [policy for policy in job.suspended if not policy.learned]
            assert written == against(guidance, job.agent, job, past)


@quick
@given(
    policies("law", on_history=False),
    policies("guidance"),
    st.sets(st.tuples(st.sampled_from(AGENTS), st.sampled_from([load for _, load in LOADS]))),
    st.sampled_from(["default", "paper"]),
)
def test_guidance_never_stops_a_goal_that_could_be_achieved(laws, guidance, inept, learner):
    def play(job, scheduler):
        return (job.agent, job.values.get("load")) not in inept and None

    free = Drive(replace(SPEC, policies=tuple(laws)), AGENTS, play).run()
    guided = Drive(replace(SPEC, policies=(*laws, *guidance)), AGENTS, play, Guidance())
    assert [guided.run(learner=learner).status for _ in range(2)] == [free.status] * 2


def chosen(policies, risks=None, potentials=(1, 1, 1)):
    team = [Candidate(agent, "worker", own) for agent, own in zip(AGENTS, potentials, strict=True)]
    choices = (choose(team, "haul", {}, History(), policies, risks, Random(n)) for n in range(30))
    return {choice and (choice.candidate.agent, choice.suspended) for choice in choices}


def test_guidance_gives_way_least_important_first_and_only_when_it_blocks():
    ann, bob, cy = (Policy("guidance", agent, importance=n) for n, agent in enumerate(AGENTS))
    learned = replace(cy, evidence=Evidence(9, 9, 1.0))
    assert chosen([bob, cy], risks=[0.9, 0, 0]) == {("ann", ())}
    assert chosen([cy, bob, ann]) == {("ann", (ann,))}
    assert chosen([cy, bob, Policy("law", "ann")]) == {("bob", (bob,))}
    assert chosen([ann, bob, learned]) == {(AGENTS[2], (learned,))}
    assert chosen([Policy("law")]) == {None}


def test_the_best_expected_potential_wins_and_without_risks_all_have_a_turn():
    assert chosen([], [0.5, 0.1, 0.0], potentials=(1, 0.9, 0.7)) == {("bob", ())}
    assert len(chosen([])) == 3


def test_a_goal_that_a_law_forbids_for_now_waits_for_its_turn():
    too_soon = Policy("law", goal="haul", when=(Past("achieved", goal="sweep", negated=True),))
    drive = Drive(replace(SPEC, policies=(too_soon,)))
    for _ in range(5):
        ending = drive.run()
        assert (ending.status, ending.assignments[0].goal) == ("solved", "sweep")
    never = Drive(replace(SPEC, policies=(Policy("law", goal="sweep"),))).run()
    assert "A law says: Never give sweep to any agent." in never.reason


def read(toml):
    tables = convert(tomllib.loads(toml).get("policies", []), list[PolicyTable])
    return read_policies(tables, SPEC, {})


@quick
@given(policies("guidance"))
def test_an_exported_policy_reads_back_as_it_was(written):
    assert read("".join(map(policy_toml, written))) == (tuple(written), [])


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("forbid.agent = 'anne'", "Did you mean 'ann'"),
        ("forbid.goal = 'day'", "never assigned"),
        ("forbid.goal = 'haul'\nwhen.lode.above = 1", "Did you mean 'load'"),
        ("forbid.goal = 'sweep'\nwhen.load.above = 1", "no parameter 'load'"),
        ("forbid = {}\nwhen.tint = 'Red'", "Did you mean 'red'"),
        ("forbid = {}\nwhen.load = '50'", "must be a number"),
        ("forbid = {}\nwhen.load.over = 1", "`above`, `below` or `not`"),
        ("forbid = {}\nwhen.load = { above = 5, below = 1 }", "no number lies between"),
        ("forbid = {}\nwhen.achieved.times = 2", "at_least"),
    ],
)
def test_a_law_that_could_never_apply_is_refused(lines, said):
    assert said in read(f"[[policies]]\nkind = 'law'\n{lines}")[1][0][1]


def test_an_exported_name_is_safe_for_a_terminal_and_reads_back():
    name = 'é "\\ \n\t\x1b[2J\x7f\x9b\u202e'
    exported = policy_toml(Policy("law", agent=name))
    assert exported.replace("\n", "").isprintable()
    assert tomllib.loads(exported)["policies"][0]["forbid"] == {"agent": name}
