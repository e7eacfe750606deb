"""Thin lenses, by a paraxial ray and Seidel's sums. Lengths are in mm."""

import numpy as np

RADIUS = 2.0  # of the incoming beam
WAVELENGTH = 532e-6
FLUENCE = 3.0  # J/cm2, of the incoming beam


def optics(first, second, third, gap_1, gap_2):
    height, slope = RADIUS, 0.0
    cost = spherical = colour = aperture_use = fluence_use = 0.0
    transmission = 1.0
    for lens, gap in ((first, gap_1), (second, gap_2), (third, 0)):
        power, n = 1 / lens["focal"], lens["index"]
        bent = slope - height * power
        # Coddington's shape factor, and his position factor times the ray's deviation.
        shape, turn, position = lens["shape"], height * power, slope + bent
        seidel = (
            (n / (n - 1)) ** 2 * turn**2
            + (n + 2) / (n * (n - 1) ** 2) * (shape * turn) ** 2
            + 4 * (n + 1) / (n * (n - 1)) * shape * turn * position
            + (3 * n + 2) / n * position**2
        )
        spherical = spherical + height**2 * power * seidel / 32 / WAVELENGTH
        colour = colour + height**2 * power / lens["abbe"] / 2 / WAVELENGTH
        aperture_use = np.maximum(aperture_use, 3 * abs(height) / lens["diameter"])
        fluence = FLUENCE * RADIUS**2 / (height**2 + 1e-4)
        fluence_use = np.maximum(fluence_use, fluence / lens["damage"])
        transmission = transmission * np.where(lens["coating"] == "VIS", 0.995, 0.925)
        cost = cost + lens["price"] + 0.6 * lens["diameter"]  # with its mount
        height, slope = height + gap * bent, bent
    return {
        "cost": cost + 0.15 * (gap_1 + gap_2),
        "expansion": height / RADIUS,
        "divergence": 100 * slope,
        "length": gap_1 + gap_2,
        "aperture_use": aperture_use,
        "fluence_use": fluence_use,
        "spherical": spherical,
        "colour": colour,
        "transmission": transmission,
    }
