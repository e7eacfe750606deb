"""Small random teams with odd catalogues, choices and limits, and their optima by enumeration."""

from itertools import product
from random import Random

from memory_team import MemoryTeam
from team_files import make_team

from lteam.protocol.problem.designs import judge
from lteam.protocol.problem.wiring import Wiring

DOMAINS = {
    "{ choices = [true, false] }": [True, False],
    '{ choices = ["none", 2, 3.5] }': ["none", 2, 3.5],
    '{ choices = ["only"] }': ["only"],
    '{ choices = ["a", "b", "c", "d"] }': ["a", "b", "c", "d"],
    "{ choices = [-2, 0, 5] }": [-2, 0, 5],
    "{ range = [0, 3], integer = true }": [0, 1, 2, 3],
    "{ range = [-0.5, 0.5], step = 0.25 }": [-0.5, -0.25, 0.0, 0.25, 0.5],
    "{ range = [2, 2] }": [2.0],
}
COLUMNS = [
    lambda rng: rng.choice(["red", "green", ""]),
    lambda rng: rng.choice(["TRUE", "FALSE"]),
    lambda rng: 7,
    lambda rng: 0,
    lambda rng: rng.randint(-9, 0),
    lambda rng: rng.randint(1, 9) * 1e25,
    lambda rng: rng.randint(0, 99),
]
COSTS = ["a + b", "a + b", "a * b", "0", "5", "a - b", "-a - b", "1e9 * a + b", "1e-9 * (a + b)"]
LIMITS = [  # each with the result that it bounds
    ("{ min = 4 }", "b"),
    ("{ max = 9 }", "a + b"),
    ("{ max = 0 }", "a - b"),
    ("{ max = 0 }", "a < 3"),
    ("{ min = 1 }", "a > 3"),
    ("{ equal = 1 }", "b > 3"),
    ("{ equal = 0 }", "round(a + b) % 2"),
    ("{ min = 8, relax = [6, 3] }", "b"),
    ("{ max = 9 }", "1e30 if a < 4 else b"),
]
MODEL = """
from random import Random

def worth(salt, *values):
    return sum(Random(f"{salt}{key(v)}").randint(1, 9) for v in values) / (len(values) or 1)

def key(value):
    if isinstance(value, dict):
        return value["id"]
    return value if isinstance(value, str) else float(value) + 0.0
"""


def odd_team(folder, seed):
    """A team of up to three parts in a chain, and the values that each parameter may take."""
    rng, files, options = Random(seed), {"m.py": MODEL}, {}
    toml = "[requirements]\nload = { default = 3 }\n[parameters]\n"
    for n in range(rng.randint(1, 3)):
        if n == 0 or rng.random() < 0.3:
            columns = rng.sample(COLUMNS, rng.randint(0, 4))
            options[f"x{n}"] = [f"r{k}" for k in range(rng.choice([1, 2, 3, 6]))]
            rows = [["id", *(f"c{k}" for k in range(len(columns)))]]
            rows += [[name, *(str(cell(rng)) for cell in columns)] for name in options[f"x{n}"]]
            files[f"x{n}.csv"] = "".join(",".join(row) + "\n" for row in rows)
            toml += f'x{n} = {{ catalog = "x{n}.csv" }}\n'
        else:
            domain, options[f"x{n}"] = rng.choice(list(DOMAINS.items()))
            toml += f"x{n} = {domain}\n"
    parts = rng.randint(1, 3)
    owners = {name: rng.randrange(parts) for name in options}
    for n in range(parts):
        chosen = [name for name in options if owners[name] == n or rng.random() < 0.3]
        received = [f"y{n - 1}"] * (n > 0 and rng.random() < 0.6)
        inputs = ", ".join(chosen + received + ["load"] * (rng.random() < 0.3))
        limit, result = rng.choice(LIMITS)
        toml += f'[agents.p{n}]\nmodel = "m.py:p{n}"\noutputs = ["y{n}"]\n'
        toml += f"limits.g = {limit}\n" * (rng.random() < 0.7)
        if chosen and rng.random() < 0.3:
            roles = rng.choice([["revise"], ["initiate"] * (not received), []])
            toml += f"roles = {['extend', *roles]}\n"
        files["m.py"] += f"""
def p{n}({inputs}):
    a, b = worth("a{seed}{n}", {inputs}), worth("b{seed}{n}", {inputs})
    assert a > {rng.choice([0, 0, 0, 0, 5])}
    return dict(cost={rng.choice(COSTS)}, y{n}=b - 5, g={result})
"""
    if rng.random() < 0.15:
        toml = f'maximize = "y{parts - 1}"\n' + toml
    return MemoryTeam(make_team(folder, toml, files)), options


def enumerated(team, options):
    """The rank of the best acceptable design, or None."""
    wiring = Wiring(team.team.team_spec, [spec.declaration for spec in team.specs.values()])
    ranks = []
    for picked in product(*options.values()):
        values, calls = dict(zip(options, picked, strict=True)) | {"load": 3}, {}
        for part, own in wiring.parts.items():
            calls[part] = team.models[part](own.point(values))
            if not calls[part].ok:
                break
            values |= zip(own.outputs, calls[part].outputs, strict=True)
        else:
            design = judge(wiring, values, calls, True, {})
            ranks += [design.rank] * design.acceptable
    return min(ranks, default=None)
