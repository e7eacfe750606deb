"""The models of spelt-out.toml, each of which runs all three cases itself."""

import runpy
from pathlib import Path

ONE = runpy.run_path(str(Path(__file__).with_name("models.py")))
BRINE_IN, WATER_OUT, SHARES = (0, -3, 5), (35, 55, 45), (0.5, 0.2, 0.3)


def _each(model, shared, *by_case):
    runs = dict(
        zip("abc", (ONE[model](*shared, *case) for case in zip(*by_case, strict=True)), strict=True)
    )
    named = {f"{name}_{case}": it for case, run in runs.items() for name, it in run.items()}
    return named | {"cost": runs["a"]["cost"]}


def brine(pump, evap, n_evap):
    return ONE["brine"](pump, evap, n_evap) | {"cost": pump["price"]}


def compressor(refrigerant, comp, sub, te_a, te_b, te_c, tc_a, tc_b, tc_c):
    temperatures = (te_a, te_b, te_c), (tc_a, tc_b, tc_c), WATER_OUT
    results = _each("compressor", (refrigerant, comp, sub), *temperatures)
    cost = results["cost"] + comp["price"] + sub["price"]
    return results | {"cost": cost, "match": comp["refrigerant"] == refrigerant}


def evaporator(refrigerant, evap, n_evap, flow, qe_a, qe_b, qe_c):
    return _each("evaporator", (refrigerant, evap, n_evap, flow), (qe_a, qe_b, qe_c), BRINE_IN)


def condenser(refrigerant, cond, n_cond, qc_a, qc_b, qc_c):
    results = _each("condenser", (refrigerant, cond, n_cond), (qc_a, qc_b, qc_c), WATER_OUT)
    return results | {"p_use": results["p_use_b"]}


def rating(w_pump, qc_a, qc_b, qc_c, w_a, w_b, w_c):
    results = ONE["rating"](w_pump, (qc_a, qc_b, qc_c), (w_a, w_b, w_c), SHARES)
    return results | {"cost": 0, "heat": qc_b}
