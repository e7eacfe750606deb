"""The search on small and odd teams, and the rules and tables that it rests on."""

from random import Random

import numpy as np
import pytest
from memory_team import MemoryTeam, drive
from odd_teams import enumerated, odd_team
from team_files import make_team

from lteam.agents.call_history import CallHistory
from lteam.agents.roles.exchange import post_table
from lteam.agents.surrogates.scales import stretch
from lteam.agents.surrogates.tables import pairing_rules
from lteam.agents.surrogates.tables.effects import unpack
from lteam.agents.surrogates.tables.features import Listed
from lteam.protocol.log.notes import Best, Move
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.search.effects import Scope, Tabulate
from lteam.protocol.search.quadratic import Scoring

pytestmark = pytest.mark.filterwarnings("error")

SIZED = 'return dict(cost=row["price"], size=row["size"])'


def stock(count):
    """Pairs of size and price."""
    rng = Random(0)
    sizes = [round(rng.uniform(1, 100), 2) for _ in range(count)]
    return [(size, round(5 + size * rng.uniform(0.7, 1.4), 2)) for size in sizes]


def picker(folder, rows, body, *, least=0, parts=1, x="", titles="size,price"):
    """Parts that each pick a row, and share `x` if it is given a domain."""
    toml = "[parameters]\n" + f"x = {x}\n" * bool(x)
    toml += "".join(f'c{n} = {{ catalog = "c.csv" }}\n' for n in range(parts))
    lines = [f"id,{titles}", *(",".join(map(str, (f"r{n}", *row))) for n, row in enumerate(rows))]
    files = {"c.csv": "\n".join(lines), "m.py": ""}
    for n in range(parts):
        toml += f'[agents.p{n}]\nmodel = "m.py:p{n}"\n'
        toml += f"limits.size = {{ min = {least} }}\n" * bool(least)
        files["m.py"] += f"def p{n}(c{n}, {'x' * bool(x)}):\n    row = c{n}\n    {body}\n"
    return MemoryTeam(make_team(folder, toml, files))


def cost(episode):
    assert episode.ending.status == "solved"
    return episode.ending.design.score


@pytest.mark.parametrize("seed", range(24))
def test_odd_teams_end_where_enumeration_does_and_tell_how(tmp_path, seed):
    team, options = odd_team(tmp_path, seed)
    episode, rank = team.solve(), enumerated(team, options)
    if rank is None:
        assert episode.ending.status == "not_found"
        return
    design = episode.ending.design
    assert design.rank == pytest.approx(rank, rel=0.01)
    assert all(design.values[name] in values for name, values in options.items())

    moves = [note for note in episode.notes if isinstance(note, Move)]
    number, told = [note for note in episode.notes if isinstance(note, Best)][-1].number, {}
    while own := [move for move in moves if move.design == number]:
        told = {name: value for move in own for name, value in move.values.items()} | told
        number = own[0].parent
    assert told | {"load": 3} == design.values


@pytest.mark.parametrize("max_calls", [1, 2, 3, 5, 8, 13])
def test_no_limit_on_calls_is_passed(tmp_path, max_calls):
    ending = picker(tmp_path, stock(12), SIZED, least=50, parts=3).solve(max_calls=max_calls).ending
    assert ending.calls <= max_calls
    assert (ending.design is not None) == (max_calls >= 3)


def test_many_parts_that_each_fail_at_most_rows_find_a_design(tmp_path):
    team = picker(tmp_path, stock(12), f'assert 45 < row["size"] < 55; {SIZED}', parts=8)
    assert team.solve(max_calls=400).ending.status == "solved"


@pytest.mark.parametrize("refusal", [1e30, 1e300])
def test_a_huge_cost_as_a_refusal_hides_no_differences_among_the_other_rows(tmp_path, refusal):
    body = f'return dict(cost=row["price"] + x if row["size"] > 70 else {refusal})'
    team = picker(tmp_path, stock(300), body, x="{ range = [0, 1] }")
    least = min(price for size, price in stock(300) if size > 70)
    assert cost(team.solve(max_calls=120)) == pytest.approx(least, rel=0.01)


