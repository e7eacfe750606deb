"""What an explanation is made of, so that a terminal, a notebook and a page can all show it."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct


class Abridged(str):
    """Text that leaves something out, such as "and 10 more". On a page, it opens."""

    whole: str


def abridged(short: str, whole: str) -> str:
    if short == whole:
        return short
    text = Abridged(short)
    text.whole = whole
    return text


def whole(text: str) -> str:
    return text.whole if isinstance(text, Abridged) else text


def joined(*pieces: str, between: str = "") -> str:
    """One text, which still opens where its pieces do."""
    return abridged(between.join(map(str, pieces)), between.join(map(whole, pieces)))


class Heading(Struct, frozen=True, tag="heading"):
    text: str


class Repeat(Struct, frozen=True, tag="repeat"):
    """The command that repeats a call. It is to be copied, so it is never wrapped."""

    text: str


class Table(Struct, frozen=True, tag="table"):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Sequence[str] = ()  # the titles of the columns that are aligned to the right


Block = str | Heading | Repeat | Table  # a string is a paragraph


def as_html(blocks: Iterable[Block]) -> str:
    """For a notebook, which brings its own styles."""
    # MathJax would take two dollar signs in a user's text for a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(_elements(blocks))}</div>'


def _elements(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(text):
                yield _element("h4", text)
            case Repeat(text):
                yield _element("pre", text)
            case Table():
                head = _row("th", block.header, block)
                body = "".join(_row("td", row, block) for row in block.rows)
                yield f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
            case _:
                yield _element("p", block)


def _row(tag: str, cells: Sequence[str], table: Table) -> str:
    sides = ("right" if title in table.right else "left" for title in table.header)
    styles = (f' style="text-align:{side}"' for side in sides)
    return f"<tr>{''.join(_element(tag, *cell) for cell in zip(cells, styles, strict=True))}</tr>"


def _element(tag: str, text: str, attributes: str = "") -> str:
    from html import escape

    return f"<{tag}{attributes}>{escape(text)}</{tag}>"
