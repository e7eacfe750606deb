"""Enumeration of every triple of lenses. The two equalities fix both gaps, in closed form."""


def gaps(designs):
    first, second, third = (designs[name]["focal"] for name in ("first", "second", "third"))
    wanted = designs["magnification"]
    # A ray enters at unit height, and must leave level at the wanted one.
    slope_1, slope_2 = -1 / first, wanted / third
    height = second * (slope_1 - slope_2)
    designs["gap_2"] = (wanted - height) / slope_2
    designs.solve_for("gap_1", (height - 1) / slope_1)
    designs.solve_for("gap_2", designs["gap_2"])


PLAN = ["first", "second", "third", gaps, "optics"]