@pytest.mark.parametrize("cells", [(1e308, -1e308, 0), (1000.1, 1000.1000000000001, 1000.1)])
def test_columns_that_are_huge_or_differ_only_by_rounding_do_no_harm(tmp_path, cells):
    rows = zip(cells, (40, 60, 70), (1, 3, 2), strict=True)
    assert cost(picker(tmp_path, rows, SIZED, least=50, titles="odd,size,price").solve()) == 2


def test_a_generous_range_in_fine_steps_is_not_crossed_step_by_step(tmp_path):
    body = 'return dict(cost=row["price"] + 20 * x, size=x * row["size"])'
    team = picker(tmp_path, stock(12), body, least=50, x="{ range = [0, 1000], step = 0.001 }")
    least = min(price + 1000 / size for size, price in stock(12))
    assert cost(team.solve(max_calls=120)) == pytest.approx(least, rel=0.01)


@pytest.mark.parametrize(("ends", "seed"), [([0, 1e9], 3), ([-1e6, 1e6], 2)])
def test_a_range_a_million_times_too_wide_hides_no_row(tmp_path, ends, seed):
    body = 'return dict(cost=row["price"] + 20 * abs(x), size=x * row["size"])'
    team = picker(tmp_path, stock(12), body, least=50, x=f"{{ range = {ends} }}")
    least = min(price + 1000 / size for size, price in stock(12))
    assert cost(team.solve(max_calls=300, seed=seed)) == pytest.approx(least, rel=0.01)


def test_starts_from_experience_survive_the_loss_of_their_row(tmp_path):
    old = picker(tmp_path / "old", [(40, 1), (70, 5), (60, 2)], SIZED, least=50)
    assert cost(old.solve()) == 2
    new = picker(tmp_path / "new", [(55, 3), (70, 5)], SIZED, least=50)
    new.experience, new.roles = old.experience, old.roles
    assert cost(new.solve(index=1)) == 3


def learned(ours, theirs, passed):
    """The pairs of rows that rules forbid after these calls, given one column of each input."""
    inputs = {}
    for name, cells in (("a", ours), ("b", theirs)):
        catalog = {f"{name}{n}": {"fit": cell} for n, cell in enumerate(cells)}
        inputs[name] = Listed(Domain(choices=tuple(catalog)), catalog)
    codes = dict(zip("ab", np.array(list(passed)).T, strict=True))
    found, _ = pairing_rules.explain(
        pairing_rules.conceivable(inputs), codes, np.array(list(passed.values()))
    )
    return {
        (a, b)
        for rule in found
        for a, this in enumerate(rule.classes[0])
        for b, that in enumerate(rule.classes[1])
        if not rule.allowed[this][that]
    }


def test_one_failure_teaches_that_text_must_match_until_a_call_refutes_it():
    columns = ["M6", "M8", "M6"], ["M8", "M6"]
    assert learned(*columns, {(0, 1): True, (0, 0): False}) == {(0, 0), (1, 1), (2, 0)}
    assert learned(*columns, {(0, 1): True, (0, 0): False, (1, 1): True}) == set()


def test_a_rule_on_numbers_needs_several_failures():
    sizes, pairs = [1, 2, 3, 4], [(a, b) for a in range(4) for b in range(4)]
    assert learned(sizes, sizes, {(1, 1): True, (0, 1): False}) == set()
    found = learned(sizes, sizes, {(a, b): a >= b for a, b in pairs})
    assert found == {(a, b) for a, b in pairs if a < b}


def test_a_table_foretells_the_cost_of_rows_that_were_never_called(tmp_path):
    team = picker(tmp_path, stock(30), SIZED)
    history = CallHistory(team.specs["p0"].declaration, team.specs["p0"].catalogs)

    def respond(points):
        return [team.models["p0"](point) for point in points]

    drive(history.call([(f"r{n}",) for n in range(10)]), respond)
    task = Tabulate(("r0",), Scope(("c0",), (), Scoring("", 1, ()), ()), b"", probe=False)
    table = drive(post_table(history, task), respond)
    means, _ = unpack(table)
    prices = np.array(stock(30))[:, 1]
    assert (table.varying, len(history.calls)) == ([0], 10)
    assert prices[0] + stretch(means[:, 0], np.array(table.warps)) == pytest.approx(prices, abs=1)
