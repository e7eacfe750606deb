"""What a tree of processes uses, from Linux's /proc."""

import os
from contextlib import suppress
from pathlib import Path


def descendants(pid: int) -> list[int]:
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, listing.read_text().split()):
                found += [child, *descendants(child)]
    return found


def megabytes(pids: list[int]) -> float:
    """Proportional set size: a page that several processes share is counted once."""
    total = 0
    for pid in pids:
        with suppress(OSError):
            rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
            total += int(rollup.partition("\nPss:")[2].split()[0])
    return total * 1024 / 1e6


def cpu_seconds(pids: list[int]) -> float:
    total = 0
    for pid in pids:
        with suppress(OSError):  # a model's program may end meanwhile
            for stat in Path(f"/proc/{pid}/task").glob("*/schedstat"):
                total += int(stat.read_text().split()[0])
    return total / 1e9


def family() -> list[int]:
    return descendants(os.getpid())
