"""What was read of a catalogue, for `lteam check`."""

from collections.abc import Iterator

from lteam.agents.models.worker.rows import GAP, is_gap
from lteam.deploy.reports.text.escaping import plain
from lteam.deploy.reports.text.formatting import counted
from lteam.deploy.teamfile.problem.catalogs import Catalog
from lteam.deploy.teamfile.tables.sheets import row_list

WIDEST_TITLE = 40


def describe_catalog(name: str, catalog: Catalog) -> Iterator[str]:
    """Its rows and key, each column's type, unit and gaps, and what was passed over."""
    yield from map(plain, _lines(name, catalog))


def _lines(name: str, catalog: Catalog) -> Iterator[str]:
    rows = counted(len(catalog), "row")
    yield f"{name}: {rows} in {catalog.path.name}, named by {' and '.join(map(repr, catalog.key))}"
    if catalog.namesakes:
        yield f"  {catalog.namesakes:,} are told apart by row number. Would another `key` serve?"
    width = min(max(map(len, catalog.types)), WIDEST_TITLE)
    for title, (kind, unit) in catalog.types.items():
        yield f"  {title:<{width}}  {kind}{f' ({unit})' * bool(unit)}{_gaps(catalog, title)}"
    by_reason: dict[str, list[int]] = {}
    for row, reason in sorted(catalog.passed_over.items()):
        by_reason.setdefault(reason, []).append(row)
    for reason, numbers in by_reason.items():
        yield f"  passed over {row_list(numbers)} ({reason})"
    for column in catalog.untitled:
        yield f"  passed over column {column} (no title)"
    for title in catalog.empty:
        yield f"  passed over column {title!r} (empty)"


def _gaps(catalog: Catalog, title: str) -> str:
    gaps = [
        (row, str(cells[title]).removeprefix(GAP))
        for row, cells in catalog.items()
        if is_gap(cells[title])
    ]
    if not gaps:
        return ""
    row, why = gaps[0]
    if len(gaps) == len(catalog):
        return f": it {why}"
    return f"; {counted(len(gaps), 'gap')}, as in {row[:WIDEST_TITLE]!r}, where it {why}"
