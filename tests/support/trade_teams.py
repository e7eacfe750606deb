"""Two teams whose runners-up, prices and fronts can be worked out without a search."""

from itertools import product

from team_files import write_team

MOTORS = {
    f"M{n}": {
        "torque": 6 + 3.1 * n,
        "loss": 0.3 / (1 + (5 * n) % 7),
        "price": 40 + 9 * n + n * n % 5,
    }
    for n in range(9)
}
for _row in MOTORS.values():
    _row["price"] += round(3 / _row["loss"], 1)
RATIOS, ROPES = (4, 6, 9, 14), range(4, 12)

HOIST = """
    name = "hoist"
    [requirements]
    load = { range = [1, 900], default = 100 }
    [parameters]
    motor = { catalog = "motors.csv" }
    ratio = { choices = [4, 6, 9, 14] }
    rope  = { range = [4, 11], integer = true }
    [agents.drum]
    model = "models.py:drum"
    outputs = ["torque"]
    limits.stress = { max = 3 }
    limits.fits = { min = 1 }
    [agents.drive]
    model = "models.py:drive"
    limits.pull = { min = "torque" }
    limits.efficiency = { min = 0.5 }
"""
HOIST_MODELS = """
import os

def drum(rope, load):
    stress = load / rope**2 * float(os.environ.get("HOIST_WEAR", 1) if rope == 7 else 1)
    return dict(cost=3.37 * rope, torque=load * rope / 6, stress=stress, fits=rope != 9)

def drive(motor, ratio, torque):
    efficiency = (1 - motor["loss"]) * (1 - 0.011 * ratio)
    pull = motor["torque"] * ratio * efficiency
    return dict(cost=motor["price"] + 4.13 * ratio, pull=pull, efficiency=efficiency)
"""


def hoist(folder):
    rows = "".join(f"{name},{','.join(map(str, row.values()))}\n" for name, row in MOTORS.items())
    files = {"motors.csv": "id,torque,loss,price\n" + rows, "models.py": HOIST_MODELS}
    return write_team(folder, HOIST, files)


def every_hoist(load=100, stress=3, pull=1):
    """The acceptable ones as (cost, efficiency, choices), the cheapest first."""
    models, found = {}, []
    exec(HOIST_MODELS, models)
    for motor, ratio, rope in product(MOTORS, RATIOS, ROPES):
        drum, drive = models["drum"](rope, load), models["drive"](MOTORS[motor], ratio, 0)
        if drum["stress"] <= stress and drum["fits"] and drive["pull"] >= pull * drum["torque"]:
            choices = {"motor": motor, "ratio": ratio, "rope": rope}
            found.append((drum["cost"] + drive["cost"], drive["efficiency"], choices))
    return sorted(found, key=lambda one: one[0])


# Its least cost is 4 sqrt(stiffness), where both sides are as stiff as `stiffness` needs.
PANEL = """
    name = "panel"
    {head}
    [requirements]
    need = {{ range = [1, 50], default = 4 }}
    [parameters]
    skin = {{ range = [0.1, 20] }}
    core = {{ range = [0.1, 20] }}
    {parameters}
    [agents.skin]
    model = "models.py:skin"
    outputs = ["face"]
    [agents.core]
    model = "models.py:core"
    outputs = ["stiffness"]
    {limits}
"""
PANEL_MODELS = """
def skin(skin{grade}):
    return dict(cost=4 * skin + {extra}, face=skin * {factor})

def core(core, face, need):
    stiffness = core * face
    return dict(cost=core, stiffness=stiffness, spare=stiffness - need, both=[core, stiffness])
"""
STIFF = 'limits.stiffness = { min = "need" }'


def panel(folder, limits=STIFF, head="", graded=False):
    """If it is `graded`, grade g makes the skin g times as stiff, for g more."""
    parameters = "grade = { range = [1, 6], integer = true }" * graded
    words = {"grade": ", grade", "extra": "grade", "factor": "grade"}
    models = PANEL_MODELS.format(**(words if graded else {"grade": "", "extra": 0, "factor": 1}))
    toml = PANEL.format(head=head, parameters=parameters, limits=limits)
    return write_team(folder, toml, {"models.py": models})
