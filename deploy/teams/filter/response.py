"""Two Sallen-Key stages in a row, each with a follower of finite bandwidth."""

import numpy as np

HERTZ = np.r_[np.linspace(2e3, 20e3, 10), 70e3]  # the pass band, and then the stop band
OPEN_LOOP_GAIN = 1e7


def response(amp, r, c, dr, da, db):
    ohms = [row["ohm"] * (1 + dr * row["tol"]) for row in r]
    farads = [1e-9 * row["nf"] * (1 + (da, db)[n % 2] * row["tol"]) for n, row in enumerate(c)]
    s, gain = 2j * np.pi * HERTZ, 1.0
    follower = 1 / (1 + 1 / OPEN_LOOP_GAIN + 1j * HERTZ / amp["gbw"])
    for ra, rb, ca, cb in zip(ohms[::2], ohms[1::2], farads[::2], farads[1::2], strict=True):
        lag = 1 + s * rb * cb
        gain = gain * follower / (lag + s * ra * (cb + ca * (lag - follower)))
    decibels = 20 * np.log10(np.abs(gain))
    return {"ripple": np.abs(decibels[:-1]).max(), "atten": -decibels[-1]}
