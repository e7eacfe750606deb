"""Results as tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lteam.deploy.reports.text import plain
from lteam.deploy.results import Result
from lteam.protocol.parameters import Value


def number(value: Value) -> str:
    return f"{value:,.6g}" if isinstance(value, float) else str(value)


def listing(values: Mapping[str, Value], units: Mapping[str, str] | None = None) -> str:
    said = (f"{name} = {number(v)} {(units or {}).get(name, '')}" for name, v in values.items())
    return ", ".join(map(str.rstrip, said))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[str] = ()
) -> None:
    """Cells are `Text`, so that nothing in a user's names is taken for markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        justify = "right" if title in right else "left"
        table.add_column(Text(plain(title)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else 120
    console.print(table)


def show_line(result: Result) -> None:
    cost = "" if result.cost is None else f"cost {number(result.cost)}"
    why = (
        ", ".join(f"{name} relaxed" for name in result.relaxed) if result.solved else result.reason
    )
    line = f"{result.id:<8} {result.status:<9} {cost:<15} {result.calls:>7,} calls  {why}"
    print(plain(line.rstrip()), flush=True)


def show(result: Result) -> None:
    units = (
        {n: u for own in result.team.declarations for n, u in own.units.items()}
        if result.team
        else {}
    )
    print(plain(f"Problem {result.id}: {listing(result.requirements, units)}".rstrip(": ")))
    if result.has_goals:
        rows = [(a.goal, listing(a.parameters), a.agent, a.role) for a in result.ending.assignments]
        print_table(("goal", "parameters", "agent", "role"), rows)
    elif design := result.ending.design:
        wiring, parts = result.wiring, []
        for part, own in wiring.parts.items():
            chosen = [name for name in own.inputs if name in wiring.chosen]
            cells = [
                "\n".join(listing({name: design.values[name]}, units) for name in names)
                for names in (chosen, own.outputs)
            ]
            parts.append((part, *cells, number(design.calls[part].cost or 0.0)))
        total = ("total" if result.solved else "nearest", "", "", number(design.cost))
        print_table(("part", "chosen", "produced", "cost"), [*parts, total], right=["cost"])
    effort = f"{result.calls:,} calls and {result.seconds:.2f} s"
    print(plain(f"{result.status} after {effort}{': ' * bool(result.reason)}{result.reason}"))
