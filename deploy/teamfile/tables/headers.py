"""Where a table's header is, and the titles and units that its rows give."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate, dropwhile
from operator import not_

from lteam.agents.models.worker.rows import spellings
from lteam.deploy.teamfile.tables.cells import (
    Cell,
    Line,
    as_text,
    filled,
    is_bare_number,
    is_empty,
    is_ruling,
    quantity,
)

TOP = 50  # rows in which the header is looked for, and by which a column is judged
_UNITS_LABEL = re.compile(r"[\[(]?(?:units?|uom|einheit(?:en)?|unités?)[\])]?:?", re.IGNORECASE)
_BRACKETED = re.compile(r"[\[(]([^\[(]*)[\])]$")


def as_title(cell: Cell) -> str:
    return " ".join(as_text(cell).translate({0xFF08: "(", 0xFF09: ")"}).split())


def loosely(title: str) -> str:
    """What is left of a title however it is typed: "Max Speed (rpm)" is max_speed."""
    return spellings(title)[-1].casefold()


def unit_in(title: str) -> str:
    found = _BRACKETED.search(title)
    return found[1].strip(" -") if found else ""


def is_units_label(text: str) -> bool:
    return bool(_UNITS_LABEL.fullmatch(text))


def matches(cells: list[Cell], known: Collection[str]) -> int:
    """A row's score as the header, by the `known` names in it."""
    # A row such as "capacity, 500" above the table is a note, not its header.
    count = sum(loosely(as_title(cell)) in known for cell in cells) if known else 0
    return count and 2 * count - any(map(is_bare_number, cells))


def header_index(lines: list[Line], known: Collection[str]) -> int:
    """The index of the header's first row."""
    top = lines[:TOP]
    scores = [matches(cells, known) for _, cells in top]
    index = start = scores.index(max(scores)) if any(scores) else _by_shape(top)
    # Where it has several tiers, a higher one holds the titles that this one lacks.
    while index and top[index - 1][0] == top[index][0] - 1:
        index -= 1
        cells = top[index][1]
        if filled(cells) < 2 or _has_numbers(cells):
            break
        if any(up != "" and low == "" for up, low in zip(cells, top[start][1], strict=True)):
            start = index
    return start


def _by_shape(top: list[Line]) -> int:
    """Titles and export details above a table are narrower than its rows, or are set apart."""
    rows = [cells for _, cells in top]
    widths = Counter(map(filled, rows))
    usual = max(widths, key=lambda width: (width > 1, width * widths[width], width))
    wide = [n for n, cells in enumerate(rows) if filled(cells) >= usual]
    for count, index in enumerate(wide[1:-1], 1):
        above, titles = [rows[n] for n in wide[:count]], [one for one in rows[index] if one != ""]
        if sum(map(_has_numbers, above)) > 1:
            break
        if (
            top[index][0] > top[index - 1][0] + 1
            and not any(is_empty(one) or quantity(one) for one in titles)
            and not any(title in cells for cells in above for title in titles)
            and rows[index][0] != ""
            and all(_has_numbers(rows[n]) for n in wide[count + 1 : count + 3])
        ):
            return index
    if _has_numbers(rows[wide[0]]):  # data already: the header lacks a title
        least = 1 if usual <= 2 else 2
        worded = [
            n for n in range(wide[0]) if filled(rows[n]) >= least and not _has_numbers(rows[n])
        ]
        return max(worded, key=lambda n: filled(rows[n]), default=wide[0])
    return wide[0]


def _has_numbers(cells: list[Cell]) -> bool:
    return any(map(is_bare_number, cells)) or _mostly_quantities(cells)


def _mostly_quantities(cells: list[Cell]) -> bool:
    return 2 * sum(quantity(cell) is not None for cell in cells) > filled(cells)


def numeric_columns(body: list[Line], among: Sequence[int]) -> list[int]:
    """The columns that hold mostly numbers, from their first number on."""
    rows = [cells for _, cells in body[:TOP] if filled(cells) > 1 or len(cells) == 1]

    def holds_numbers(column: int) -> bool:
        kinds = (
            quantity(cells[column]) is not None for cells in rows if not is_empty(cells[column])
        )
        rest = list(dropwhile(not_, kinds))
        return bool(rest) and 2 * sum(rest) >= len(rest)

    return [column for column in among if holds_numbers(column)]


def words_over_numbers(cells: list[Cell], numeric: list[int]) -> list[str]:
    """What a row has in the columns of numbers, unless it holds data."""
    given = [cells[column] for column in numeric if not is_empty(cells[column])]
    return [] if _has_numbers(given) else list(map(as_text, given))


def could_be_titles(words: list[str]) -> bool:
    """One word may be an odd cell, and A36 may be a code among 1018 and 4140."""
    return len(words) > 1 and not all(re.search(r"\d", word) for word in words)


def continues_header(titles: list[str], cells: list[Cell], numeric: list[int], named: bool) -> bool:
    """Whether a row holds units, sub-titles or the like. With `named`, it may begin like data."""
    first = as_text(cells[0])
    under_blanks = [cell for cell, title in zip(cells, titles, strict=True) if not title]
    labelled = is_units_label(first) and not all(is_bare_number(cells[n]) for n in numeric or [0])
    if labelled or (named and titles[0] and not first and filled(under_blanks)):
        return True
    words = words_over_numbers(cells, numeric)
    unnamed = is_empty(first) or first == titles[0] or bool(_BRACKETED.match(first))
    unnamed = unnamed or (0 in numeric and " " not in first)
    if words:
        return unnamed or (named and could_be_titles(words))
    return len(cells) > 1 and is_ruling(cells)


def join_tiers(upper: list[str], lower: list[str]) -> tuple[list[str], list[str]]:
    """The titles, where one above spans several below, and what is left of the lower row."""
    under_blank = [bool(low and not up) for up, low in zip(upper, lower, strict=True)]
    spanned = [
        bool(low) and any(under_blank[column : column + 2]) for column, low in enumerate(lower)
    ]
    groups = _spanning(upper)
    titles, rest = [], []
    for group, up, low, is_spanned in zip(groups, upper, lower, spanned, strict=True):
        if is_spanned and (_BRACKETED.match(low) or quantity(low)):  # "Mass" over "(kg)"
            titles.append(f"{group} {low}".strip())
        else:
            titles.append(low if is_spanned else up)
        rest.append("" if is_spanned else low)
    return qualified(titles, groups), rest


def qualified(titles: list[str], above: list[str]) -> list[str]:
    """Titles that repeat under different headings, each with the one that spans it."""
    pairs = list(zip(titles, _spanning(above), strict=True))
    counts = Counter(title for title, _ in set(pairs))
    return [
        f"{group} {title}".strip() if title and counts[title] > 1 and group != title else title
        for title, group in pairs
    ]


def _spanning(headings: list[str]) -> list[str]:
    """A heading holds for the blank cells at its right."""
    return list(accumulate(headings, lambda last, heading: str(heading or last), initial=""))[1:]


def units_among(titles: list[str], rows: list[list[str]]) -> list[str]:
    """Each column's unit, from the row that is called so, or else that with the shortest cells."""
    rows = [
        [
            "" if one == title or is_empty(one) else one
            for one, title in zip(row, titles, strict=True)
        ]
        for row in rows
    ]
    units = min(
        filter(any, rows),
        key=lambda row: (not is_units_label(row[0]), max(map(len, row))),
        default=[""] * len(titles),
    )
    return ["" if is_units_label(u) else unit_in(u) if _BRACKETED.match(u) else u for u in units]
