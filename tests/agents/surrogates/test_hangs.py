"""A region where a model hangs costs the search few timeouts, and not its optimum."""

from zlib import crc32

import pytest
from memory_team import MemoryTeam
from team_files import make_team

from lteam.deploy import load_team
from lteam.protocol.problem.declarations import TIMED_OUT, Call

NUMBERS = "x = { range = [0.1, 10] }\ny = { range = [0.1, 10] }"
ROWS = 'x = { catalog = "c.csv" }\ny = { catalog = "c.csv" }'


def solved(team, times_out, **options):
    """The score, and the number of timeouts. Each call that `times_out` is made one."""
    team = MemoryTeam(team)
    [model], hung = team.models.values(), []

    def hanging(points, pool=model.pool):
        for index, call in pool(points):
            if times_out(call):
                hung.append(call := Call(call.point, failures=1, error=TIMED_OUT))
            yield index, call

    model.pool = hanging
    return team.solve(**options).ending.design.score, len(hung)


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
    team = make_team(tmp_path, toml, {"m.py": model, "c.csv": rows})
    score, timeouts = solved(team, lambda call: not call.ok, effort="quick")
    assert score == pytest.approx(optimum, rel=0.005)
    assert timeouts <= 10


def test_an_edge_that_no_rule_fits_is_sought_ever_more_coarsely(tmp_path):
    toml = """
        parameters.v = { range = [0.1, 10], count = 3 }
        agents.a = { model = "m.py:f", limits.volume = { min = 8 } }
    """
    model = """
        def f(v):
            assert abs(v[1] - v[2]) >= 1
            return {"cost": 3 * v[0] + v[1] + v[2], "volume": v[0] * v[1] * v[2]}
    """
    team = make_team(tmp_path, toml, {"m.py": model})
    runs = [solved(team, lambda call: not call.ok, seed=seed) for seed in (1, 2)]
    assert all(score < 8.738 * 1.01 for score, _ in runs)
    assert sum(timeouts for _, timeouts in runs) <= 60


def test_timeouts_at_random_are_not_taken_for_a_region():
    def flaky(call):
        return crc32(repr(call.point).encode()) % 100 < 5

    score, timeouts = solved(load_team("beam"), flaky, target_cost=24_000)
    assert score <= 24_000
    assert timeouts > 5
