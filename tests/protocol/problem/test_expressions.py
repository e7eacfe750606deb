"""Expressions mean what they would in Python, and can run no other code."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from team_files import refusal

from lteam.agents.rules.formulas import Evaluator
from lteam.agents.rules.symbols import symbol
from lteam.protocol.problem.expressions import conditions, numbers
from lteam.protocol.problem.names import nested, split

ROWS = {"": {}, "P1": {"Max Head (m)": 20, "fluid": "oil, water"}}
NAMES = {
    "a": symbol("a"),
    "b": symbol("b"),
    "x": [symbol(f"x[{n}]") for n in range(3)],
    "speed": {case: symbol(f"speed[{case}]") for case in ("cold", "hot")},
    "pump": symbol("pump", ROWS),
    "fluid": symbol("fluid", text=True),
}
VALUES = {"a": 0.1, "b": 0.2, "x[0]": 3.0, "x[1]": 2.0, "x[2]": 2.0, "pump": "P1", "fluid": "oil"}
VALUES |= {"speed[cold]": 10.0, "speed[hot]": 30.0}


def holds(text, values=VALUES):
    evaluate = Evaluator(
        lambda name, column: ROWS[values[name]][column] if column else values[name]
    )
    return all(evaluate(one.source) >= 0 for one in conditions(text, NAMES.__getitem__))


def joined(form, *parts):
    return st.tuples(*parts).map(lambda found: form.format(*found))


NUMBER = st.recursive(
    st.sampled_from(["a", "b", "x[0]", "x[-1]", "sum(x)", "min(x)", "max(x[1:])", "2", "0"]),
    lambda inner: (
        joined("({} {} {})", inner, st.sampled_from("+-*"), inner)
        | joined("abs(-{})", inner)
        | joined("max({}, {})", inner, inner)
    ),
    max_leaves=4,
)
SENSE = st.sampled_from(["<", "<=", "==", "!=", ">=", ">"])
CONDITION = st.recursive(
    joined("{} {} {}", NUMBER, SENSE, NUMBER)
    | joined("{} {} {} {} {}", NUMBER, SENSE, NUMBER, SENSE, NUMBER),
    lambda inner: (
        joined("({}) {} ({})", inner, st.sampled_from(["and", "or"]), inner)
        | joined("not ({})", inner)
        | joined("({}) + ({}) == 1", inner, inner)
    ),
    max_leaves=3,
)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(CONDITION, st.lists(st.integers(-2, 2).map(float), min_size=5, max_size=5))
def test_a_rule_holds_exactly_where_python_says_so(text, drawn):
    a, b, *x = drawn
    values = dict(zip(["a", "b", "x[0]", "x[1]", "x[2]"], drawn, strict=True))
    assert holds(text, values) == eval(text, {"a": a, "b": b, "x": x})


@pytest.mark.parametrize(
    ("text", "true"),
    [
        ("a + b <= 0.3", True),  # in floating point it is a hair above
        ("x[:-1] >= x[1:]", True),
        ("x[:-1] > x[1:]", False),
        ("sum(x * [1, 10, 100]) == 223", True),
        ("sum(x > 2) == 1", True),
        ("speed >= 20", False),
        ("speed.hot >= 20 and speed[cold] == speed['hot'] / 3", True),
        ("max(speed) - min(speed) <= 20", True),
        ("pump and pump != none and pump == 'P1'", True),
        ("pump.max_head == pump['Max Head (m)'] == 20", True),
        ("fluid in pump.fluid and fluid not in ['air', 'steam']", True),
        ("(3 if pump else 4) == 3", True),
        ("a / 0 > 1 or b > 0", True),
        ("(-a) ** 0.5 >= 0", False),
        ("9 ** 9 ** 9 ** 9 < 1", False),
    ],
)
def test_lists_cases_rows_and_text(text, true):
    assert holds(text) == true


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("__import__('os').system('true')", "is not allowed"),
        ("open('f')", "there is no function 'open'"),
        ("mx(x) > 1", "Did you mean 'max'?"),
        ("a.__class__", "is not a catalogue"),
        ("(lambda: 1)()", "is not allowed"),
        ("sum(one for one in x) > 1", "Lists need none"),
        ("a = 1", "Compare with =="),
        ("a ^ 2 > 1", "with **"),
        ("a + b", "not a condition"),
        ("x[3] > 1", "they run from 0 to 2"),
        ("x[1:] > x", "a list of 2 with a list of 3"),
        ("a[0] > 1", "is not a list"),
        ("speed.hott > 1", "Did you mean 'hot'?"),
        ("pump.max_haed > 1", "Did you mean 'Max Head (m)'?"),
        ("pump == 'P2'", "never 'P2'"),
        ("fluid > 1", "is not a number"),
        ("a > 1e999", "finite"),
        ("-" * 200 + "a > 0", "over the limit"),
        ("a+" * 3000 + "a > 0", "longer than the limit"),
        ("0 < (" * 40 + "a" + ") < 1" * 40, "too large"),
    ],
)
def test_a_mistake_says_what_to_try(text, told):
    assert told in refusal(conditions, text, NAMES.__getitem__)


def test_a_bound_on_a_list_has_a_formula_for_each_element():
    evaluate = Evaluator(lambda name, _: VALUES[name])
    assert [evaluate(one) for one in numbers("x / max(x) * 3", NAMES.__getitem__)] == [3, 2, 2]


def test_plain_names_fold_into_lists_and_cases():
    plain = {
        "p[1][0]": 1,
        "p[1][1]": 2,
        "p[2][0]": 3,
        "p[2][1]": 4,
        "q[0]": 5,
        "T[K]": 6,
        "r[3]": 7,
    }
    whole = {"p": {"1": [1, 2], "2": [3, 4]}, "q": [5], "T[K]": 6, "r[3]": 7}
    assert nested(plain, ["1", "2"]) == whole
    assert split("head[cold][3]", ["cold"]) == ("head", "cold", 3)
