"""What a name in an expression stands for: a number, text, or a catalogue's row."""

from collections.abc import Mapping

from lteam.agents.models.worker.rows import find_title, is_gap, no_column
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.expressions import Formula, reading
from lteam.protocol.problem.parameters import Values

Rows = Mapping[str, Values]


def symbol(name: str, rows: Rows | None = None, text: bool = False) -> Formula:
    """A number, text, or the choice of one of these rows, as expressions take it."""
    if rows is None:
        return Formula(reading(name), "text" if text else "number", name=name)

    def column(written: str) -> Formula:
        title, text = find_column(rows, written)
        return Formula(reading(name, title), "text" if text else "number", name=f"{name}.{written}")

    return Formula(reading(name), "row", name=name, choices=rows, column=column)


def find_column(rows: Rows, written: str) -> tuple[str, bool]:
    """The title that is meant, and whether the column holds text."""
    titles = tuple(next(filter(None, rows.values()), ()))
    title = column_title(written, titles)
    cells = (row[title] for row in rows.values() if row and not is_gap(row[title]))
    if (first := next(cells, None)) is None:
        raise LteamError(f"no row has a value in the column {title!r}.")
    return title, isinstance(first, str)


def column_title(written: str, titles: tuple[str, ...]) -> str:
    """The one of a catalogue's titles that a user means."""
    try:
        title = find_title(written, titles)
    except KeyError as error:
        raise LteamError(error.args[0]) from None
    if title is None:
        raise LteamError(no_column(written, titles))
    return title
