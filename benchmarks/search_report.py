"""The tables and the plot of benchmarks/search.py."""

import math
from statistics import geometric_mean

COLOURS = {
    "lteam": "#c2410c",
    "SLSQP": "#1d4ed8",
    "COBYQA": "#0f766e",
    "DE": "#525252",
    "GA": "#a21caf",
}


def tables(rows, known, peers, peers_of):
    calls = [["Problem", "lteam", *peers, "Best peer ÷ lteam", "The same, cached"]]
    endings = [["Problem", "Ends within 1%", "Calls in all", "Reference figure", "÷ lteam"]]
    ratios = {"our runs of the peers": [], "the same with caches": [], "the reference figures": []}
    for name, row in rows.items():
        ours, reference = row["lteam"]["calls"] or math.inf, known.get(name, {}).get("reference")
        ran = [row[peer] for peer in peers if peer in row]
        solved = [result for result in ran if result["calls"]]
        if solved:
            leads = [min(result[key] for result in solved) / ours for key in ("calls", "cached")]
            shown = [f"{lead:,.1f}" for lead in leads]
        else:  # the best peer needs more than the largest budget
            leads = [max((result["budget"] for result in ran), default=0) / ours] * 2
            shown = [f"> {leads[0]:,.1f}" if ran else "", ""]
        cells = [_cell(row.get(peer)) if peer in peers_of(name) else "n/a" for peer in peers]
        calls.append([name, f"{ours:,}", *cells, *shown])
        endings.append(
            [name, f"{row['lteam']['within']} of 11", f"{row['lteam']['total']:,}", "", ""]
        )
        if reference:
            lead = reference["calls"] / ours
            endings[-1][3:] = f"{reference['calls']:,} ({reference['peer']})", f"{lead:,.1f}"
            for kept, ratio in zip(ratios.values(), [*leads, lead], strict=True):
                kept.append(ratio)
    means = [
        f"- against {against}: {geometric_mean(kept):.1f} times fewer (least: {min(kept):.1f})"
        for against, kept in ratios.items()
        if kept and all(kept)
    ]
    if any(peer not in row for name, row in rows.items() for peer in peers_of(name)):
        means.append("- a peer that was not run is left out of these ratios")
    summary = "\n".join(["Geometric mean over the problems with a reference figure:", "", *means])
    return "\n\n".join([markdown(calls), markdown(endings), summary])


def _cell(result):
    if result is None:
        return "not run"
    if result["calls"] is None:
        return f"> {result['budget']:,}"
    return f"{result['calls']:,} ({result['cached']:,})"


def markdown(table):
    rule = ["---", *["---:"] * (len(table[0]) - 1)]
    return "\n".join("| " + " | ".join(line) + " |" for line in [table[0], rule, *table[1:]])


def draw(rows, gaps, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 2.3 * math.ceil((len(rows) + 1) / 5)), layout="constrained")
    panels = figure.subplots(math.ceil((len(rows) + 1) / 5), 5, sharey=True, squeeze=False).ravel()
    for panel, (name, row) in zip(panels, rows.items(), strict=False):
        for who, result in row.items():
            calls = [count or math.nan for count in result["curve"]]
            panel.loglog(calls, [100 * gap for gap in gaps], ".-", color=COLOURS[who])
        panel.set(title=name, xlim=(8, 2e5), ylim=(0.8, 400))
        panel.set_yticks([1, 10, 100], ["1%", "10%", "100%"])
        panel.grid(alpha=0.3)
    for panel in panels[len(rows) :]:
        panel.set_axis_off()
    for who, colour in COLOURS.items():
        panels[len(rows)].plot([], [], ".-", color=colour, label=who)
    panels[len(rows)].legend(loc="center", frameon=False)
    figure.supxlabel("Model calls (median)")
    figure.supylabel("Best acceptable design, above the optimum")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
