"""Loops and equalities close, within their tolerances, on results that scatter."""

import pytest
from memory_team import MemoryTeam
from team_files import make_team, refusal

TEAM = """
    [parameters]
    x = {{ range = [0, 10] }}
    y = {{ range = [0, 10] }}
    back = {{ range = [0, 30], {back} }}
    [agents.a]
    model = "m.py:a"
    outputs = ["forth"]
    limits.total = {{ equal = 6, tolerance = 0.02 }}
    [agents.b]
    model = "m.py:b"
    outputs = ["back"]
"""
MODELS = """
    from random import Random

    def noisy(**results):
        return {n: v * Random(repr(results) + n).gauss(1, 1e-3) for n, v in results.items()}

    def a(x, y, back): return noisy(cost=x * x + 2 * y * y, total=x + y, forth=x + back / 2)
    def b(forth): return noisy(cost=0, back=1 + forth / 2)
"""


def test_a_noisy_loop_and_equality_close_near_the_optimum(tmp_path):
    team = make_team(tmp_path, TEAM.format(back="tolerance = 0.01"), {"m.py": MODELS})
    ending = MemoryTeam(team).solve(effort="quick").ending
    assert ending.status == "solved"
    assert ending.design.score == pytest.approx(24, rel=0.01)
    assert ending.design.values["back"] == pytest.approx(
        ending.design.calls["b"].outputs[0], abs=0.01
    )


def test_supply_on_a_loop_is_refused(tmp_path):
    error = refusal(make_team, tmp_path, TEAM.format(back='supply = "at_least"'), {"m.py": MODELS})
    assert "parameters.back.supply: 'back' is on a feedback loop" in error
