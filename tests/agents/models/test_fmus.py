"""A real FMU, compiled from `support/heater.c`."""

import math

import fmpy
import pytest
from commands import lteam
from heater_fmu import CO_SIMULATION, MODEL_EXCHANGE, compile_heater, write_heater
from model_calls import called
from team_files import make_team, refusal


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return compile_heater(tmp_path_factory.mktemp("fmu"))


@pytest.fixture
def team(tmp_path, binary):
    def make(toml, interface=CO_SIMULATION, platform=fmpy.platform, files=None):
        write_heater(tmp_path, binary, interface, platform)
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
