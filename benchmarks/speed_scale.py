"""Each kind of job at its usual size and at ten times that."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from usage import cpu_seconds, family, megabytes

from lteam.deploy import Cluster, load_team
from lteam.deploy.api.options import random_orders
from lteam.orgmanager.learning import Learning
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Level


def _sections(folder: Path, rows: int) -> None:
    rng, lines = Random(rows), ["name,strength,mass,price"]
    for row in range(rows):
        strength = 10 ** rng.uniform(1, 3)
        mass, price = (strength**0.7 * rng.uniform(0.8, 1.25) for _ in range(2))
        lines.append(f"S{row},{strength:.1f},{mass / 10:.2f},{price:.2f}")
    (folder / "sections.csv").write_text("\n".join(lines))


def tower(folder: Path, storeys: int, rows: int = 30) -> Path:
    """Each storey picks a section from a catalogue, and carries the weight of the one above."""
    _sections(folder, rows)
    models, parameters, agents = [], [], []
    for n in range(storeys):
        above = f"weight{n - 1}" if n else "load"
        reads = ", ".join(dict.fromkeys(["load", f"section{n}", f"width{n}", above]))
        models.append(
            f"def storey{n}({reads}):\n"
            f"    row, width = section{n}, width{n}\n"
            f"    stress = (load + {above}) / (row['strength'] * width)\n"
            f"    return dict(cost=row['price'] * width, weight{n}=row['mass'] * width, "
            "stress=stress)\n"
        )
        parameters.append(
            f'section{n} = {{ catalog = "sections.csv" }}\n'
            f"width{n} = {{ range = [1, 6], integer = true }}\n"
        )
        agents.append(
            f'[agents.storey{n}]\nmodel = "tower.py:storey{n}"\noutputs = ["weight{n}"]\n'
            "limits.stress = { max = 1 }\n"
        )
    return _storeys(folder, models, parameters, agents)


def mast(folder: Path, storeys: int) -> Path:
    """As `tower`, but each storey is a tube of any diameter and wall: there is no catalogue."""
    models, parameters, agents = [], [], []
    for n in range(storeys):
        above = f"weight{n - 1}" if n else "load"
        models.append(
            f"def storey{n}({above}, diameter{n}, wall{n}):\n"
            f"    load, d, t = {above}, diameter{n}, wall{n}\n"
            f"    return dict(cost=d * t + d / 5, weight{n}=load + d * t / 10, "
            "stress=load / (d * t), buckling=load / (d**3 * t))\n"
        )
        parameters.append(
            f"diameter{n} = {{ range = [1, 60] }}\nwall{n} = {{ range = [0.1, 5] }}\n"
        )
        agents.append(
            f'[agents.storey{n}]\nmodel = "tower.py:storey{n}"\noutputs = ["weight{n}"]\n'
            "limits.stress = { max = 20 }\nlimits.buckling = { max = 0.1 }\n"
        )
    return _storeys(folder, models, parameters, agents)


def _storeys(folder: Path, models: list[str], parameters: list[str], agents: list[str]) -> Path:
    (folder / "tower.py").write_text("\n".join(models))
    head = "[requirements]\nload = { range = [50, 900], default = 400 }\n[parameters]\n"
    (folder / "team.toml").write_text("".join([head, *parameters, *agents]))
    return folder


def jobs(folder: Path, goals: int, agents: int = 3, classes: int = 1) -> Path:
    """Goals that any agent can achieve. The first agent fails most of them."""
    (folder / "work.py").write_text(
        "def sound(seed):\n    assert seed % 50\ndef faulty(seed):\n    assert seed % 10 > 6\n"
    )
    names = [f"chore{n}" for n in range(classes)]
    instances = ", ".join(f"{{ size = {n % 100} }}" for n in range(goals // classes))
    tables = [f"[goals.all]\nall = {names}\n[roles.hand]\nachieves = {names}\n"]
    tables += [
        f"[goals.{name}]\nparameters.size = {{ range = [0, 100] }}\ninstances = [{instances}]\n"
        for name in names
    ]
    tables += [
        f'[agents.hand{n}]\nplays.hand = "work.py:{"sound" if n else "faulty"}"\n'
        for n in range(agents)
    ]
    (folder / "team.toml").write_text("".join(tables))
    return folder


def _measure(folder: Path, problems: int = 1, **options: Any) -> tuple[float, float, int]:
    """Seconds of CPU in all processes, with start-up; megabytes at the end; and calls."""
    start = time.process_time()
    team = load_team(folder)
    with Cluster(team, folder / "workspace", **options) as cluster:
        orders = random_orders(team.team_spec, problems, None, seed=0)
        results = cluster.solve_many(orders if problems > 1 else [{}])
        seconds, memory = cpu_seconds(family()), megabytes(family())
    assert all(result.status != "failed" for result in results)
    return seconds + time.process_time() - start, memory, sum(result.calls for result in results)


def growth(scratch: Callable[[], Path]) -> Iterator[tuple[str, str]]:
    kinds: dict[str, tuple[int, Callable[[int], tuple[float, float, int]]]] = {
        "agents with catalogues": (7, lambda n: _measure(tower(scratch(), n))),
        "agents with numbers alone": (7, lambda n: _measure(mast(scratch(), n))),
        "catalogue rows": (1_000, lambda n: _measure(tower(scratch(), 3, n))),
        "problems": (30, lambda n: _measure(tower(scratch(), 2), n, max_calls=30)),
        "goals": (1_000, lambda n: _measure(jobs(scratch(), n))),
    }
    for name, (size, job) in kinds.items():
        small, large = job(size), job(10 * size)
        time_, memory, calls = (after / before for before, after in zip(small, large, strict=True))
        yield (
            f"From {size:,} to {10 * size:,} {name}",
            f"{time_:.1f}× CPU time ({small[0]:.1f} to {large[0]:.1f} s), {memory:.1f}× memory "
            f"({small[1]:.0f} to {large[1]:.0f} MB), {calls:.1f}× calls",
        )


def learner(scratch: Callable[[], Path]) -> Iterator[tuple[str, str]]:
    """The board's own rate, with no manager to wait for, beside the learner's on the same team."""
    rates = []
    for without in (["policies", "learning"], []):
        folder = jobs(scratch(), 2_000, agents=50, classes=20)
        with Cluster(load_team(folder), folder / "workspace") as cluster:
            result = cluster.solve(without=without, concurrency=10)
        rates.append(result.calls / result.ending.seconds)
    learning, start = Learning(), time.perf_counter()
    for entry in Reader(folder / "workspace" / "log", level=Level.STORY):
        learning.fold(entry)
    folded = result.calls / (time.perf_counter() - start)
    yield (
        "Policy learner, 50 agents and 20 goal classes",
        f"learns from {folded:,.0f} outcomes/s; the cluster makes {rates[1]:,.0f}/s with it "
        f"and {rates[0]:,.0f}/s without",
    )
