"""Loading code into a process of ours, quickly and without threads."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")


@contextmanager
def long_lived() -> Iterator[None]:
    """What is made in here is hidden from the garbage collector, then and later.

    Collecting would take a tenth of the time of imports, and as much again on the way out. After a
    fork it would also write to, and so copy, every shared page.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_numpy() -> None:
    """Our matrices are tiny and our processes many, and the order of a sum must not vary.

    The environment is put back, since users' models inherit it and may want every core.
    """
    before = dict(os.environ)
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    try:
        import_module("numpy")
    finally:
        os.environ.clear()
        os.environ.update(before)
