"""The tables of benchmarks/search.py."""

import math
from dataclasses import dataclass
from statistics import geometric_mean, median

from search_problems import BUDGET, Problem

METHOD = """\
Calls and CPU seconds are medians over the seeds, and ratios are geometric means over the problems.
A peer whose median misses 1% counts at its budget. Where ours misses, it counts at that budget too,
or at the calls that it made if those are more. The same holds for 0.2.0."""


def markdown(table):
    rule = ["---", *["---:"] * (len(table[0]) - 1)]
    return "\n".join("| " + " | ".join(line) + " |" for line in [table[0], rule, *table[1:]])


@dataclass
class Row:
    problem: Problem
    runs: list[dict]

    def middle(self, figure):
        """The median, in which a run without the figure counts as infinite."""
        return median(math.inf if run.get(figure) is None else run[figure] for run in self.runs)

    @property
    def budget(self):
        return self.problem.best_peer.budget if self.problem.peers else BUDGET

    @property
    def charged(self):
        """Calls to 1%, or what a miss counts as."""
        if (calls := self.middle("calls_to_target")) < math.inf:
            return calls
        return max(self.budget, median(run.get("calls", 0) for run in self.runs))

    @property
    def peer_ratio(self):
        peer = self.problem.best_peer
        return peer and (peer.calls or peer.budget) / self.charged

    @property
    def release_ratio(self):
        released = self.problem.released
        return released and (self.budget if released == math.inf else released) / self.charged


def _count(number):
    return "" if number is None else "miss" if number == math.inf else f"{number:,.0f}"


def _mean(ratios):
    known = [ratio for ratio in ratios if ratio]
    return f"{geometric_mean(known):,.2f}" if known else ""


def _worst(runs):
    gaps = [run["gap"] for run in runs if run.get("gap") is not None]
    lost = [f"{len(runs) - len(gaps)} without a design"] if len(gaps) < len(runs) else []
    return ", ".join(([f"{max(0, *gaps):.1%}"] if gaps else []) + lost)


def _within(runs):
    hits = sum(run.get("calls_to_target") is not None for run in runs)
    return f"{hits} of {len(runs)} ({hits / len(runs):.0%})"


def _peer(peer):
    if not peer:
        return ""
    return f"{peer.calls:,} ({peer.name})" if peer.calls else f"> {peer.budget:,}"


def by_problem(rows):
    titles = ["Problem", "Within 1%", "Worst gap", "Calls to 1%", "Calls until it stops", "CPU (s)"]
    return [[*titles, "Best peer", "Peer ÷ lteam", "0.2.0 to 1%"]] + [
        [
            row.problem.name,
            _within(row.runs),
            _worst(row.runs),
            _count(row.middle("calls_to_target")),
            _count(row.middle("calls")),
            f"{row.middle('cpu'):.1f}",
            _peer(row.problem.best_peer),
            _mean([row.peer_ratio]),
            _count(row.problem.released),
        ]
        for row in rows
    ]


def by_group(rows):
    titles = ["Group", "Problems", "Within 1%", "Beyond 5%", "Worst gap", "Calls to 1%"]
    table = [[*titles, "Calls until it stops", "Peer ÷ lteam", "0.2.0 ÷ lteam"]]
    for group in dict.fromkeys(group for row in rows for group in row.problem.groups):
        members = [row for row in rows if group in row.problem.groups]
        runs = [run for row in members for run in row.runs]
        pooled = Row(members[0].problem, runs)
        table.append(
            [
                group,
                str(len(members)),
                _within(runs),
                str(sum((run.get("gap") or 0) > 0.05 for run in runs)),
                _worst(runs),
                _count(pooled.middle("calls_to_target")),
                _count(pooled.middle("calls")),
                _mean(row.peer_ratio for row in members),
                _mean(row.release_ratio for row in members),
            ]
        )
    return table


def catalogues_against_choices(rows):
    named = {row.problem.name: row for row in rows}
    table, ratios = [["Calls to 1%", "As choices", "As a catalogue", "Catalogue ÷ choices"]], []
    for name, choices in named.items():
        if catalogue := named.get(f"{name}.csv") or named.get(f"{name}csv"):
            ratios.append(catalogue.charged / choices.charged)
            counts = [_count(row.middle("calls_to_target")) for row in (choices, catalogue)]
            table.append([name, *counts, _mean(ratios[-1:])])
    return [*table, ["All", "", "", _mean(ratios)]] if ratios else []


def troubles(runs):
    for run in runs:
        title = f"- {run['name']}, seed {run['seed']}"
        if run["status"] in ("wrong", "error", "failed"):
            yield f"{title}: {run['status']}: {run['reason']}"
        # A run that is cut short may leave calls unanswered.
        elif run["calls_in_models"] > run["calls"] and run["settings"].keys() <= {"effort"}:
            yield f"{title}: it reports {run['calls']} calls, but made {run['calls_in_models']}"


def summary(problems, runs):
    rows = [Row(one, [run for run in runs if run["name"] == one.name]) for one in problems]
    rows = [row for row in rows if row.runs]
    if not rows:
        return "There are no such runs."
    tables = [by_problem(rows), by_group(rows), catalogues_against_choices(rows)]
    notes = "\n".join(troubles(run for row in rows for run in row.runs))
    return "\n\n".join([*(markdown(table) for table in tables if table), METHOD, notes]).strip()
