"""What an FMU, an OpenMDAO component or a workbook offers, for `lteam check`."""

from collections.abc import Iterator, Sequence

from lteam.agents.models.adapters.ports import INPUT
from lteam.agents.models.specs import Port, Ported, Variable
from lteam.deploy.reports.text.escaping import plain
from lteam.deploy.teamfile.models.ports import team_name

MOST_UNUSED = 30  # of either kind: a Modelica model has thousands


def describe_variables(model: Ported, variables: Sequence[Variable], every: bool) -> Iterator[str]:
    """A line for each input and result, those in use first."""
    ports = {port.variable: port for port in (*model.results, *model.inputs)}
    given = {port.variable for port in model.inputs}
    rows = []
    for word in ("takes", "gives"):
        kind = [v for v in variables if (v.kind == INPUT or v.name in given) == (word == "takes")]
        unused = [one for one in kind if one.name not in ports]
        used = [one for one in kind if one.name in ports]
        shown = used + (unused if every else unused[:MOST_UNUSED])
        rows += [(word, _titled(one), _use(one, ports.get(one.name))) for one in shown]
        if more := len(kind) - len(shown):
            rows.append((word, f"{more:,} more", "--agent lists them all"))
    width = max((len(title) for _, title, _ in rows), default=0)
    for word, title, use in rows:
        yield plain(f"  {word} {title:<{width}}  {use}".rstrip())


def _titled(one: Variable) -> str:
    notes = ", ".join(filter(None, [f"{one.size:,} elements" * (one.size != 1), one.unit]))
    return one.name + f" ({notes})" * bool(notes)


def _use(one: Variable, port: Port | None) -> str:
    if port:
        return f"as {port.name}" + f".{port.column}" * bool(port.column)
    left = f"left at {one.default[:40]}" if one.default else "not used"
    spelt = team_name(one.name)
    return left + f"; name it {spelt}" * (spelt != one.name)
