"""Catalogue teams unlike the condenser, each with an optimum that is found independently."""

import itertools
import math
from random import Random

from team_files import make_team


def table(rows):
    return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])


def payload(folder, parts=8, rows=12):
    """Each part picks a light, dear item or a heavy, cheap one; a critic limits the total mass."""
    rng, files, catalogues = Random(parts), {}, []
    toml = f"[requirements]\nallowance = {{ range = [1, 9000], default = {22 * parts} }}\n"
    toml += "[parameters]\n"
    for n in range(parts):
        worth = rng.uniform(500, 4000)
        masses = [rng.randint(5, 70) for _ in range(rows)]
        catalogues.append([(mass, round(worth / mass * rng.uniform(1, 1.4))) for mass in masses])
        items = [{"id": f"i{k}", "mass": m, "price": p} for k, (m, p) in enumerate(catalogues[-1])]
        files[f"items{n}.csv"] = table(items)
        toml += f'item{n} = {{ catalog = "items{n}.csv" }}\n'
    code, masses = "", [f"mass{n}" for n in range(parts)]
    for n in range(parts):
        code += f"def part{n}(item{n}):\n"
        code += f"    return dict(cost=item{n}['price'], mass{n}=item{n}['mass'])\n"
        toml += f'[agents.part{n}]\nmodel = "models.py:part{n}"\noutputs = ["mass{n}"]\n'
    code += f"def scale(allowance, {', '.join(masses)}):\n"
    code += f"    return dict(cost=0, total={' + '.join(masses)})\n"
    toml += '[agents.scale]\nmodel = "models.py:scale"\nlimits.total = { max = "allowance" }\n'
    cheapest = {0: 0}  # by total mass
    for catalogue in catalogues:
        before, cheapest = cheapest, {}
        for (total, cost), (mass, price) in itertools.product(before.items(), set(catalogue)):
            if total + mass <= 22 * parts and cost + price < cheapest.get(total + mass, math.inf):
                cheapest[total + mass] = cost + price
    return make_team(folder, toml, files | {"models.py": code}), min(cheapest.values())


DRONE = """
def battery(cell, count, chemistry):
    boost = {"standard": 1.0, "dense": 1.2, "rugged": 0.9}[chemistry]
    if count > 34 and chemistry == "dense":
        raise RuntimeError("the thermal model diverged")
    price = count * cell["price"] * boost**3 * (0.7 if cell["maker"] == "acme" else 1)
    return dict(cost=0, energy=count * cell["energy"] * boost, pack=count * cell["mass"],
                spare=1 - price / 400)

def frame(cell, rotor, pack):
    mass = 900 + pack + rotor["mass"] + 3 * cell["length"]
    return dict(cost=0, power=0.12 * mass**1.5 / rotor["span"], lift=rotor["thrust"] - 1.8 * mass)

def mission(energy, power):
    return dict(cost=0, minutes=60 * energy / (power + 15))
"""


