"""Text and tables for a terminal. In a pipe nothing is wrapped, so that lines can be searched."""

import os
import sys
import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TextIO
from unicodedata import combining, east_asian_width

from lteam.deploy.reports.blocks import Block, Heading, Repeat, Table
from lteam.deploy.reports.text import plain

_GAP = "  "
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


def _table(table: Table, width: int) -> Iterator[str]:
    rows = [table.header, *table.rows]
    widths = [
        max(_width(line) for cell in column for line in _wrapped(cell, _UNLIMITED))
        for column in zip(*rows, strict=True)
    ]
    room = max(width - len(_GAP) * (len(widths) - 1), _NARROWEST * len(widths))
    widths = [min(own, width) for own in widths]
    for _ in range(sum(widths) - room):
        widths[widths.index(max(widths))] -= 1
    rightward = [title in table.right for title in table.header]
    for row in [rows[0], ["-" * own for own in widths], *rows[1:]]:
        for cells in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
            yield _GAP.join(map(_padded, cells, widths, rightward)).rstrip()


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


def _padded(text: str, width: int, rightward: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if rightward else text + padding


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)
