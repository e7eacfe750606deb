"""The folders of calls. That of a failed call is kept, for the user to look into."""

from __future__ import annotations

import os
import time
from contextlib import suppress

KEPT = 5  # for each agent
CALL = "call-"  # how the name of a call's folder starts, in the worker's scratch folder


def kept_in(output: str) -> str:
    """Where an agent's failed calls are kept: beside its output file."""
    return os.path.splitext(output)[0] + ".failed"


def keep_calls(scratch: str, kept: str) -> None:
    """Move what a failed call has left to `kept`, in place of the oldest there."""
    with suppress(OSError):  # a full disk must not hide why the call failed
        for name in os.listdir(scratch):
            if name.startswith(CALL) and os.listdir(folder := os.path.join(scratch, name)):
                from shutil import move, rmtree

                os.makedirs(kept, exist_ok=True)
                now = time.time()
                stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now)) + f"{now % 1:.6f}"[1:]
                move(folder, os.path.join(kept, stamp))
                for old in sorted(os.listdir(kept))[:-KEPT]:
                    rmtree(os.path.join(kept, old), ignore_errors=True)
