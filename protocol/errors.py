"""Errors that are the user's to mend, as opposed to bugs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

RESUME = "Mend the cause, then run again with --resume."


class LteamError(Exception):
    """Bad usage, a bad file or a refusal. The message says where, what, and what to try."""


class ClusterError(LteamError):
    """A process kept dying, through no mistake in what was asked."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, with a leading space; empty if none is."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""


def some_of(names: Sequence[str], most: int = 20) -> str:
    """A list that is short enough for a message."""
    return ", ".join(names[:most]) + ", ..." * (len(names) > most)


def agent_table(agent: str) -> str:
    """The line that begins an agent's table in a team file."""
    bare = re.fullmatch(r"[\w-]+", agent, re.ASCII)
    return f"[agents.{agent}]" if bare else f'[agents."{agent}"]'


@contextmanager
def writing_to(place: object) -> Iterator[None]:
    """Turns the system's refusal into an error that names the file or folder."""
    try:
        yield
    except OSError as error:
        raise LteamError(f"{place} cannot be written: {error.strerror}.") from None
