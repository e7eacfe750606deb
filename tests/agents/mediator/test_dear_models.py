"""Dear models, idle replicas, and the hint that says which model is dear."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from catalogue_teams import drone
from memory_team import MemoryTeam
from msgspec.structs import replace

from lteam.deploy import load_team
from lteam.deploy.reports.result.call_times import expense_hint
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.problems import Usage

TEAMS = Path(__file__).parents[3] / "benchmarks" / "teams"


def solved(team, declare=lambda own: own):
    """The ending, and each part's calls."""
    agents = {
        name: replace(spec, declaration=declare(spec.declaration))
        for name, spec in team.agents.items()
    }
    memory = MemoryTeam(replace(team, agents=agents))
    ending = memory.solve().ending
    return ending, {part: len(history.calls) for part, history in memory.histories.items()}


@pytest.mark.parametrize(
    ("load", "dear"),
    [
        (lambda folder: load_team(TEAMS / "sellar"), "discipline1"),
        (lambda folder: drone(folder, cells=12)[0], "battery"),
    ],
    ids=["numbers", "catalogues"],
)
def test_a_dear_model_gets_fewer_calls_for_the_same_result(tmp_path, load, dear):
    team = load(tmp_path)
    usual, before = solved(team)
    sparing, after = solved(team, lambda own: replace(own, expense=1000 if own.part == dear else 1))
    assert sparing.design.rank == pytest.approx(usual.design.rank, rel=0.01)
    assert after[dear] <= 0.6 * before[dear]


def test_idle_replicas_probe_beside_the_steps_of_a_first_descent(monkeypatch):
    batches, calls = [], MemoryTeam._calls

    def recording(self, part, points):
        batches.append(len(points))
        return calls(self, part, points)

    monkeypatch.setattr(MemoryTeam, "_calls", recording)
    team = load_team(TEAMS / "sellar")
    one, singles = solved(team)[0], batches[:20].count(1)
    batches.clear()
    four = solved(team, lambda own: replace(own, replicas=4))[0]
    assert four.design.rank == pytest.approx(one.design.rank, rel=0.01)
    assert batches[:20].count(1) < singles / 2


@pytest.mark.parametrize(
    ("seconds", "expense", "hinted"), [(1500, 0, True), (1500, 60, False), (9, 0, False)]
)
def test_the_summary_says_what_to_write_for_a_slow_model(seconds, expense, hinted):
    result = SimpleNamespace(
        has_goals=False,
        team=SimpleNamespace(declarations=[Declaration("wing box", expense=expense)]),
        ending=SimpleNamespace(usage={"wing box": Usage(10, 10 * seconds), "sum": Usage(5, 0.5)}),
    )
    assert ('expense = "25 min" under [agents."wing box"]' in expense_hint(result)) == hinted
    assert bool(expense_hint(result)) == hinted
