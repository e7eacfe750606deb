"""Teams that take a moment to solve, for tests of everything but the search."""

from team_files import write_team

FRAME = """
name = "frame"

[requirements]
load = { range = [10, 100], default = 40 }

[parameters]
depth  = { range = [1, 8], integer = true }
finish = { choices = ["bare", "painted"] }
column = { catalog = "columns.csv" }
weight = { range = [1, 40], supply = "at_most" }

[agents.beam]
model = "beam.py:evaluate"
outputs = ["weight"]
limits.stress = { max = 6 }

[agents.post]
model = "post.py:evaluate"
limits.use = { max = 1 }
"""
SPARE_BEAM = """
[agents.spare]
part = "beam"
model = "beam.py:evaluate"
outputs = ["weight"]
limits.stress = { max = 6 }
"""
# `{first}` is where a test puts what else a model should do, such as sleep or keep a diary.
BEAM = """
import os, subprocess, time

def evaluate(load, depth, finish):
    {first}
    if depth == 7:
        raise ValueError("no such section")
    cost = 3 * depth + (2 if finish == "painted" else load / 20)
    return {{"cost": cost, "weight": 4.0 * depth, "stress": load / depth**2}}
"""
POST = """
import os, subprocess, time

def evaluate(weight, depth, column):
    {first}
    return {{"cost": column["price"] + 12 / depth, "use": weight / column["bears"]}}
"""
COLUMNS = "name,bears,price\nslim-pine,10,4\nplain-oak,18,7\nstout-iron,40,15\n"

RACK = """
name = "rack"
rules = ["leg[0].bears >= leg[1].bears"]

[requirements]
load = { range = [4, 12], default = 8 }

[cases]
calm = { gust = 1 }
storm = { gust = 1.6 }

[parameters]
leg   = { catalog = "columns.csv", count = 2, cost = "price" }
brace = { catalog = "columns.csv", optional = true, cost = "price" }
tilt  = { range = [0, 2], integer = true, per_case = true }
force = { count = 2 }
use   = { count = 2 }

[agents.top]
model = "rack.py:top"
outputs = ["force"]

[agents.legs]
model = "rack.py:legs"
limits.use = { max = 1 }
"""
RACK_MODELS = """
def top(load, gust, tilt):
    return {"cost": tilt, "force": [load * gust * (2 - tilt / 3), load * gust]}

def legs(force, leg, brace):
    help = brace["bears"] / 2 if brace else 0
    return {"use": [one / (row["bears"] + help) for one, row in zip(force, leg)]}
"""

ERRANDS = """
name = "errands"

[requirements]
parcels = { range = [2, 6], integer = true, default = 4 }

[goals.day]
all = ["sort", "carry"]
[goals.sort]
raises = ["parcel"]
[goals.carry]
triggered_by = "parcel"
parameters.size = { choices = ["small", "large"] }

[roles]
sorter = { achieves = ["sort"] }
carrier = { achieves = ["carry"] }

[agents.van]
plays.sorter = "crew.py:sort"
plays.carrier = "crew.py:van"

[agents.bike]
plays.carrier = "crew.py:bike"
"""
CREW = """
def sort(parcels):
    return [{"event": "parcel", "size": ("large", "small")[n % 2]} for n in range(parcels)]

def van(size):
    pass

def bike(size):
    if size == "large":
        raise RuntimeError("it does not fit")
"""


def frame(folder, beam="", post="", toml=FRAME):
    """A design team of two parts. `beam` and `post` are a first line for their models."""
    models = {"beam.py": BEAM.format(first=beam), "post.py": POST.format(first=post)}
    return write_team(folder, toml, {**models, "columns.csv": COLUMNS})


def frame_with_spare(folder):
    return frame(folder, toml=FRAME + SPARE_BEAM)


def rack(folder, toml=RACK):
    """A design team with lists, load cases, a rule and prices."""
    return write_team(folder, toml, {"rack.py": RACK_MODELS, "columns.csv": COLUMNS})


def errands(folder, toml=ERRANDS):
    return write_team(folder, toml, {"crew.py": CREW})


def wide(folder, agents):
    """A design team in which each agent has one choice of its own."""
    toml = ["[requirements]", "load = { range = [1, 2], default = 1 }", "[parameters]"]
    toml += [f'x{n} = {{ choices = ["cheap", "dear"] }}' for n in range(agents)]
    toml += [f'[agents.a{n}]\nmodel = "parts.py:a{n}"' for n in range(agents)]
    model = "def a{0}(load, x{0}):\n    return {{'cost': load + (x{0} == 'dear')}}\n"
    return write_team(
        folder, "\n".join(toml), {"parts.py": "".join(map(model.format, range(agents)))}
    )
