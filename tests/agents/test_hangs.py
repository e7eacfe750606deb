"""A region where a model hangs costs the search few timeouts, and not its optimum."""

import pytest
from memory import MemoryTeam
from msgspec.structs import replace
from team_files import make_team

from lteam.protocol.problem.declarations import TIMED_OUT

NUMBERS = "x = { range = [0.1, 10] }\ny = { range = [0.1, 10] }"
ROWS = 'x = { catalog = "c.csv" }\ny = { catalog = "c.csv" }'


@pytest.mark.parametrize(
    ("parameters", "hangs", "optimum"),
    [
        (NUMBERS, "x < 2", 2.5),
        (NUMBERS, "x * y < 0.9", 2),
        (NUMBERS, "3 < x + y < 6", 2),
        (ROWS, "x < 2", 2.5),
    ],
    ids=["at the optimum", "a corner", "a wall", "rows"],
)
def test_a_region_is_learned_from_a_few_timeouts(tmp_path, parameters, hangs, optimum):
    toml = f'[parameters]\n{parameters}\n[agents.a]\nmodel = "m.py:f"\nlimits.area = {{ min = 1 }}'
    model = f"""
        def f(x, y):
            x, y = (one["size"] if isinstance(one, dict) else one for one in (x, y))
            assert not ({hangs})
            return {{"cost": x + y, "area": x * y}}
    """
    rows = "name,size\n" + "".join(f"r{n},{n / 10}\n" for n in range(1, 41))
    team = MemoryTeam(make_team(tmp_path, toml, {"m.py": model, "c.csv": rows}))
    pool, hung = team.models["a"].pool, []

    def hanging(points):
        for index, call in pool(points):
            hung.extend([call] * (not call.ok))
            yield index, call if call.ok else replace(call, error=TIMED_OUT)

    team.models["a"].pool = hanging
    assert team.solve(effort="quick").ending.design.score == pytest.approx(optimum, rel=0.005)
    assert len(hung) <= 10