def drone(folder, cells=200):
    """The longest flight: a shared catalogue, text, bare margins and a model that can fail."""
    rng, models = Random(cells), {}
    exec(DRONE, models)
    cell_rows, rotor_rows = [], []
    for n in range(cells):
        mass = round(rng.uniform(20, 120), 1)
        energy = round(mass * rng.uniform(0.15, 0.26), 2)
        price = round(energy**2 / mass * rng.uniform(3, 5), 2)
        maker, length = rng.choice(["acme", "volta", "zenith"]), rng.randint(40, 90)
        row = {"mass": mass, "energy": energy, "price": price, "length": length, "maker": maker}
        cell_rows.append({"id": f"c{n}"} | row)
    for n in range(8):
        row = {"span": 20 + 5 * n, "mass": 100 + 25 * n**2, "thrust": 3000 + 600 * n}
        rotor_rows.append({"id": f"r{n}"} | row)
    toml = """
        maximize = "minutes"
        [parameters]
        cell = { catalog = "cells.csv" }
        rotor = { catalog = "rotors.csv" }
        count = { range = [1, 40], integer = true }
        chemistry = { choices = ["standard", "dense", "rugged"] }
        [agents.battery]
        model = "models.py:battery"
        outputs = ["energy", "pack"]
        limits.spare = { min = 0 }
        [agents.frame]
        model = "models.py:frame"
        outputs = ["power"]
        limits.lift = { min = 0, scale = 1000 }
        [agents.mission]
        model = "models.py:mission"
        outputs = ["minutes"]
    """
    longest = 0
    for cell, count, kind in itertools.product(cell_rows, range(1, 41), ["standard", "dense"]):
        if (count > 34 and kind == "dense") or (battery := models["battery"](cell, count, kind))[
            "spare"
        ] < 0:
            continue
        for rotor in rotor_rows:
            if (frame := models["frame"](cell, rotor, battery["pack"]))["lift"] >= 0:
                minutes = models["mission"](battery["energy"], frame["power"])["minutes"]
                longest = max(longest, minutes)
    files = {"models.py": DRONE, "cells.csv": table(cell_rows), "rotors.csv": table(rotor_rows)}
    return make_team(folder, toml, files), -longest


HOIST = """
def beam(section, depth, load, drive_mass):
    beam_mass = 40 * section["density"] * depth
    stress = (load + drive_mass + beam_mass) / (section["strength"] * depth**2)
    return dict(cost=section["price"] * beam_mass - 900, beam_mass=beam_mass, stress=stress)

def drive(gear, ratio, load, beam_mass):
    drive_mass = gear["mass"] + 0.05 * (load + beam_mass)
    return dict(cost=gear["price"] + 4 * ratio, drive_mass=drive_mass,
                speed=gear["rpm"] / ratio, pull=gear["torque"] * ratio / (load + beam_mass))
"""


def hoist(folder):
    """A feedback loop, an equality, private continuous values and a cost below zero."""
    sections = [
        {"id": "steel", "density": 7.8, "strength": 350, "price": 0.5},
        {"id": "alloy", "density": 2.7, "strength": 240, "price": 1.5},
        {"id": "timber", "density": 0.6, "strength": 25, "price": 1.9},
    ]
    gears = [
        {"id": f"g{rpm}-{torque}", "rpm": rpm, "torque": torque, "mass": torque}
        | {"price": round(torque * rpm**0.5 / 12)}
        for rpm in (750, 1500, 3000)
        for torque in (10, 15, 22, 33, 50, 75, 110)
    ]
    toml = """
        [requirements]
        load = { range = [500, 3000], default = 1000 }
        [parameters]
        section = { catalog = "sections.csv" }
        gear = { catalog = "gears.csv" }
        depth = { range = [0.5, 12] }
        ratio = { range = [5, 120] }
        drive_mass = { range = [10, 600] }
        [agents.beam]
        model = "models.py:beam"
        outputs = ["beam_mass"]
        limits.stress = { max = 1 }
        [agents.drive]
        model = "models.py:drive"
        outputs = ["drive_mass"]
        limits.speed = { equal = 30 }
        limits.pull = { min = 1 }
    """
    costs = []
    for section, gear in itertools.product(sections, gears):
        # The cheapest depth is that of full stress: a root of a quadratic.
        a, b, c = section["strength"], 42 * section["density"], 1050 + gear["mass"]
        mass = 40 * section["density"] * (b + math.sqrt(b * b + 4 * a * c)) / (2 * a)
        ratio = gear["rpm"] / 30
        if gear["torque"] * ratio >= 1000 + mass:
            costs.append(section["price"] * mass - 900 + gear["price"] + 4 * ratio)
    files = {"models.py": HOIST, "sections.csv": table(sections), "gears.csv": table(gears)}
    return make_team(folder, toml, files), min(costs)
