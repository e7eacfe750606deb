"""Steady heat flow through a layered wall, whose conductivities rise with the temperature."""

import numpy as np

ROOM = 25.0  # degC
FACE_COURSE, BACKUP_COURSE = 114, 64  # mm
# The emissivity, and the price of a square metre.
CASINGS = {"galvanized": (0.25, 38), "aluminium paint": (0.5, 44), "black paint": (0.92, 57)}


def _layers(face, face_courses, backup, backup_courses, outer, outer_depth):
    depths = FACE_COURSE * face_courses, BACKUP_COURSE * backup_courses, outer_depth
    return [(row, 1e-3 * mm) for row, mm in zip((face, backup, outer), depths, strict=True)]


def masonry(face, face_courses, backup, backup_courses, outer, outer_depth):
    layers = _layers(face, face_courses, backup, backup_courses, outer, outer_depth)
    laying = 24 * face_courses + 11 * backup_courses
    return {
        "cost": laying + sum(row["price"] * depth for row, depth in layers),
        "thickness": 1e3 * sum(depth for _, depth in layers),
        "face_is_brick": face["form"] == "brick",
        "face_strength": face["crushing_mpa"],
        # Basic and acid refractories flux each other where they touch.
        "compatible": (face["chemistry"] == backup["chemistry"])
        | (face["chemistry"] == "neutral")
        | (backup["chemistry"] == "neutral"),
    }


def _inward(row, depth, cold, flux):
    """The hot side of a layer, by Kirchhoff's transform of k = k0 + slope T."""
    slope = 1e-3 * (row["k_1000"] - row["k_0"])
    k = row["k_0"] + slope * cold
    return cold + 2 * flux * depth / (k + np.sqrt(k**2 + 2 * slope * flux * depth))


def conduction(face, face_courses, backup, backup_courses, outer, outer_depth, casing, firing):
    layers = _layers(face, face_courses, backup, backup_courses, outer, outer_depth)
    emissivity, price = CASINGS[casing]

    def march(rise):
        radiated = 5.67e-8 * emissivity * ((ROOM + rise + 273) ** 4 - (ROOM + 273) ** 4)
        flux, temperatures = radiated + 1.5 * rise ** (4 / 3), [ROOM + rise]
        for row, depth in reversed(layers):
            temperatures.append(_inward(row, depth, temperatures[-1], flux))
        return flux, temperatures

    rise = 60.0
    for _ in range(14):  # the whole drop is nearly proportional to the shell's rise
        flux, (shell, outer_temp, backup_temp, inside) = march(rise)
        rise = rise * ((firing - ROOM) / (inside - ROOM)) ** 0.85
    return {
        "cost": price,
        "flux": flux,
        "shell_temp": shell,
        "outer_temp": outer_temp,
        "backup_temp": backup_temp,
    }


def service(
    face, face_courses, backup, backup_courses, outer, outer_depth,
    firing, backup_temp, outer_temp, shell_temp,
):  # fmt: skip
    layers = _layers(face, face_courses, backup, backup_courses, outer, outer_depth)
    sides = firing, backup_temp, outer_temp, shell_temp
    stored = sum(
        1e-3 * row["density"] * depth * ((sides[n] + sides[n + 1]) / 2 - ROOM)
        for n, (row, depth) in enumerate(layers)
    )
    return {
        "face_margin": face["max_temp"] - firing,
        "backup_margin": backup["max_temp"] - backup_temp,
        "outer_margin": outer["max_temp"] - outer_temp,
        "stored": stored,  # at 1 kJ/(kg K)
        "slip": 1e-4 * abs(face["expansion"] - backup["expansion"]) * backup_temp,  # per cent
    }
