"""The problems of benchmarks/search.py, with their optima and the figures to compare with."""

import json
import math
import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from suite.team_files import write_team

HERE = Path(__file__).resolve().parent
NEAR = 0.01  # how close to the optimum counts as reaching it
BUDGET = 20_000  # of the peers on the suite, and wherever none is recorded


@dataclass
class Peer:
    name: str
    calls: int | None  # to 1%, as a median; None if it missed
    budget: int = BUDGET


@dataclass
class Problem:
    name: str
    groups: list[str]
    optimum: float  # as a score: a maximum is negated
    peers: list[Peer]
    folder: Path | None = None  # the suite's problems have none until they are written
    released: float | None = None  # lteam 0.2.0's calls to 1%; infinite if it missed

    @property
    def target(self):
        return self.optimum + NEAR * abs(self.optimum)

    def gap(self, score):
        return (score - self.optimum) / abs(self.optimum)

    @property
    def best_peer(self):
        """The quickest to 1% or, if all missed, the one with the smallest budget."""
        return min(self.peers, key=lambda peer: (peer.calls or math.inf, peer.budget), default=None)

    def write(self, folder):
        if self.folder:
            shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
            if (folder / "spelt-out.toml").exists():  # the peers and the judge know no lists
                (folder / "spelt-out.toml").replace(folder / "team.toml")
        else:
            folder.mkdir()
            write_team(self.name, folder)


def _read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def _jobs(group, parent):
    measured = _read(HERE / "peers.json")
    for path in sorted(parent.glob("*/reference.json")):
        name, reference = path.parent.name, _read(path)
        objective, optimum = next(iter(reference.items()))  # a cost, or a maximized output
        figures = list(measured.get(name, {}).values())
        figures += [reference["peer"]] if "peer" in reference else []
        peers = [Peer(one["name"], one["calls"], one.get("budget", BUDGET)) for one in figures]
        groups = [group]
        if group == "jobs" and any(path.parent.glob("*.csv")):
            groups.append("catalogues")
        yield Problem(
            name, groups, optimum if objective == "cost" else -optimum, peers, path.parent
        )


def _suite():
    for name, known in sorted(_read(HERE / "suite" / "peers.json").items()):
        groups = ["cec"] if name.startswith("g") else ["suite"]
        if name.endswith(".csv"):
            groups.append("catalogues")
        peers = [Peer(known["peer"], known["peer_calls"])] if known["peer"] else []
        if miss := known.get("closest_peer_miss"):  # stopped for time, so short of the budget
            peers.append(Peer(miss["peer"], None, miss["calls"]))
        runs = [
            run["calls"] if run["status"] == "hit" else math.inf for run in known["lteam_0.2.0"]
        ]
        yield Problem(name, groups, known["best"], peers, released=median(runs))


def _published():
    recorded = _read(HERE / "teams" / "recorded.json")
    for name, known in _read(HERE / "teams" / "optima.json").items():
        released = recorded[name].pop("lteam")["calls"]
        # "cached" counts as lteam does: a model is not called twice at one point.
        peers = [Peer(peer, one["cached"], one["budget"]) for peer, one in recorded[name].items()]
        groups = ["published", "nine"] if "reference" in known else ["published"]
        yield Problem(name, groups, known["optimum"], peers, HERE / "teams" / name, released)


def problems():
    jobs = [*_jobs("jobs", HERE / "jobs"), *_jobs("held-out", HERE / "held_out")]
    return [*jobs, *_suite(), *_published()]


def select(words):
    """The problems that have these names, or are in these groups."""
    known = problems()
    if unknown := set(words) - {word for one in known for word in (one.name, *one.groups)}:
        raise LookupError(f"There is no problem or group {', '.join(sorted(unknown))}.")
    return [one for one in known if {one.name, *one.groups} & set(words)]
