"""Runners-up, prices and fronts, against enumeration and closed forms, in memory."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from memory_team import MemoryTeam
from pytest import approx
from shelf_team import shelf
from trade_teams import STIFF, every_hoist, hoist, panel

from lteam.agents.mediator import schedule
from lteam.agents.mediator.decisions.hypervolume import best_subset, undominated
from lteam.agents.mediator.starts.warm_starts import try_starts
from lteam.deploy import load_team
from lteam.protocol.problem.shortlists import Shortlist, TradeOff

CHOICES = ("motor", "ratio", "rope")


def solve(team, requirements=None, **options):
    team = team if isinstance(team, MemoryTeam) else MemoryTeam(load_team(team))
    episode = team.solve(requirements, **options)
    posted = [note for note in episode.notes if isinstance(note, Shortlist)]
    return episode.ending, posted[-1] if posted else Shortlist()


def costs(designs):
    return [design.cost for design in designs]


def savings(ending, shortlist):
    return {price.limit: ending.design.cost - price.design.cost for price in shortlist.prices}


def test_the_top_designs_are_the_cheapest_and_no_call_is_made_twice(tmp_path):
    team, made = MemoryTeam(load_team(hoist(tmp_path))), Counter()
    team.wrap(lambda part, call: lambda point: made.update([(part, point)]) or call(point))
    _, shortlist = solve(team, top=12, differ_in=CHOICES)
    assert costs(shortlist.top) == approx([cost for cost, *_ in every_hoist()[:12]])
    assert set(made.values()) == {1}


def test_designs_that_differ_in_one_choice_are_each_the_best_with_theirs(tmp_path):
    _, shortlist = solve(hoist(tmp_path), top=9, differ_in=("ratio",), exclude={"motor": ("M2",)})
    best = {}
    for cost, _, choices in every_hoist():
        if choices["motor"] != "M2":
            best.setdefault(choices["ratio"], cost)
    assert {it.values["ratio"]: it.cost for it in shortlist.top} == approx(best)


def test_a_runner_up_has_its_continuous_values_at_their_best(tmp_path):
    _, shortlist = solve(panel(tmp_path, graded=True), top=3, differ_in=("grade",))
    best = sorted(8 / math.sqrt(grade) + grade for grade in range(1, 7))
    assert costs(shortlist.top) == approx(best[:3], rel=1e-3)


def test_no_runner_up_gives_way_further_than_the_result(tmp_path):
    _, shortlist = solve(shelf(tmp_path), top=6, differ_in=("board", "bracket"))
    assert costs(shortlist.top) == [20, 38]


@pytest.mark.parametrize(
    ("limits", "eased"),
    [
        (STIFF, 3.8),
        ("limits.stiffness = { equal = 4 }", 3.8),
        ("limits.spare = { min = 0, scale = 10 }", 3.5),
        ("limits.both = { min = 4 }", 3.8),
    ],
)
def test_a_price_is_what_easing_the_limit_by_a_twentieth_saves(tmp_path, limits, eased):
    ending, shortlist = solve(
        panel(tmp_path, limits + "\n    limits.core = { max = 19 }"), prices=True
    )
    [saving] = savings(ending, shortlist).values()
    assert saving == approx(8 - 4 * math.sqrt(eased), rel=0.01)


def test_a_limit_that_rules_out_a_cheaper_row_has_a_price_and_a_flag_has_none(tmp_path):
    ending, shortlist = solve(hoist(tmp_path), {"load": 110}, prices=True)
    best = every_hoist(110)[0][0]
    found = savings(ending, shortlist)
    assert found["stress"] == approx(best - every_hoist(110, stress=3.15)[0][0])
    assert found["stress"] > 0
    assert found.get("pull", 0) == approx(best - every_hoist(110, pull=0.95)[0][0])
    assert found.keys() <= {"stress", "pull"}


@pytest.mark.parametrize(
    "options",
    [
        {"top": 2, "differ_in": CHOICES},
        {"prices": True},
        {"front": TradeOff("efficiency", True, 3)},
    ],
)
def test_a_better_design_that_a_later_search_finds_becomes_the_result(
    tmp_path, monkeypatch, options
):
    monkeypatch.setattr(schedule, "_optimize", try_starts)
    start = {"motor": "M8", "ratio": 14, "rope": 6}
    ending, shortlist = solve(hoist(tmp_path), {"load": 107}, start=(start,), **options)
    cheapest = [cost for cost, *_ in every_hoist(107)]
    assert ending.design.cost == approx(cheapest[0])
    assert costs(shortlist.top) == approx(cheapest[: len(shortlist.top)])


def test_with_points_to_spare_a_discrete_front_is_whole(tmp_path):
    _, shortlist = solve(hoist(tmp_path), front=TradeOff("efficiency", True, 30))
    whole, record = [], 0
    for cost, efficiency, _ in every_hoist():
        whole += [cost] * (efficiency > record)
        record = max(record, efficiency)
    assert len(whole) == 4
    assert costs(shortlist.front) == approx(whole)


@pytest.mark.parametrize(
    ("head", "trade_off"),
    [("", TradeOff("stiffness", True, 6)), ('maximize = "stiffness"', TradeOff("cost", False, 6))],
)
def test_a_continuous_front_is_optimal_and_well_spread(tmp_path, head, trade_off):
    limits = "limits.stiffness = { min = 4, max = 64 }"
    _, shortlist = solve(panel(tmp_path, limits, head), front=trade_off)
    points = np.array([(it.cost, -it.values["stiffness"]) for it in shortlist.front])
    assert points[:, 0] == approx(4 * np.sqrt(-points[:, 1]), rel=3e-3)

    def volume(points):
        scaled = (points[undominated(points)] - [8, -64]) / [24, 60] - 1.1
        return best_subset(scaled, np.zeros(len(scaled)), 6)[1]

    exact = np.linspace(8, 32, 300)
    assert len(points) == 6
    assert volume(points) > 0.99 * volume(np.c_[exact, -((exact / 4) ** 2)])


def test_where_the_best_design_is_best_in_both_the_front_is_one_point(tmp_path):
    _, shortlist = solve(panel(tmp_path), front=TradeOff("stiffness"))
    assert costs(shortlist.front) == approx([8], rel=1e-3)


def test_a_front_shares_a_small_budget_among_its_points(tmp_path):
    ending, shortlist = solve(panel(tmp_path), front=TradeOff("stiffness", True, 5), max_calls=60)
    assert ending.calls <= 60
    assert ending.stopped == "max_calls"
    assert len(shortlist.front) >= 3


def test_a_problem_with_no_acceptable_design_has_no_shortlist(tmp_path):
    ending, shortlist = solve(shelf(tmp_path), {"load": 500}, top=2, differ_in=("board",))
    assert (ending.status, shortlist) == ("not_found", Shortlist())


@pytest.mark.parametrize("seed", range(5))
def test_the_best_subset_is_that_of_an_enumeration(seed):
    rng = np.random.default_rng(seed)
    points = np.c_[np.sort(-rng.random(8)), -np.sort(rng.random(8))]

    def area(some):
        return -some[:, 0] @ np.diff(np.r_[0, -some[:, 1]])

    chosen, volume = best_subset(points, np.zeros(8), 3)
    assert volume == approx(max(area(points[[*some]]) for some in combinations(range(8), 3)))
    assert volume == approx(area(points[chosen]))
