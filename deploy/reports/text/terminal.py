"""Text and tables for a terminal. In a pipe nothing is wrapped, so that lines can be searched."""

import os
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TextIO

from lteam.deploy.reports.text.blocks import Block, Heading, Repeat, Table
from lteam.deploy.reports.text.escaping import plain

_GAP = 2  # between columns
_UNLIMITED = 1_000_000
_NARROWEST = 8  # that a column is squeezed to


def print_blocks(blocks: Iterable[Block], file: TextIO | None = None) -> None:
    file = file or sys.stdout
    if text := rendered(blocks, columns(file)):
        print(text, file=file, flush=True)


def columns(file: TextIO) -> int:
    return (os.get_terminal_size(file.fileno()).columns or 80) if file.isatty() else _UNLIMITED


def rendered(blocks: Iterable[Block], width: int = _UNLIMITED) -> str:
    lines: list[str] = []
    before: Block | None = None
    for block in blocks:
        apart = isinstance(block, Heading | Table) or isinstance(before, Table)
        if apart and lines and not isinstance(before, Heading):
            lines.append("")
        before = block
        match block:
            case Table():
                lines += _table(block, width)
            case Repeat(text):
                lines.append(f"  Repeat it: {plain(text)}")
            case Heading(text):
                lines += _wrapped(text, width)
            case _:
                lines += _wrapped(block, width, indent="  ")
    return "\n".join(lines)


def _table(table: Table, width: int) -> list[str]:
    from tabulate import tabulate

    rows = [table.header, *table.rows]
    widths = _column_widths(rows, width)
    cells = [["\n".join(lines) for lines in map(_wrapped, row, widths)] for row in rows]
    # The header goes in as a row, for tabulate would pad each title by two spaces.
    rule, *lines, _ = tabulate(
        cells,
        colalign=["right" if title in table.right else "left" for title in table.header],
        disable_numparse=True,
        preserve_whitespace=True,
    ).split("\n")
    lines.insert(1 + max(title.count("\n") for title in cells[0]), rule)
    return lines


def _column_widths(rows: Sequence[Sequence[str]], width: int) -> list[int]:
    """What each column needs, with the widest squeezed until all fit in `width`."""
    from wcwidth import wcswidth

    def needed(cells: Iterable[str]) -> int:  # lines are wrapped by characters, but shown wider
        lines = (line for cell in cells for line in _wrapped(cell, _UNLIMITED))
        return max(max(len(line), wcswidth(line)) for line in lines)

    widths = [min(width, needed(column)) for column in zip(*rows, strict=True)]
    room = max(width - _GAP * (len(widths) - 1), _NARROWEST * len(widths))
    for _ in range(sum(widths) - room):
        widths[widths.index(max(widths))] -= 1
    return widths


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    lines = []
    for line in plain(text).expandtabs().split("\n"):
        if len(line) <= width:
            lines.append(line)
            continue
        # A name stays on the line of its value.
        joined = line.replace(" = ", "\0=\0")
        pieces = textwrap.wrap(joined, width, subsequent_indent=indent, break_on_hyphens=False)
        lines += (piece.replace("\0", " ") for piece in pieces)
    return lines or [""]
