"""The cells of a text file, whatever separates them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from lteam.agents.models.adapters.encodings import encoding_of
from lteam.deploy.teamfile.paths import read_text
from lteam.deploy.teamfile.tables.cells import is_bare_number
from lteam.deploy.teamfile.tables.headers import TOP
from lteam.protocol.errors import LteamError


def read_delimited(path: Path, largest: int) -> tuple[Iterator[list[str]], str]:
    """A file's rows, and its separator."""
    text = read_text(path, largest, encoding_of)
    if told := re.match(r'"?sep=(.)"?.*', text, re.IGNORECASE):
        text = text[told.end() :]
    separator = told[1] if told else _separator(text)

    def rows() -> Iterator[list[str]]:
        number = 0
        try:
            for number, cells in enumerate(_split(text, separator, strict=True), 1):  # noqa: B007
                yield cells
        except csv.Error as error:
            raise LteamError(
                f"{path}: row {number + 1} is not CSV: {error}. Is a quote left open?"
            ) from None

    return rows(), separator


def _split(text: str, separator: str, strict: bool = False) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str) -> str:
    """The separator that splits most rows alike. Commas, being decimal marks too, come last."""

    def fit(separator: str) -> int:
        rows = list(islice(_split(text[: 1 << 16], separator), TOP))
        split = [row for row in rows if len(row) > 1]
        if not split or all(map(is_bare_number, split[0])):  # one column, with decimal commas
            return 0
        return max(Counter(map(len, split)).values())

    best = max("\t;|,", key=fit)
    return best if fit(best) else ";" if "," in text else ","
