"""A 1.3 GHz receiver, by Friis's cascade formulas.

Each stage passes on the chain's gain in dB, its noise factor, and its distortion, which is the
inverse of the input's third-order intercept in mW.
"""

import numpy as np

RF, IF = 1300, 140  # MHz
BLOCKER = 8  # dBm at the antenna, out of band
PASSIVE_IP3 = 45  # dBm
CONVERTER_NOISE = 22  # dB
REACH = 48  # km, with a noiseless receiver


def _linear(decibels):
    return 10 ** (decibels / 10)


def _cascade(n, before, gain, noise_figure, iip3):
    chain_gain, noise, distortion = before
    return {
        f"gain_{n}": chain_gain + gain,
        f"noise_{n}": noise + (_linear(noise_figure) - 1) / _linear(chain_gain),
        f"distortion_{n}": distortion + _linear(chain_gain - iip3),
    }


def _covers(part, frequency):
    return (part["low_mhz"] <= frequency) & (frequency <= part["high_mhz"])


def input_stage(preselector):
    loss = preselector["loss"]
    return _cascade(1, (0, 1, 0), -loss, loss, PASSIVE_IP3) | {"in_band": _covers(preselector, RF)}


def low_noise_stage(lna, preselector, gain_1, noise_1, distortion_1):
    before = gain_1, noise_1, distortion_1
    return _cascade(2, before, lna["gain"], lna["noise_figure"], lna["oip3"] - lna["gain"]) | {
        "in_band": _covers(lna, RF),
        "blocking": BLOCKER - preselector["rejection"] + lna["gain"] - lna["p1db"],
    }


def image_stage(image_filter, preselector, gain_2, noise_2, distortion_2):
    loss = image_filter["loss"]
    return _cascade(3, (gain_2, noise_2, distortion_2), -loss, loss, PASSIVE_IP3) | {
        "in_band": _covers(image_filter, RF),
        "rejection": preselector["rejection"] + image_filter["rejection"],
    }


def conversion(mixer, oscillator, gain_3, noise_3, distortion_3):
    error = oscillator["dbm"] - mixer["drive_dbm"]
    starved = np.maximum(-error, 0)
    # The oscillator's noise floor leaks through the mixer, and adds to its own.
    leak = _linear(oscillator["floor_dbc"] + oscillator["dbm"] - mixer["isolation"] + 174)
    figure = 10 * np.log10(_linear(mixer["noise_figure"] + 0.3 * starved) + leak)
    before = gain_3, noise_3, distortion_3
    return _cascade(4, before, mixer["gain"] - 0.3 * starved, figure, mixer["iip3"] - starved) | {
        "drive_error": error,
        "same_port": mixer["port"] == oscillator["port"],
    }


def if_stage(if_amplifier, pad, gain_4, noise_4, distortion_4):
    gain, figure = if_amplifier["gain"] - pad, if_amplifier["noise_figure"] + pad
    results = _cascade(
        5, (gain_4, noise_4, distortion_4), gain, figure, if_amplifier["oip3"] - gain
    )
    return results | {"in_band": _covers(if_amplifier, IF)}


def link(gain_5, noise_5, distortion_5):
    noise = noise_5 + (_linear(CONVERTER_NOISE) - 1) / _linear(gain_5)
    return {"reach": REACH / np.sqrt(noise), "gain": gain_5, "iip3": -10 * np.log10(distortion_5)}


def purchasing(preselector, lna, image_filter, mixer, oscillator, if_amplifier):
    active = lna, mixer, oscillator, if_amplifier
    return {
        "spent": sum(part["price"] for part in (preselector, image_filter, *active)),
        "current": sum(part["milliamps"] for part in active),
    }
