"""A design team with one model of each kind, and a list among its parameters."""

from heater_fmu import compile_heater, write_heater
from openpyxl import Workbook
from openpyxl.workbook.defined_name import DefinedName
from team_files import write_team

TEAM = r"""
[requirements]
load = { range = [2, 9], default = 4 }

[parameters]
depth  = { range = [1, 9], integer = true }
power  = { choices = [100, 200], count = 3 }
layers = { range = [1, 3], integer = true }

[agents.beam]
model = "beam.py:beam"
outputs = ["mass"]
cost = 0
limits.use = { max = 1 }

[agents.price]
workbook = "price.xlsx"

[agents.heater]
fmu = "Heater.fmu"
names = { cost = "price" }
limits.T = { min = 303 }

[agents.cladding]
command = ["sh", "-c", "echo thickness {{layers}} >out"]
patterns.thickness = { file = "out", regex = 'thickness (\S+)' }
outputs = ["thickness"]
cost = 0

[agents.housing]
model = "housing.py:housing"
limits.width = { max = 11 }
"""
MODELS = {
    "beam.py": "from openmdao.api import ExecComp\n"
    "beam = ExecComp(['mass = depth', 'use = load / depth'])",
    "housing.py": "def housing(depth, thickness):\n"
    "    return {'cost': 0, 'width': depth + thickness}",
}


def every_adapter(folder):
    team, book = write_team(folder, TEAM, MODELS), Workbook()
    book.active.append([1, "=2 * A1 + 5"])
    for name, cell in (("mass", "$A$1"), ("cost", "$B$1")):
        book.defined_names[name] = DefinedName(name, attr_text=f"Sheet!{cell}")
    book.save(folder / "price.xlsx")
    write_heater(folder, compile_heater(folder))
    return team
