"""Why a call failed, in one line."""

from __future__ import annotations

import os
import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import TracebackType


class FailedCall(Exception):
    """Its message is the whole story, so it has no traceback."""


def explain(error: BaseException) -> str:
    """The error, and the last place in the model's own files that it passed."""
    text, place = str(error)[:400], ""
    if not isinstance(error, FailedCall):
        text = f"{type(error).__name__}: {text}" if text else type(error).__name__
    for trace in own_steps(error)[-1:]:
        place = f" ({os.path.basename(trace.tb_frame.f_code.co_filename)}, line {trace.tb_lineno})"
    return " ".join((text + place).encode(errors="replace").decode().split())


def own_steps(error: BaseException) -> list[TracebackType]:
    """The steps of a traceback that lie in the model or the files beside it."""
    steps, trace = [], error.__traceback__
    while trace:
        if getattr(trace.tb_frame.f_globals.get("__loader__"), "loads_models", False):
            steps.append(trace)
        trace = trace.tb_next
    return steps


def ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"


def suggest(name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    spelt = {one.casefold(): one for one in known}
    near = get_close_matches(name.casefold(), spelt, 1)
    return "".join(f" Did you mean {spelt[one]!r}?" for one in near)
