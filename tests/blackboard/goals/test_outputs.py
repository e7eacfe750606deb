"""Outputs, on their way from goal to goal."""

import pytest
from goal_teams import Drive, goal_classes, team_spec_of

from lteam.protocol.goals.assignments import Played

SITES = """
job.all = ["survey", "site", "report"]
survey.outputs = ["map", "log"]
site = { all = ["dig", "fill"], after = "survey", parameters.n = {}, instances = [{n=1}, {n=2}] }
dig.outputs = ["depth", "log"]
fill = { after = "dig" }
report = { after = "site" }
"""
NAMES = ("map", "depth", "log")


def run(goals, play, **options):
    """The ending, and the arguments that each goal got."""
    given = []

    def recording(job, scheduler):
        arguments = scheduler.play(job, NAMES).arguments
        given.append((job.goal, arguments))
        return play(job.goal, arguments)

    return Drive(team_spec_of(goals), play=recording, concurrency=3).run(**options), given


def site_work(goal, given):
    n = given.get("n", 0)
    return {"map": {"x": [1, None]}, "depth": [n] * n, "log": f"{goal} {n}", "cost": 0.5}


@pytest.mark.parametrize("seed", range(3))
def test_a_goal_reads_the_nearest_outputs_of_its_own_site_and_a_list_of_several(seed):
    ending, given = run(SITES, site_work, seed=seed)
    chart = {"x": [1, None]}
    assert ("dig", {"n": 2, "map": chart, "log": "survey 0"}) in given
    (fill,) = (one for goal, one in given if goal == "fill" and one["n"] == 2)
    assert fill == {"n": 2, "map": chart, "depth": [2, 2], "log": "dig 2"}
    assert given[-1] == (
        "report",
        {"map": chart, "depth": [[1], [2, 2]], "log": ["dig 1", "dig 2"]},
    )
    assert ending.outputs == given[-1][1] | {"log": ["survey 0", "dig 1", "dig 2"]}
    assert ending.cost == 3 and ending.usage["ann"].calls == 6


def test_the_alternative_that_won_gives_the_output_and_a_goal_never_triggered_gives_no_values():
    goals = """
        job.all = ["get", "dig", "report"]
        get.any = ["buy", "draw"]
        buy = { outputs = "map", attempts = 1, raises = "found" }
        draw.outputs = "map"
        dig = { outputs = "depth", triggered_by = "found" }
        report.after = ["get", "dig"]
    """
    _, given = run(goals, lambda goal, _: goal != "buy" and {"map": goal, "events": []})
    assert given[-1] == ("report", {"map": "draw", "depth": []})


@pytest.mark.parametrize(
    ("depth", "said"), [(3, ""), ("deep", "'depth' of fill must be a number, not 'deep'")]
)
def test_an_output_gives_its_value_to_a_parameter_of_the_same_name(depth, said):
    goals = """
        job.all = ["dig", "fill"]
        dig.outputs = "depth"
        fill = { after = "dig", parameters.depth = { high = 9 } }
    """
    ending, _ = run(goals, lambda goal, _: {"depth": depth} if goal == "dig" else None)
    assert said in ending.reason and not ending.faults
    assert [one.parameters for one in ending.assignments[1:]] == [{"depth": 3}] * (not said)


@pytest.mark.parametrize(
    ("returned", "said"),
    [
        (None, "returned no 'map'"),
        ({"mpa": 1, "maps": 1}, "Did you mean 'maps'"),
        ({"map": 1, "cost": "1"}, "its cost is '1'"),
        ({"map": 1, "cost": -1}, "its cost must be from 0"),
        ({"map": 2**70}, "not JSON"),
        ({"map": "x" * 2**20}, "limit of 1 MB"),
        (Played(outputs={"map": [float("nan")]}), "not JSON"),
        (Played(outputs={"map": b"bytes"}), "not JSON"),
        (Played(outputs={"map": 1, "more": 2}), "differ in 'more'"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_output_that_does_not_fit_is_a_failure_with_its_cause(returned, said):
    ending, _ = run('survey = { outputs = "map", attempts = 1 }', lambda *_: returned)
    assert ending.status == "failed" and said in ending.reason and not ending.outputs


def test_an_output_may_not_take_a_name_that_has_a_meaning_already():
    _, mistakes = goal_classes({"job": {"outputs": ["cost", "seed", "pdf"]}})
    assert [what for _, what in mistakes] == [
        f"the name {name!r} is taken. Choose another." for name in ("cost", "seed")
    ]
