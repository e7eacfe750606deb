"""What lteam itself spends on reading tables, and on starting and calling each kind of model.

    python benchmarks/overheads.py tables [ROWS...]
    python benchmarks/overheads.py models [--fmu TEAM]

Times are CPU seconds of all processes, on Linux. An FMU must be compiled, so bring a team of one.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import xlsxwriter
from usage import cpu_seconds, family

from lteam.agents.models.pool import ModelPool
from lteam.deploy import load_team

LTEAM = Path(sys.executable).with_name("lteam")
TITLES = ["Model", "Maker", "Power (kW)", "Mass (kg)", "Speed", "Efficiency", "Sealed", "Price"]
FORMATS = {"Efficiency": "0.0%", "Price": '"€" #,##0.00'}
TABLE_TEAM = """
parameters.motor = { catalog = "%s" }
agents.drive = { model = "drive.py:drive", limits.power = { min = 40 } }
"""
DRIVE = "def drive(motor): return {'cost': motor['price'], 'power': motor['power']}"

MODEL_TEAM = "parameters.x = { range = [1, 2] }\n[agents.square]\n"
MODELS = {
    "function": 'model = "function.py:square"',
    "program": """command = ["echo", "COST {{x}}"]\npatterns.cost = 'COST (.*)'""",
    "program with 100 files": """command = ["echo", '{"cost": {{x}} }']\nfiles = "data\"""",
    "OpenMDAO": 'model = "component.py:square"',
    "workbook of 10 formulas": 'workbook = "10.xlsx"',
    "workbook of 1,000 formulas": 'workbook = "1000.xlsx"',
}
SOURCES = {
    "function.py": "def square(x): return {'cost': x * x}",
    "component.py": "from openmdao.api import ExecComp\nsquare = ExecComp('cost = x * x')",
    **{f"data/{n}.txt": "0" * 10_000 for n in range(100)},
}
CALLING = 0.5  # seconds for which each model is called


def motors(count):
    rng = Random(count)
    for n in range(count):
        power = round(rng.uniform(0.1, 90), 2)
        mass, price = (round(power * rng.uniform(*span), 2) for span in ((5, 9), (40, 90)))
        maker, speed = rng.choice(["Asta", "Börg", "Cole"]), rng.choice([750, 1500, 3000])
        yield (
            f"M-{n}",
            maker,
            power,
            mass,
            speed,
            round(rng.uniform(0.7, 0.97), 3),
            n % 3 > 0,
            price,
        )


def write_table(path, count):
    rows = [TITLES, *motors(count)]
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for title, code in FORMATS.items() if path.stem == "formatted" else ():
            column = TITLES.index(title)
            sheet.set_column(column, column, None, book.add_format({"num_format": code}))
        for number, cells in enumerate(rows):
            sheet.write_row(number, 0, cells)


def tables(folder, sizes):
    (folder / "drive.py").write_text(DRIVE)
    for count in sizes or (1_000, 10_000, 100_000):
        for name in ("plain.csv", "plain.xlsx", "formatted.xlsx"):
            write_table(folder / name, count)
            (folder / "team.toml").write_text(TABLE_TEAM % name)
            check = subprocess.Popen([LTEAM, "check", folder], stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(check.pid, 0)
            assert status == 0
            seconds = used.ru_utime + used.ru_stime
            print(f"{count:7,} rows, {name:15} {seconds:5.2f} s, {used.ru_maxrss >> 10} MB")


def write_calculation(path, count):
    """A running sum, each of whose formulas depends on the input."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Sum")
        sheet.write_column(0, 0, [1, *(f"=A{n}+x*{n}" for n in range(1, count + 1))])
        book.define_name("x", "=Sum!$A$1")
        book.define_name("cost", f"=Sum!$A${count + 1}")


def used():
    """That of the processes which have ended is in their parents' accounts."""
    ticks = 0
    for pid in (os.getpid(), *family()):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ticks += int(fields[13]) + int(fields[14])
    return time.process_time() + cpu_seconds(family()) + ticks / os.sysconf("SC_CLK_TCK")


def time_model(kind, source, output):
    start = used()
    [spec] = load_team(source).agents.values()
    own, rng = spec.declaration, Random(0)
    domains = [own.domains[name] for name in own.inputs]
    with ModelPool(spec, output) as pool:
        pool.ready()
        ready, count = used(), 0
        while used() < ready + CALLING:
            points = [tuple(domain.sample(rng) for domain in domains) for _ in range(count + 1)]
            calls = [call for _, call in filter(None, pool.run(points))]
            assert all(call.ok for call in calls), calls[0].error
            count += len(calls)
        each = (used() - ready) / count
    print(f"{kind:27} starts in {ready - start:5.2f} s, and a call takes {1e3 * each:.3g} ms")


def models(folder, fmu):
    (folder / "data").mkdir()
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    for count in (10, 1000):
        write_calculation(folder / f"{count}.xlsx", count)
    for kind, table in MODELS.items():
        (folder / "team.toml").write_text(MODEL_TEAM + table)
        time_model(kind, folder, folder / "output")
    if fmu:
        time_model("FMU", fmu, folder / "output")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["tables", "models"])
    parser.add_argument("rows", nargs="*", type=int)
    parser.add_argument("--fmu", metavar="TEAM")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.what == "tables":
            tables(Path(scratch), given.rows)
        else:
            models(Path(scratch), given.fmu)
