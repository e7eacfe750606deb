"""What the calls of finished problems do for later ones, with the cores in memory."""

from random import Random
from unittest import mock

import pytest
from msgspec.structs import replace
from simulation import Simulation
from small_teams import COLUMNS, FRAME, frame, frame_with_spare

from lteam.agents.earlier_calls import EarlierCalls
from lteam.blackboard.reuse import archive
from lteam.deploy import load_team, read_calls
from lteam.deploy.api.calls import columns_of
from lteam.deploy.api.options import problems_from
from lteam.deploy.reports.table_files import write_table
from lteam.protocol.problem.problems import Options


class Launches:
    """Runs in one workspace, each of the team as its files then are."""

    def __init__(self, folder, write=frame):
        self.folder, self.file, self.now = folder, write(folder / "team"), 1e9

    def edit(self, name, old, new):
        path = self.file.with_name(name)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def solve(self, *loads, alter=lambda agent, call: call, **options):
        """The last result. `asked` then holds the points that each agent's model was given."""
        team = load_team(self.file)
        self.last = simulation = Simulation(team, self.folder / "work")
        simulation.now, self.asked = self.now, {name: [] for name in team.agents}

        def watched(name, model):
            return lambda point: self.asked[name].append(point) or alter(name, model(point))

        simulation.models = {name: watched(name, it) for name, it in simulation.models.items()}
        orders = [{"load": load} for load in loads or [40]]
        self.results = simulation.run(problems_from(team.team_spec, orders, Options(**options)))
        self.now = simulation.now + 100
        return self.results[-1]

    def repeats(self, **options):
        """The result, and the points at which the last run had already succeeded."""
        before, result = self.asked, self.solve(**options)
        return result, {
            name: [p for p in points if p in before[name] and self.last.models[name](p).ok]
            for name, points in {name: it[:] for name, it in self.asked.items()}.items()
        }


@pytest.mark.parametrize("write", [frame, frame_with_spare])
def test_an_identical_order_makes_only_the_confirming_calls(tmp_path, write):
    work = Launches(tmp_path, write)
    first, second = work.solve(), work.solve(seed=5)
    assert second.solved and (second.cost, second.design) == (first.cost, first.design)
    assert second.calls == work.last.calls.total() == 2 < first.calls


@pytest.mark.parametrize(
    ("first", "second"), [({"max_calls": 12}, {}), ({"effort": "quick"}, {"effort": "thorough"})]
)
def test_more_budget_or_effort_goes_on_and_pays_for_no_call_twice(tmp_path, first, second):
    work = Launches(tmp_path)
    work.solve(**first)
    result, repeated = work.repeats(**second)
    assert result.solved and result.ending.cycles > 5 and result.reused
    assert all(len(points) <= 1 for points in repeated.values())


@pytest.mark.parametrize(
    ("first", "second"), [(("learning",), ()), ((), ("experience",))], ids=["left", "reused"]
)
def test_no_call_is_left_without_learning_or_reused_without_experience(tmp_path, first, second):
    work = Launches(tmp_path)
    work.solve(without=first)
    result = work.solve(without=second)
    assert result.reused == 0 and result.calls > 10


@pytest.mark.parametrize(("old", "new"), [("max = 6", "max = 4"), ("[1, 8]", "[1, 6]")])
def test_an_edited_limit_or_range_keeps_the_calls(tmp_path, old, new):
    work, fresh = Launches(tmp_path / "a"), Launches(tmp_path / "b")
    work.solve()
    for one in (work, fresh):
        one.edit("team.toml", old, new)
    result, repeated = work.repeats()
    assert result.cost == pytest.approx(fresh.solve().cost)
    assert result.reused and all(len(points) <= 1 for points in repeated.values())


def test_an_edited_row_loses_only_its_own_calls(tmp_path):
    work = Launches(tmp_path)
    assert work.solve().design["column"] == "plain-oak"
    work.edit("columns.csv", "stout-iron,40,15", "stout-iron,40,1")
    result, repeated = work.repeats()
    assert result.design["column"] == "stout-iron" and not result.warning
    assert repeated["post"] and all("stout-iron" in point for point in repeated["post"])


