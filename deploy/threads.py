"""Loading numpy without its threads."""

import os
from importlib import import_module

_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")


def load_numpy() -> None:
    """Our matrices are tiny and our processes many, and the order of a sum must not vary.

    The environment is put back, since users' models inherit it and may want every core.
    """
    before = dict(os.environ)
    os.environ.update(dict.fromkeys(_LIMITS, "1"))
    try:
        import_module("numpy")
    finally:
        os.environ.clear()
        os.environ.update(before)
