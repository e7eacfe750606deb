"""A bound of zero swallows rounding errors, and no small quantity."""

import pytest
from memory_team import MemoryTeam
from team_files import make_team

from lteam.protocol.problem.designs import Design, judge
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.wire.codec import decode, encode

CAPACITOR = "def a(c): return dict(cost=c * 1e12, margin=c - 470e-12)"


def solve(folder, parameters, agent, model):
    toml = f'name = "small"\n[parameters]\n{parameters}\n[agents.a]\nmodel = "m.py:a"\n{agent}'
    return MemoryTeam(make_team(folder, toml, {"m.py": model})).solve()


def test_10_picofarads_do_not_pass_for_470(tmp_path):
    sizes = "c.choices = [10e-12, 100e-12, 680e-12]"
    ending = solve(tmp_path, sizes, "limits.margin.min = 0", CAPACITOR).ending
    assert ending.status == "solved" and ending.design.values["c"] == 680e-12


def test_equality_holds_to_a_millionth_of_a_small_quantity(tmp_path):
    model = "def a(w): return dict(cost=w * 1e6, gap=w - 0.8e-6)"
    ending = solve(tmp_path, "w.range = [0.1e-6, 2e-6]", "limits.gap.equal = 0", model).ending
    assert ending.status == "solved"
    assert ending.design.values["w"] == pytest.approx(0.8e-6, rel=1e-5, abs=0)


def test_small_loop_is_not_closed_by_assuming_zero(tmp_path):
    toml = """
        name = "loop"
        parameters = { x = { range = [1, 2] }, leak = { range = [0, 1e-6], default = 0 } }
        agents.a = { model = "m.py:a", outputs = ["heat"] }
        agents.b = { model = "m.py:b", outputs = ["leak"], cost = 0 }
    """
    models = """
        def a(x, leak): return dict(cost=x + 1e7 * leak, heat=x * 1e-7 + leak)
        def b(heat): return dict(leak=heat / 2)
    """
    ending = MemoryTeam(make_team(tmp_path, toml, {"m.py": models})).solve().ending
    assert ending.status == "solved" and ending.design.cost == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize("sense", ["min", "equal"])
@pytest.mark.parametrize(
    "value", [0.3 - (0.1 + 0.2), (0.3 - (0.1 + 0.2)) / 0.3, 30000.3 - (10000.1 + 20000.2)]
)
def test_exact_fit_passes_though_it_is_the_only_call(sense, value):
    limit = Limit("fit", "fit", sense, 0.0)
    assert value < 0 and limit.met(value, 0.0, limit.size_among(value, 0.0, []))


def test_large_quantity_or_a_scale_keeps_its_tolerance():
    limit, scaled = Limit("m", "m", "min", 0.0), Limit("m", "m", "min", 0.0, scale=2.0)
    assert limit.size_among(-3e-10, 0.0, [1e6]) == scaled.size_among(-3e-10, 0.0, []) == 1
    assert not limit.met(-3e-9, 0.0, limit.size_among(-3e-9, 0.0, [1e6]))


def test_design_alone_gives_its_verdict_again_and_an_old_one_keeps_its_own(tmp_path):
    episode = solve(tmp_path, "c.choices = [10e-12, 100e-12]", "limits.margin.min = 0", CAPACITOR)
    wiring = Wiring(episode.brief.team_spec, episode.brief.declarations)
    design = decode(encode(episode.ending.design), Design)
    assert episode.ending.status == "not_found"
    assert judge(wiring, design.values, design.calls, True, design.sizes) == design
    assert judge(wiring, design.values, design.calls, True).acceptable
