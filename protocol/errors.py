"""Errors that are the user's to mend, as opposed to bugs."""

from collections.abc import Iterable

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
