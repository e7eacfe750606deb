"""GEMSEO's disciplines of Sobieski's business jet, with their arrays flattened to scalars."""

from functools import cache

import numpy as np
from gemseo.problems.mdo.sobieski import disciplines


@cache
def _discipline(name):
    return getattr(disciplines, f"Sobieski{name}")()


def _execute(name, **inputs):
    return _discipline(name).execute({key: np.array(value) for key, value in inputs.items()})


def _limits(values):
    return {f"g{n}": value for n, value in enumerate(values)}


def structure(tc, h, mach, ar, sweep, area, taper, box, lift, we):
    shared = [tc, h, mach, ar, sweep, area]
    out = _execute("Structure", x_shared=shared, x_1=[taper, box], y_21=[lift], y_31=[we])
    weights = {"wt": out["y_14"][0], "wf": out["y_14"][1]}
    return weights | {"twist": out["y_12"][1]} | _limits(out["g_1"])


def aero(tc, h, mach, ar, sweep, area, cf, wt, twist, esf):
    shared = [tc, h, mach, ar, sweep, area]
    out = _execute("Aerodynamics", x_shared=shared, x_2=[cf], y_12=[wt, twist], y_32=[esf])
    forces = {"lift": out["y_21"][0], "drag": out["y_23"][0], "lod": out["y_24"][0]}
    return forces | _limits(out["g_2"])


def propulsion(tc, h, mach, ar, sweep, area, throttle, drag):
    shared = [tc, h, mach, ar, sweep, area]
    out = _execute("Propulsion", x_shared=shared, x_3=[throttle], y_23=[drag])
    engine = {"sfc": out["y_34"][0], "we": out["y_31"][0], "esf": out["y_32"][0]}
    return engine | _limits(out["g_3"])


def mission(tc, h, mach, ar, sweep, area, wt, wf, lod, sfc):
    shared = [tc, h, mach, ar, sweep, area]
    out = _execute("Mission", x_shared=shared, y_14=[wt, wf], y_24=[lod], y_34=[sfc])
    return {"range": out["y_4"][0]}
