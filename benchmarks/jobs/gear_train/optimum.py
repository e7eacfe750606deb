"""Branch and bound over all four gears and the pulley, backwards from the output shaft. The
required speed fixes each shaft's speed in turn, and at last the sheave's pitch.
"""

from models import belt, housing


def layshaft_speed(designs):
    ratio = designs["wheel_2"]["teeth"] / designs["pinion_2"]["teeth"]
    designs["layshaft_rpm"] = designs["output_rpm"] * ratio


def least_housing(designs):
    designs.bound += housing(0, designs["centres_2"], 0)["cost"] + belt(1, 125)["cost"]


def with_pinion(designs):
    designs.bound += designs["pinion_1"]["price"]


def input_speed(designs):
    designs.keep(designs["pinion_1"]["module"] == designs["wheel_1"]["module"])
    ratio = designs["wheel_1"]["teeth"] / designs["pinion_1"]["teeth"]
    designs["input_rpm"] = designs["layshaft_rpm"] * ratio


def pitch(designs):
    designs.solve_for("sheave", designs["input_rpm"] / belt(1, designs["pulley"])["input_rpm"])


PLAN = [
    *("pinion_2", "wheel_2", layshaft_speed, "second_stage", least_housing),
    *("pinion_1", with_pinion, "wheel_1", input_speed, "first_stage", "housing"),
    *("pulley", pitch, "belt"),
]
