import os
from functools import cache


@cache
def T(name: str, default: float) -> float:
    return float(os.environ.get("Q_" + name, default))
