"""Small random teams with lists, cases, rules, prices and an optional part, and their optima.

The optima come from enumeration in plain Python, which shares no code with lteam.
"""

import runpy
from itertools import product
from random import Random

from team_files import make_team

MODELS = """
SEEN = []

def frame(bar, brace, load):
    SEEN.append(("frame", [row["name"] for row in bar], brace and brace["name"], load))
    help = brace["size"] if brace else 0
    return {"stress": [load * (n + 1) / (row["size"] + help) for n, row in enumerate(bar)]}

def drive(stress, gear, fluid, load):
    SEEN.append(("drive", stress, gear, fluid, load))
    heat = sum(stress) / gear + gear * (0.5 if fluid == "oil" else 0.2)
    return {"cost": load * gear / 4 + (fluid == "oil"), "heat": heat}

def rating(heat, share):
    SEEN.append(("rating", heat))
    return {"mean": sum(h * s for h, s in zip(heat, share))}
"""
# Each as the team file has it, and as a function of the bars, the brace, the gears and the fluid.
RULES = {
    "bar[0].size >= bar[1].size": lambda b, o, g, f: b[0]["size"] >= b[1]["size"],
    "bar[:-1].size <= bar[1:].size": lambda b, o, g, f: b[0]["size"] <= b[1]["size"],
    "bar.fluid == fluid": lambda b, o, g, f: all(row["fluid"] == f for row in b),
    "bar.size > 1": lambda b, o, g, f: all(row["size"] > 1 for row in b),
    "not brace or brace.size < min(bar.size)": lambda b, o, g, f: (
        not o or o["size"] < min(row["size"] for row in b)
    ),
    "sum(bar.size) + brace.size <= 11": lambda b, o, g, f: (
        sum(row["size"] for row in b) + (o["size"] if o else 0) <= 11
    ),
    "abs(gear.light - gear.heavy) <= 1": lambda b, o, g, f: abs(g[0] - g[1]) <= 1,
    "brace or fluid == 'oil' or max(gear) < 3": lambda b, o, g, f: o or f == "oil" or max(g) < 3,
}


class ProductTeam:
    def __init__(self, folder, seed):
        rng = Random(seed)
        self.bars = [
            {"name": f"B{size}", "size": size, "price": size * rng.randint(8, 14) / 4}
            | {"fluid": rng.choice(["oil", "water"])}
            for size in sorted(rng.sample(range(1, 10), 4))
        ]
        self.braces = [{"name": f"S{n}", "size": n, "price": rng.randint(2, 9)} for n in (1, 3)]
        self.loads = rng.randint(2, 5), rng.randint(6, 9)
        self.most = rng.uniform(0.3, 0.8), rng.uniform(2, 4), rng.uniform(1.8, 3)
        self.rules = rng.sample(list(RULES), rng.randint(1, 3))
        self.toml = f"""
            rules = {self.rules}
            [cases]
            light = {{ load = {self.loads[0]}, share = 0.7 }}
            heavy = {{ load = {self.loads[1]}, share = 0.3 }}
            [parameters]
            bar = {{ catalog = "bars.csv", count = 2, cost = "price" }}
            brace = {{ catalog = "braces.csv", optional = true, cost = "price" }}
            gear = {{ range = [1, 3], integer = true, per_case = true }}
            fluid = {{ choices = ["oil", "water"] }}
            [agents.frame]
            model = "models.py:frame"
            outputs = ["stress"]
            limits.stress = {{ max = "1 + {self.most[0]} * load / 3" }}
            [agents.drive]
            model = "models.py:drive"
            outputs = ["heat"]
            limits.heat = {{ max = {self.most[1]}, cases = ["heavy"] }}
            [agents.rating]
            model = "models.py:rating"
            all_cases = true
            limits.mean = {{ max = {self.most[2]} }}
        """
        self.folder = folder
        self.files = {"bars.csv": _csv(self.bars), "braces.csv": _csv(self.braces)}

    def load(self):
        return make_team(self.folder, self.toml, self.files | {"models.py": MODELS})

    def lawful(self):
        """Each design that keeps the rules: its bars, brace, gears and fluid."""
        bars, gears = product(self.bars, repeat=2), product((1, 2, 3), repeat=2)
        every = product(bars, [None, *self.braces], gears, ("oil", "water"))
        return [one for one in every if all(RULES[rule](*one) for rule in self.rules)]

    def optimum(self, allowed=lambda *design: True):
        """The least cost, or None if no design meets the limits."""
        models = runpy.run_path(str(self.folder / "models.py"))
        costs = (self._cost(models, *one) for one in self.lawful() if allowed(*one))
        return min((cost for cost in costs if cost is not None), default=None)

    def _cost(self, models, bars, brace, gears, fluid):
        runs = []
        for load, gear in zip(self.loads, gears, strict=True):
            stress = models["frame"](bars, brace, load)["stress"]
            if max(stress) > 1 + self.most[0] * load / 3:
                return None
            runs.append(models["drive"](stress, gear, fluid, load))
        mean = models["rating"]([run["heat"] for run in runs], (0.7, 0.3))["mean"]
        if runs[1]["heat"] > self.most[1] or mean > self.most[2]:
            return None
        bought = sum(row["price"] for row in (*bars, brace) if row)
        return bought + max(run["cost"] for run in runs)


def _csv(rows):
    lines = [rows[0], *(row.values() for row in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)
