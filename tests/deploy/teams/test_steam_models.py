"""The built-in condenser agrees with its reference data."""

import csv
import json
import subprocess
import sys

import pytest
from inline_model import inline_model

from lteam.deploy.teamfile.team import load_team
from lteam.protocol.problem.designs import judge
from lteam.protocol.problem.wiring import Wiring

TEAM = load_team("steam-condenser")
MODELS = {name: inline_model(spec) for name, spec in TEAM.agents.items()}
CHECKS = json.loads((TEAM.path.parent / "steam-checks.json").read_text())


def reference_margin(limit, value, bound):
    """The reference divides some margins by the value instead of the bound, or by nothing."""
    if limit.name in ("cavitation", "deck_sag"):
        return 1 - bound / value
    if limit.name == "pressure_drop":
        return bound / value - 1
    if limit.name.endswith("separation"):
        return value - bound
    return limit.margin(value, bound)


@pytest.mark.parametrize("case", CHECKS, ids=lambda case: case["agent"])
def test_models_match_the_worked_cases(case):
    own = TEAM.agents[case["agent"]].declaration
    call = MODELS[own.name](own.point(case["inputs"]))
    gauges = list(zip(own.limits, own.gauges(call), strict=True))
    margins = {limit.name: reference_margin(limit, *gauge) for limit, gauge in gauges}
    close = {"rel": 1e-6, "abs": 1e-6}
    assert call.cost == pytest.approx(case["cost"], **close)
    outputs = dict(zip(own.outputs, call.outputs, strict=True))
    assert outputs == pytest.approx(case["outputs"], **close)
    assert margins == pytest.approx(case["margins"], **close)
    assert all(limit.met(*gauge) for limit, gauge in gauges) == case["satisfied"]


def test_every_reference_design_is_acceptable_at_its_stated_cost():
    wiring = Wiring(TEAM.team_spec, [spec.declaration for spec in TEAM.agents.values()])
    rows = list(csv.DictReader((TEAM.path.parent / "steam-optima.csv").read_text().splitlines()))
    assert len(rows) == 40
    for row in rows:
        values = {name: float(row[name]) for name in TEAM.team_spec.requirements}
        for name in wiring.chosen:
            values[name] = row[name] if wiring.domains[name].catalog else float(row[name])
            assert wiring.domains[name].holds(values[name])
        calls = {}
        for part, own in wiring.parts.items():
            calls[part] = MODELS[part](own.point(values))
            values |= zip(own.outputs, calls[part].outputs, strict=True)
        design = judge(wiring, values, calls, relax=False)
        assert design.acceptable, row["id"]
        assert design.cost == pytest.approx(float(row["optimum_cost"]), abs=0.0051)


def test_loading_the_condenser_imports_no_heavy_library_and_no_model():
    script = (
        "import sys; from lteam.deploy import load_team; load_team('steam-condenser');"
        "print(sorted({'pint', 'numpy', 'python_calamine', 'pump'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
