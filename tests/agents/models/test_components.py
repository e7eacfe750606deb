"""Real OpenMDAO components and groups."""

import pytest
from model_calls import called
from team_files import make_team

MODELS = """
    import numpy as np, openmdao.api as om

    class Wing(om.ExplicitComponent):
        def setup(self):
            self.add_input("chord", shape=(2, 2), units="ft")
            self.add_input("aircraft:span", 10.0, units="m")
            self.add_input("density", 2.0)
            self.add_discrete_input("ribs", 3)
            self.add_output("area", shape=2, units="ft**2")
            self.add_output("cost", units="lbm")
        def compute(self, inputs, outputs, discrete, _):
            outputs["area"] = inputs["chord"].sum(axis=1) * inputs["aircraft:span"]
            outputs["cost"] = inputs["density"] * len(range(discrete["ribs"]))

    class Root(om.ImplicitComponent):
        def setup(self):
            self.add_input("square")
            self.add_output("root", 1.0)
            self.declare_partials("*", "*", method="fd")
        def apply_nonlinear(self, inputs, outputs, residuals):
            residuals["root"] = outputs["root"] ** 2 - inputs["square"]

    loop = om.Group()
    loop.add_subsystem("given", om.IndepVarComp("gain", 0.1), promotes=["*"])
    loop.add_subsystem("one", om.ExecComp("y = 1 + gain * z"), promotes=["gain", "z"])
    loop.add_subsystem("two", om.ExecComp("z = y"), promotes=["z"])
    loop.connect("one.y", "two.y")
    loop.nonlinear_solver = om.NonlinearBlockGS(maxiter=100, rtol=1e-4)
"""


def agent(folder, parameters, table):
    toml = f"[parameters]\n{parameters}\n[agents.a]\n{table}"
    return make_team(folder, toml, {"m.py": MODELS}).agents["a"]


def test_a_component_brings_its_names_shapes_and_units(tmp_path):
    parameters = """
        chord = { range = [1, 99], count = 4, unit = "inch" }
        aircraft_span = { range = [1, 9] }
        ribs = { range = [1, 9], integer = true }
    """
    spec = agent(tmp_path, parameters, 'model = "m.py:Wing"\nlimits.area = { max = 9 }')
    inputs = {"chord": (12.0, 24.0, 36.0, 48.0), "aircraft_span": 2.0, "ribs": 4}
    (call,) = called(spec, tmp_path, inputs)
    assert (call.cost, *call.readings) == pytest.approx((8, 6, 14))
    assert spec.declaration.units["aircraft_span"] == "m"
    assert {path.name for path in tmp_path.iterdir()} <= {"team.toml", "m.py", "output.log"}


def test_a_group_gives_the_same_whatever_came_before_and_fails_unless_it_converges(tmp_path):
    table = 'model = "m.py:loop"\ninputs = ["gain"]\noutputs = ["one_y"]\ncost = 0'
    spec = agent(tmp_path, "gain = { range = [0, 2] }", table)
    first, wild, again = called(spec, tmp_path, *({"gain": gain} for gain in (0.5, 2.0, 0.5)))
    assert first.outputs == again.outputs == pytest.approx([2], rel=1e-3)
    assert "failed to converge" in wild.error


def test_an_implicit_component_with_no_solver_is_solved(tmp_path):
    spec = agent(
        tmp_path, "square = { range = [1, 9] }", 'model = "m.py:Root"\nnames.cost = "root"'
    )
    assert called(spec, tmp_path, {"square": 9.0})[0].cost == pytest.approx(3)