def test_an_edited_model_loses_its_calls_and_the_others_keep_theirs(tmp_path):
    work = Launches(tmp_path)
    first = work.solve()
    work.edit("beam.py", "3 * depth", "3 * depth + 100")
    result, repeated = work.repeats()
    assert result.cost == pytest.approx(first.cost + 100) and not result.warning
    assert len(repeated["beam"]) > 1 >= len(repeated["post"])


def test_a_model_that_changed_unseen_is_found_out_by_the_confirming_calls(tmp_path):
    def weaker(agent, call):
        return replace(call, readings=(2 * call.readings[0],)) if agent == "post" else call

    work = Launches(tmp_path)
    first, second = work.solve(), work.solve(alter=weaker)
    assert (first.design["column"], second.design["column"]) == ("plain-oak", "stout-iron")
    assert second.solved and "'post' disagreed" in second.warning
    third = work.solve(alter=weaker)
    assert third.design == second.design and not third.warning


def test_a_search_that_breaks_on_earlier_calls_begins_again_without_them(tmp_path):
    work = Launches(tmp_path)
    work.solve(50, max_calls=12)
    with mock.patch.object(EarlierCalls, "like", side_effect=ValueError("a fault")):
        result = work.solve(max_calls=30)
    assert result.solved and "a fault" in result.warning


def test_an_easier_order_never_comes_out_dearer(tmp_path):
    work = Launches(tmp_path)
    harder, easier = work.solve(50), work.solve(45, max_calls=4)
    assert easier.solved and easier.cost <= harder.cost


def test_a_problem_reuses_only_those_that_are_sure_to_have_finished(tmp_path):
    work = Launches(tmp_path)
    work.solve(40, 40, 40, concurrency=2)
    assert [result.reused > 0 for result in work.results] == [False, False, True]


def test_the_archive_drops_its_oldest_calls(tmp_path):
    with mock.patch.object(archive, "MOST_PROBLEMS", 2):
        work = Launches(tmp_path)
        work.solve(20, 30, 40, 50, without=("experience",))
        simulation = Simulation(load_team(work.file), tmp_path / "work")
        with simulation.running():
            simulation.until(lambda: simulation.server)
            kept = simulation.server.board.state.archive
    assert [one.requirements["load"] for one in kept.deposits] == [40, 50]
    assert kept.size == sum(one.size for one in kept.deposits)


def with_history(folder, source, suffix=".csv", spoil=lambda row: row):
    toml = FRAME
    for agent in ("beam", "post"):
        toml = toml.replace(f"[agents.{agent}]", f'[agents.{agent}]\nhistory = "{agent}{suffix}"')
    work = Launches(folder, lambda path: frame(path, toml=toml))
    for agent in ("beam", "post"):
        rows = list(map(spoil, read_calls(source.folder / "work", agent)))
        write_table(work.file.with_name(agent + suffix), columns_of(rows), rows)
    return work


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_history_spares_a_new_workspace_most_calls(tmp_path, suffix):
    source = Launches(tmp_path / "source")
    first = source.solve()
    result = with_history(tmp_path / "new", source, suffix).solve()
    assert result.solved and result.cost == first.cost and not result.warning
    assert result.calls <= first.calls / 3


@pytest.mark.parametrize("seed", range(8))
def test_a_history_with_wrong_values_never_gives_a_wrong_design(tmp_path, seed):
    rng, source = Random(seed), Launches(tmp_path / "source")
    source.solve()
    names = rng.sample(["cost", "stress", "use", "weight"], rng.randint(1, 2))

    def spoil(row):
        wrong = {n: row[n] * rng.choice([0.1, 0.9, 1]) for n in names if n in row}
        return row | wrong

    result = with_history(tmp_path / "new", source, spoil=spoil).solve()
    depth, finish, column = map(result.design.get, ("depth", "finish", "column"))
    bears, price = next(map(int, it.split(",")[1:]) for it in COLUMNS.split() if column in it)
    assert result.solved and 40 / depth**2 <= 6 and 4 * depth <= bears
    assert result.cost == pytest.approx(3 * depth + 2 + price + 12 / depth), finish
