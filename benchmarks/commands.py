"""What the commands that read and write results cost, as problems and lists grow tenfold.

    python benchmarks/commands.py

Each workspace is made by `lteam evaluate`, so that no search is in the times. They are CPU
seconds of all processes, start-up included.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

SIZES = [(200, 1), (2_000, 1), (10, 100), (10, 1_000)]  # problems, and elements of the list
TEAM = """
name = "truss"
requirements.load = {{ range = [1, 90] }}
parameters.bar = {{ catalog = "bars.csv", count = {elements}, cost = "price", default = "S20" }}
agents.truss = {{ model = "truss.py:truss", outputs = ["stress"], limits.stress = {{ max = 15 }} }}
[cases]
{cases}
"""
MODEL = """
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
COMMANDS = {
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


def write_team(folder, problems, elements):
    rng = Random(0)
    cases = "\n".join(f"c{n} = {{ gust = {1 + n / 10} }}" for n in range(5))
    files = {
        "team.toml": [TEAM.format(elements=elements, cases=cases)],
        "truss.py": [MODEL],
        "bars.csv": ["name,area,price", *(f"S{n},{n},{1 + 1.7 * n:.1f}" for n in range(1, 21))],
        "orders.csv": ["load", *(f"{rng.uniform(1, 90):.3f}" for _ in range(problems))],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines))


def cpu_seconds(words, folder):
    before = os.times()
    subprocess.run([sys.executable, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def column(problems, elements):
    with tempfile.TemporaryDirectory(prefix="lteam-bench-") as scratch:
        folder = Path(scratch)
        write_team(folder, problems, elements)
        times = [f"{cpu_seconds(words, folder):.2f} s" for words in COMMANDS.values()]
        return [*times, f"{(folder / 'work' / 'report.html').stat().st_size / 1e6:.2f} MB"]


def main():
    columns = [column(*size) for size in SIZES]
    print("| Problems × elements |", " | ".join(f"{p:,} × {e:,}" for p, e in SIZES), "|")
    print("|---|" + "---:|" * len(SIZES))
    for row in zip([*COMMANDS, "The page"], *columns, strict=True):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
