"""What the commands cost, as their inputs grow tenfold.

    python benchmarks/commands.py results      # reading and writing results, with no search
    python benchmarks/commands.py decisions    # runners-up, prices and fronts

The times are CPU seconds of all processes, start-up included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from random import Random

from lteam.deploy import read_results

SIZES = [(100, 1), (1_000, 1), (10, 100), (10, 1_000)]  # problems, and elements of the list
TRUSS = """
name = "truss"
requirements.load = {{ range = [1, 90] }}
parameters.bar = {{ catalog = "bars.csv", count = {elements}, cost = "price", default = "S20" }}
agents.truss = {{ model = "truss.py:truss", outputs = ["stress"], limits.stress = {{ max = 15 }} }}
[cases]
{cases}
"""
TRUSS_MODEL = """
def truss(bar, load, gust):
    return {"stress": [load * gust * (1 + n % 7 / 7) / row["area"] for n, row in enumerate(bar)]}
"""
WATCH = """
from urllib.request import ProxyHandler, build_opener
from lteam.deploy import watch
with watch("work") as page:
    build_opener(ProxyHandler({})).open(page.url + "summary").read()
"""
LTEAM = "-m", "lteam.deploy"
EVALUATE = *LTEAM, "evaluate", ".", "--problems", "orders.csv"
ON_RESULTS = {
    "`evaluate --problems`, with `--out` as CSV": (*EVALUATE, "--dir", "work", "--out", "out.csv"),
    "The same, as xlsx": (*EVALUATE, "--dir", "other", "--out", "out.xlsx"),
    "`explain`": (*LTEAM, "explain", "work"),
    "`report`": (*LTEAM, "report", "work"),
    "`watch`, to its first answer": ("-c", WATCH),
    "`calls`": (*LTEAM, "calls", "work", "--out", "calls.csv"),
    "`read_results(dir).records()`": (
        "-c",
        "from lteam.deploy import read_results; read_results('work').records()",
    ),
}

FAN = """
parameters.fan = { catalog = "fans.csv", cost = "price" }
parameters.duct = { choices = [2, 3, 4, 5, 6] }
agents.vent = { model = "vent.py:vent", outputs = ["noise"], limits.flow = { min = 20 } }
"""
FAN_MODEL = """
def vent(fan, duct):
    flow, noise = fan["flow"] * duct / (duct + 2), fan["noise"] + 12 / duct
    return {"cost": 9 * duct, "flow": flow, "noise": noise}
"""
ROWS = 100, 1_000
DECISIONS = ["run", "run --top 3", "run --top 30", "run --prices", "front --minimize noise"]


def truss(problems, elements):
    rng = Random(0)
    cases = "\n".join(f"c{n} = {{ gust = {1 + n / 10} }}" for n in range(5))
    return {
        "team.toml": [TRUSS.format(elements=elements, cases=cases)],
        "truss.py": [TRUSS_MODEL],
        "bars.csv": ["name,area,price", *(f"S{n},{n},{1 + 1.7 * n:.1f}" for n in range(1, 21))],
        "orders.csv": ["load", *(f"{rng.uniform(1, 90):.3f}" for _ in range(problems))],
    }


def fan(rows):
    rng, lines = Random(0), ["name,flow,noise,price"]
    for n in range(rows):
        flow, noise = rng.uniform(5, 60), rng.uniform(30, 80)
        price = 3 * flow + 9000 / noise + rng.uniform(0, 60)
        lines.append(f"F{n},{flow:.2f},{noise:.1f},{price:.2f}")
    return {"team.toml": [FAN], "vent.py": [FAN_MODEL], "fans.csv": lines}


@contextmanager
def folder_of(files):
    with tempfile.TemporaryDirectory(prefix="lteam-bench-") as scratch:
        for name, lines in files.items():
            Path(scratch, name).write_text("\n".join(lines))
        yield Path(scratch)


def timed(words, folder):
    before = os.times()
    subprocess.run([sys.executable, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return f"{sum(os.times()[2:4]) - sum(before[2:4]):.1f} s"


def results_column(problems, elements):
    with folder_of(truss(problems, elements)) as folder:
        times = [timed(words, folder) for words in ON_RESULTS.values()]
        return [*times, f"{(folder / 'work' / 'report.html').stat().st_size / 1e6:.2f} MB"]


def decision_cell(command, rows):
    with folder_of(fan(rows)) as folder:
        seconds = timed([*LTEAM, *command.split(), ".", "--dir", "work"], folder)
        return f"{read_results(folder / 'work')[0].calls:,} calls, {seconds}"


def print_table(header, rows):
    print("|", " | ".join(header), "|")
    print("|---|" + "---:|" * (len(header) - 1))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=["results", "decisions"])
    if parser.parse_args().table == "results":
        header = ["Problems × elements", *(f"{p:,} × {e:,}" for p, e in SIZES)]
        columns = [results_column(*size) for size in SIZES]
        print_table(header, zip([*ON_RESULTS, "The page"], *columns, strict=True))
    else:
        rows = ([f"`{one}`", *(decision_cell(one, n) for n in ROWS)] for one in DECISIONS)
        print_table(["Rows", *(f"{n:,}" for n in ROWS)], rows)


if __name__ == "__main__":
    main()
