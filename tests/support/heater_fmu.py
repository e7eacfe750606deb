"""A real FMU, compiled from `heater.c`."""

import re
import subprocess
from pathlib import Path
from zipfile import ZipFile

import fmpy

SOURCE = Path(__file__).with_name("heater.c")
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


def compile_heater(folder):
    path, headers = folder / "heater", Path(fmpy.__file__).parent / "c-code"
    # An FMU must export every function of the standard, even those that it does not support.
    declared = re.findall(r"FMI2_Export +\w+ +(\w+);", (headers / "fmi2Functions.h").read_text())
    lacking = [name for name in declared if not re.search(rf"{name}\b", SOURCE.read_text())]
    rest = path.with_suffix(".c")
    rest.write_text("".join(f"int {name}(void) {{ return 3; }}\n" for name in lacking))
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-I", headers, SOURCE, rest, "-o", path, "-lm"], check=True
    )
    return path


def write_heater(folder, binary, interface=CO_SIMULATION, platform=fmpy.platform):
    """Pack the compiled unit as `Heater.fmu`."""
    variables = "".join(
        f'<ScalarVariable name="{name}" valueReference="{n}" {how}><{kind}/></ScalarVariable>'
        for n, (name, how, kind) in enumerate(VARIABLES)
    )
    with ZipFile(folder / "Heater.fmu", "w") as fmu:
        described = DESCRIPTION.format(interface=interface, variables=variables)
        fmu.writestr("modelDescription.xml", described)
        suffix = ".dll" if platform == "win64" else fmpy.sharedLibraryExtension
        fmu.write(binary, f"binaries/{platform}/heater{suffix}")
