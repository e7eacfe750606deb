"""Least-volume cantilever of five 100 cm segments under a tip load, 50 kN as published.

Sections near the wall are integer or catalogue sizes; the outer two are continuous.
Each segment hands its end slope and sag to the next, and the tip may sag 2.7 cm.
"""

STEP, MODULUS = 100.0, 2e7


def _segment(load, index, width, height, slope, sag):
    arm = (6 - index) * STEP
    bend = load * STEP / (MODULUS * width * height**3 / 12)
    end_slope = slope + bend * (arm - STEP / 2)
    end_sag = sag + STEP * (slope + bend * (arm / 2 - STEP / 6))
    result = {
        "cost": width * height * STEP,
        "stress": 1 - 6 * load * arm / (width * height**2) / 14_000,
        "aspect": 1 - height / (20 * width),
    }
    if index == 5:
        result["tip_sag"] = 1 - end_sag / 2.7
    else:
        result |= {f"slope{index}": end_slope, f"sag{index}": end_sag}
    return result


def segment1(load, width1, height1):
    return _segment(load, 1, width1, height1, 0.0, 0.0)


def segment2(load, width2, height2, slope1, sag1):
    return _segment(load, 2, width2, height2, slope1, sag1)


def segment3(load, width3, height3, slope2, sag2):
    return _segment(load, 3, width3, height3, slope2, sag2)


def segment4(load, width4, height4, slope3, sag3):
    return _segment(load, 4, width4, height4, slope3, sag3)


def segment5(load, width5, height5, slope4, sag4):
    return _segment(load, 5, width5, height5, slope4, sag4)
