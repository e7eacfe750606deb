"""A real FMU, compiled from `support/heater.c`."""

import math
import re
import subprocess
from pathlib import Path
from zipfile import ZipFile

import fmpy
import pytest
from commands import lteam
from model_calls import called
from team_files import make_team, refusal

SOURCE = Path(__file__).parents[2] / "support" / "heater.c"
DESCRIPTION = """<fmiModelDescription fmiVersion="2.0" modelName="Heater" guid="1">
  {interface}
  <TypeDefinitions><SimpleType name="Power"><Real unit="W"/></SimpleType></TypeDefinitions>
  <DefaultExperiment startTime="0" stopTime="600" tolerance="1e-9"/>
  <ModelVariables>{variables}</ModelVariables>
  <ModelStructure><Derivatives><Unknown index="2"/></Derivatives></ModelStructure>
</fmiModelDescription>"""
PARAMETER = 'causality="parameter" variability="fixed"'
VARIABLES = [
    ("T", 'causality="output" initial="exact"', 'Real unit="K" start="293.15"'),
    ("der(T)", "", 'Real unit="K.s-1" derivative="1"'),
    *((f"power[{n}]", PARAMETER, 'Real declaredType="Power" start="100"') for n in (1, 2, 3)),
    ("wall.loss", 'causality="input"', 'Real unit="kg.m2.s-3.K-1" start="10"'),
    ("tank.mass", PARAMETER, 'Real unit="kg" start="5"'),
    ("price", 'causality="output"', "Real"),
    ("layers", PARAMETER, 'Integer start="1"'),
]
CO_SIMULATION = '<CoSimulation modelIdentifier="heater"/>'
MODEL_EXCHANGE = '<ModelExchange modelIdentifier="heater" completedIntegratorStepNotNeeded="true"/>'


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    path, headers = tmp_path_factory.mktemp("fmu") / "heater", Path(fmpy.__file__).parent / "c-code"
    # An FMU must export every function of the standard, even those that it does not support.
    declared = re.findall(r"FMI2_Export +\w+ +(\w+);", (headers / "fmi2Functions.h").read_text())
    lacking = [name for name in declared if not re.search(rf"{name}\b", SOURCE.read_text())]
    rest = path.with_suffix(".c")
    rest.write_text("".join(f"int {name}(void) {{ return 3; }}\n" for name in lacking))
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-I", headers, SOURCE, rest, "-o", path, "-lm"], check=True
    )
    return path


@pytest.fixture
def team(tmp_path, binary):
    def make(toml, interface=CO_SIMULATION, platform=fmpy.platform, files=None):
        variables = "".join(
            f'<ScalarVariable name="{name}" valueReference="{n}" {how}><{kind}/></ScalarVariable>'
            for n, (name, how, kind) in enumerate(VARIABLES)
        )
        with ZipFile(tmp_path / "Heater.fmu", "w") as fmu:
            described = DESCRIPTION.format(interface=interface, variables=variables)
            fmu.writestr("modelDescription.xml", described)
            suffix = ".dll" if platform == "win64" else fmpy.sharedLibraryExtension
            fmu.write(binary, f"binaries/{platform}/heater{suffix}")
        return make_team(tmp_path, toml, files)

    return make


def warming(watts, loss=10, mass=5, seconds=600):
    return watts / loss * (1 - math.exp(-seconds * loss / (mass * 4180)))


@pytest.mark.parametrize("interface", [CO_SIMULATION, MODEL_EXCHANGE], ids=["co", "exchange"])
def test_an_fmu_takes_values_by_name_in_its_own_units_and_gives_those_of_its_stop_time(
    tmp_path, team, interface
):
    toml = """
        [requirements]
        stop_time = { range = [1, 20], unit = "min" }
        [parameters]
        power = { range = [0, 1], count = 3, unit = "kW" }
        wall_loss = { range = [1, 20], unit = "W/K" }
        tank = { catalog = "tanks.csv" }
        [agents.a]
        fmu = "Heater.fmu"
        names = { cost = "price", temperature = "T" }
        units.temperature = "degC"
        outputs = ["temperature", "der_T"]
    """
    spec = team(toml, interface, files={"tanks.csv": "name,Mass (g)\nsmall,2000"}).agents["a"]
    inputs = {"stop_time": 2, "power": (0.1, 0.2, 0.4), "wall_loss": 4.0, "tank": "small"}
    first, again = called(spec, tmp_path, inputs, inputs)
    assert first.cost == pytest.approx(10)
    assert first.outputs[0] == pytest.approx(20 + warming(700, 4, 2, 120), rel=1e-6)
    assert again.outputs == first.outputs
    assert spec.declaration.units["der_T"] == "K*s^-1"


def test_check_lists_what_an_fmu_offers(tmp_path, team):
    toml = """
        parameters.layers = { choices = [2] }
        agents.a = { fmu = "Heater.fmu", names.cost = "price" }
    """
    lines = [
        " ".join(line.split())
        for line in lteam("check", team(toml).path, cwd=tmp_path).stdout.splitlines()
    ]
    assert lines[:2] == ["a ok: cost = 9", "takes layers as layers"]
    assert "takes tank.mass (kg) left at 5; name it tank_mass" in lines
    assert "gives T (K) not used" in lines


def test_an_fmu_that_fails_or_stops_early_fails_that_call_alone(tmp_path, team):
    toml = """
        [parameters]
        power = { range = [0, 9000] }
        tank_mass = { range = [0, 9] }
        layers = { range = [1, 9] }
        [agents.a]
        fmu = "Heater.fmu"
        cost = 0
        outputs = ["T"]
    """
    good = {"power": 100.0, "tank_mass": 5.0, "layers": 1.0}
    changes = {"power": 9000.0}, {"tank_mass": 0.0}, {"layers": 1.5}, {}
    spec = team(toml).agents["a"]
    boils, empty, odd, fine = called(spec, tmp_path, *(good | change for change in changes))
    assert "before its stop time of 600 s" in boils.error
    assert "fmi2ExitInitializationMode" in empty.error
    assert "'layers' takes whole numbers" in odd.error
    assert fine.outputs == pytest.approx([293.15 + warming(300)])


def test_mistakes_about_an_fmu_name_what_it_offers(team):
    toml = """
        [parameters]
        tank_mass = { range = [1, 9], unit = "m" }
        [agents.a]
        fmu = "Heater.fmu"
        limits.prize = { max = 3 }
    """
    error = refusal(team, toml)
    assert "'m' cannot be converted to 'kg'" in error
    assert "no result 'prize'. Did you mean 'price'?" in error
    assert "has no `cost`" in error
    assert "it is built for win64, not for" in refusal(team, toml, platform="win64")
