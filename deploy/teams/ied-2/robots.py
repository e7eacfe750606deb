"""Simulated robots that patrol four areas, and defuse what they find."""

from itertools import count
from random import Random

SUSPECTS = {"A": 8, "B": 8, "C": 7, "D": 7}
SECOND_PATROL = 0.7  # the chance that area A is patrolled again
SIZES = ("small", "large")

_short_patrols = count()  # since its process started


def short_risk(area, patrols_before):
    return 0.4 if area == ("D" if patrols_before < 10 else "A") else 0.0


def large_risk(area, weak_area):
    return 0.2 if area == weak_area else 0.0


def gripper_risk(size):
    return 1.0 if size == "large" else 0.0


def plan(seed):
    areas = [*SUSPECTS, "A"] if Random(seed).random() < SECOND_PATROL else SUSPECTS
    return [{"event": "area", "area": area} for area in areas]


def identify(seed):
    return [{"event": "found", "size": Random(seed).choice(SIZES)}]


def short_patroller(area, seed, history):
    return _patrol(area, short_risk(area, next(_short_patrols)), seed, history)


def large_patroller(area, seed, history):
    return _patrol(area, large_risk(area, "B"), seed, history)


def overlapping_patroller(area, seed, history):
    return _patrol(area, large_risk(area, "D"), seed, history)


def small_gripper(size, seed):
    if Random(seed).random() < gripper_risk(size):
        raise RuntimeError("the device is too large to grip")


def large_gripper():
    pass


def _patrol(area, risk, seed, history):
    if Random(seed).random() < risk:
        raise RuntimeError(f"contact was lost in area {area}")
    swept = any(row["achieved"] and row["parameters"].get("area") == area for row in history)
    return [] if swept else [{"event": "suspect"}] * SUSPECTS[area]
