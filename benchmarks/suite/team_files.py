"""A test problem as a team folder. What follows the dot in its title says in which form:

truss10           sizes and labels are choices of numbers
truss10.csv       sizes are catalogues, and labels are choices of text
knapsack.team     one agent for each part, and one that adds up the masses
knapsack.teamcsv  the same, with catalogues
"""

import json
from pathlib import Path

from . import load

MODEL = """import sys

sys.path.insert(0, {benchmarks!r})
from suite import load

PROBLEM = load({name!r})


def plain(value):
    if isinstance(value, dict):
        return value["size"]
    return ord(value) - ord("A") if isinstance(value, str) else value


def evaluate(**chosen):
    cost, values = PROBLEM.evaluate([plain(chosen[f"x{{n}}"]) for n in range(len(chosen))])
    return {{"cost": cost}} | {{f"g{{n}}": float(value) for n, value in enumerate(values)}}
"""


def write_team(title, folder):
    name, _, form = title.partition(".")
    problem = load(name)
    lines = ["[parameters]"]
    for n in range(len(problem.variables)):
        lines.append(f"x{n} = {{ {_domain(problem, n, form.endswith('csv'), folder)} }}")
    if form.startswith("team"):
        code, agents = _an_agent_for_each_part(problem, form.endswith("csv"))
    else:
        code = MODEL.format(benchmarks=str(Path(__file__).resolve().parents[1]), name=name)
        inputs = json.dumps([f"x{n}" for n in range(len(problem.variables))])
        agents = ["[agents.model]", 'model = "model.py:evaluate"', f"inputs = {inputs}"]
    limits = [f"limits.g{n} = {{ {s} = {bound} }}" for n, (s, bound) in enumerate(problem.limits)]
    (folder / "model.py").write_text(code)
    (folder / "team.toml").write_text("\n".join([*lines, *agents, *limits, ""]))


def _domain(problem, n, as_catalog, folder):
    match problem.variables[n]:
        case "sizes", sizes if as_catalog:
            rows = [["name", "size", *problem.columns]]
            for k, size in enumerate(sizes):
                rows.append([f"R{k}", size, *(cell(n, size) for cell in problem.columns.values())])
            (folder / f"x{n}.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))
            return f'catalog = "x{n}.csv"'
        case "sizes", sizes:
            return f"choices = {sizes}"
        case "labels", count:
            labels = [chr(ord("A") + k) if as_catalog else k for k in range(count)]
            return f"choices = {json.dumps(labels)}"
        case kind, low, high:
            return f"range = [{low}, {high}]" + (", integer = true" if kind == "int" else "")


def _an_agent_for_each_part(problem, as_catalog):
    code, agents = (
        ["def total(**masses):\n    return {'cost': 0, 'g0': sum(masses.values())}\n"],
        [],
    )
    for n, (_, sizes) in enumerate(problem.variables):
        prices = {size: problem.columns["price"](n, size) for size in sizes}
        cost = f"x{n}['price']" if as_catalog else f"{prices}[x{n}]"
        mass = f"x{n}['size']" if as_catalog else f"x{n}"
        code.append(f"def part{n}(x{n}):\n    return {{'cost': {cost}, 'm{n}': {mass}}}\n")
        agents += [f"[agents.part{n}]", f'model = "model.py:part{n}"', f'outputs = ["m{n}"]']
    masses = json.dumps([f"m{n}" for n in range(len(problem.variables))])
    agents += ["[agents.total]", 'model = "model.py:total"', f"inputs = {masses}"]
    return "\n".join(code), agents
