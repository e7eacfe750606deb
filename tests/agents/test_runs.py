"""From one call of a part to the runs of its model."""

import pytest
from inline_model import inline_model
from team_files import make_team

TEAM = """
[cases]
a = { load = 1 }
b = { load = 2 }
[parameters]
n = { range = [1, 9], integer = true }
speed = { range = [0, 9], per_case = true }
[agents.fan]
model = "fan.py:fan"
limits.noise = { max = "most" }
"""
FAN = """
def fan(n, speed, load):
    return {"cost": load / speed, "noise": [speed] * n, "most": [9] * n if n < 8 else [9, 9]}
"""


@pytest.fixture
def fan(tmp_path):
    return inline_model(make_team(tmp_path, TEAM, {"fan.py": FAN}).agents["fan"])


def test_a_case_whose_inputs_are_unchanged_is_not_run_again(fan):
    points = [(3, 1, 1, 1, 2), (3, 1, 4, 1, 2), (3, 2, 1, 1, 2), (3, 2, 4, 1, 2)]
    calls = list(map(fan, points))
    assert [call.tries for call in calls] == [2, 1, 1, 0]
    assert [call.cost for call in calls] == [2, 1, 2, 0.5]


def test_a_case_that_fails_is_named_and_only_it_is_tried_again(fan):
    first, second = fan((3, 1, 0, 1, 2)), fan((3, 1, 0, 1, 2))
    assert "in the case 'b'" in first.error
    assert [(call.failures, call.tries) for call in (first, second)] == [(1, 2), (1, 1)]


def test_a_list_keeps_the_length_of_its_first_call(fan):
    assert "has 8 elements, but its bound has 2" in fan((8, 1, 1, 1, 2)).error
    assert fan((3, 1, 1, 1, 2)).ok
    assert len(fan.runs.declaration.limits) == 6
    for count in (1, 4):
        assert "but had 3 before" in fan((count, 1, 1, 1, 2)).error
