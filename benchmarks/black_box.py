"""A team file's models as one function, read and called with none of lteam's code.

This is what judges lteam's designs, and what the peers optimize. It knows only as much of the
format as the benchmarks use: no conversion of units, soft limits or alternative agents.
"""

import csv
import inspect
import math
import re
import runpy
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

ROUNDING = 1e-9  # how far `min` and `max` may be missed, relative to the bound
EQUALITY = 1e-6  # the same for `equal`, and for an output that was assumed
PLACEHOLDER = r"\{\{(\w+)\.(\w+)\}\}"


def read_catalog(path):
    """Rows by name. A column titled "Gap (m)" is `gap`."""
    with path.open(newline="", encoding="utf-8") as file:
        titles, *lines = csv.reader(file)
    keys = [title.partition(" (")[0].replace(" ", "_") for title in titles]
    keys = [key.lower() if len(key) > 1 else key for key in keys]  # a section's A, I and W stay
    columns = []
    for cells in zip(*lines, strict=True):
        try:
            columns.append([float(cell) for cell in cells])
        except ValueError:
            columns.append(cells)
    rows = (dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True))
    return {line[0]: row for line, row in zip(lines, rows, strict=True)}


def run_program(table, template, **inputs):
    text = re.sub(PLACEHOLDER, lambda found: str(inputs[found[1]][found[2]]), template)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, table["template"]).write_text(text)
        printed = subprocess.run(
            table["command"], cwd=folder, capture_output=True, text=True, check=True
        ).stdout
    return {name: float(re.findall(p, printed)[-1]) for name, p in table["patterns"].items()}


@dataclass
class Limit:
    name: str
    of: str
    sense: str
    bound: float | str

    def excess(self, values):
        """How far it is missed, relative to the bound. The values may be arrays."""
        bound = values[self.bound] if isinstance(self.bound, str) else self.bound
        error = (1.0 * values[self.of] - bound) / (abs(bound) + (bound == 0))
        return {"max": error, "min": -error, "equal": abs(error)}[self.sense]

    def met(self, values):
        return self.excess(values) <= (EQUALITY if self.sense == "equal" else ROUNDING)


class Agent:
    def __init__(self, table, folder, load):
        if "model" in table:
            file, function = table["model"].split(":")
            self.model = load(str(folder / file))[function]
            self.inputs = table.get("inputs") or list(inspect.signature(self.model).parameters)
        else:
            template = (folder / table["template"]).read_text()
            self.model = partial(run_program, table, template)
            self.inputs = list(dict.fromkeys(name for name, _ in re.findall(PLACEHOLDER, template)))
        self.outputs = table.get("outputs", [])
        self.cost = table.get("cost", 0.0)
        self.limits = [
            Limit(name, limit.get("of", name), sense, limit[sense])
            for name, limit in table.get("limits", {}).items()
            for sense in ("min", "max", "equal")
            if sense in limit
        ]


class BlackBox:
    def __init__(self, folder):
        spec = tomllib.loads((folder / "team.toml").read_text(encoding="utf-8"))
        load = cache(runpy.run_path)
        self.agents = {name: Agent(table, folder, load) for name, table in spec["agents"].items()}
        self.requirements = {n: r["default"] for n, r in spec.get("requirements", {}).items()}
        self.maximize = spec.get("maximize")
        self.outputs = {name for agent in self.agents.values() for name in agent.outputs}
        self.domains = spec["parameters"]
        self.chosen = [name for name in self.domains if name not in self.outputs]
        self.catalogs = {
            name: read_catalog(folder / domain["catalog"])
            for name, domain in self.domains.items()
            if "catalog" in domain
        }

    def options(self, name):
        """A parameter's values, or None if it is continuous."""
        domain = self.domains[name]
        if "range" not in domain:
            return domain.get("choices") or list(self.catalogs[name])
        if step := domain.get("step", int(domain.get("integer", False))):
            low, high = domain["range"]
            return [round(low + n * step, 12) for n in range(int((high - low) / step + 1e-9) + 1)]
        return None

    def allows(self, name, value):
        if options := self.options(name):
            return value in options
        low, high = self.domains[name]["range"]
        return low <= value <= high

    def call(self, agent, values):
        rows = {n: self.catalogs[n][values[n]] for n in agent.inputs if n in self.catalogs}
        return {"cost": agent.cost} | agent.model(**{n: values[n] for n in agent.inputs} | rows)

    def score(self, agent, results):
        """An agent's share of what is minimized: the cost, or minus the maximized output."""
        if not self.maximize:
            return results["cost"]
        return -results[self.maximize] if self.maximize in agent.outputs else 0.0

    def judge(self, design, outputs):
        """A design's score and its faults. Each model must give the outputs that are claimed."""
        values, score = self.requirements | design | outputs, 0.0
        faults = [f"{n} may not be {design[n]}" for n in design if not self.allows(n, design[n])]
        for name, agent in self.agents.items():
            try:
                results = self.call(agent, values)
            except Exception as error:
                return math.inf, [*faults, f"{name} raised {error!r}"]
            score += self.score(agent, results)
            read = values | results
            faults += [f"{name}.{one.name} is missed" for one in agent.limits if not one.met(read)]
            faults += [
                f"{output} is {results[output]}, not {values[output]}"
                for output in agent.outputs
                if not Limit(output, output, "equal", values[output]).met(results)
            ]
        return float(score), faults
