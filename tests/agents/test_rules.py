"""What the rules leave of the choices, and the repair of designs that break them."""

from random import Random

import pytest
from team_files import make_team, refusal

from lteam.agents.rules.narrowing import Narrowing
from lteam.agents.rules.repair import Mender

MODEL = '\nagents.a.model = "m.py:f"'
BARS = "name,depth,mass\n" + "".join(
    f"B{n},{n * 37 % 50},{n * 37 % 50 + n % 7}\n" for n in range(50)
)


def narrowed(folder, toml, name):
    files = {"m.py": f"def f({name}): ...", "bars.csv": BARS}
    spec = make_team(folder, toml + MODEL, files).team_spec
    return Narrowing(spec.rules, spec.parameters, spec.columns, {})


@pytest.mark.parametrize(
    "rules",
    [
        ["abs(bar[1:].depth - bar[:-1].depth) <= 1"],
        ["bar[:-1].depth >= bar[1:].depth", "sum(bar.mass) <= 600"],
    ],
)
def test_rules_on_the_neighbours_in_a_long_list_are_kept(tmp_path, rules):
    toml = f'rules = {rules}\nparameters.bar = {{ catalog = "bars.csv", count = 60 }}'
    narrowing, rng = narrowed(tmp_path, toml, "bar"), Random(0)
    book = narrowing.book
    assert book.keeps(narrowing.witness)
    drawn = {name: domain.sample(rng) for name, domain in book.domains.items()}
    assert book.keeps(Mender(book, book.on, rng).mended(drawn))


@pytest.mark.parametrize(
    ("rule", "left"),
    [("coat != 2", ("bare", 3.5)), ("coat in ['bare', 2]", ("bare", 2)), ("3.5 == coat", (3.5,))],
)
def test_a_rule_tells_apart_the_numbers_among_words(tmp_path, rule, left):
    toml = f'rules = ["{rule}"]\nparameters.coat.choices = ["bare", 2, 3.5]'
    assert narrowed(tmp_path, toml, "coat").book.domains["coat"].choices == left


def test_a_number_in_quotes_does_not_pass_for_a_choice(tmp_path):
    toml = 'rules = ["coat != \'2\'"]\nparameters.coat.choices = ["bare", 2]'
    assert "coat is never '2'" in refusal(narrowed, tmp_path, toml, "coat")
