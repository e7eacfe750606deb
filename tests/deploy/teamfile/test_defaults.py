"""The `default` of a chosen parameter."""

import pytest
from memory_team import MemoryTeam
from team_files import make_team, refusal

PARAMETERS = {
    "length": ('range = [1, 9], unit = "m"', '"250 cm"', 2.5),
    "gap": ("range = [0.1, 0.9], step = 0.1", "0.3", 0.3),
    "bolts": ("range = [1, 9], integer = true", "7", 7),
    "gauge": ("choices = [0.5, 1.5, 2.5]", "1.5", 1.5),
    "finish": ('choices = ["bare", "painted"]', '"painted"', "painted"),
    "sealed": ("choices = [false, true]", "true", True),
    "motor": ('catalog = "motors.csv"', '"M-20"', "M-20"),
    "bearing": ('catalog = "bearings.csv"', "6205", "6205"),
}
FILES = {
    "motors.csv": "name,price\nM-10,1\nM-20,2\nM-30,3\nM-40,4\n",
    "bearings.csv": "name,price\n6203,1\n6204,2\n6205,3\n",
    "m.py": f"def f({', '.join(PARAMETERS)}): return dict(cost=length + bolts + motor['price'])",
}


def team(folder, **defaults):
    lines = [
        f"parameters.{name} = {{ {table}, default = {defaults.get(name, default)} }}"
        for name, (table, default, _) in PARAMETERS.items()
    ]
    return make_team(folder, "\n".join([*lines, 'agents.a.model = "m.py:f"']), FILES)


def test_the_defaults_of_every_kind_of_parameter_are_the_first_design_tried(tmp_path):
    ending = MemoryTeam(team(tmp_path)).solve(max_calls=1).ending
    assert ending.design.values == {name: value for name, (*_, value) in PARAMETERS.items()}


@pytest.mark.parametrize(
    ("name", "default", "said"),
    [
        ("length", "12", "12 is outside its range, 1 to 9."),
        ("length", '"long"', "must be a number"),
        ("length", "true", "must be a number"),
        ("gap", "0.32", "0.32 is not one of its steps. Did you mean 0.3?"),
        ("bolts", "2.5", "must be a whole number"),
        ("gauge", "2", "its choices are 0.5, 1.5, 2.5"),
        ("finish", '"paintd"', "Did you mean 'painted'?"),
        ("motor", '"M20"', "Did you mean 'M-20'?"),
    ],
)
def test_a_default_that_cannot_be_chosen_is_refused_once(tmp_path, name, default, said):
    told = refusal(team, tmp_path, **{name: default})
    assert told.count(f"parameters.{name}.default: ") == 1
    assert said in told
