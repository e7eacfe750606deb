"""Dask's nanny holds its worker to one thread. A model that the worker starts may want more."""

import os

from lteam.deploy.launching.loading import THREAD_LIMITS


def forced_limits() -> tuple[str, ...]:
    """The limits on threads in this worker's environment that its nanny added by itself.

    One that the user exported before starting the nanny stays.
    """
    import psutil  # it comes with Dask

    exported = psutil.Process(os.getppid()).environ()
    return tuple(n for n in THREAD_LIMITS if os.environ.get(n) == "1" and n not in exported)
