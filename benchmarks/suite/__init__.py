"""Public test problems, each a single function. `load` takes a name such as hanoi, g07 or cat_6."""

from importlib import import_module

MODULES = {
    "truss": "trusses",
    "hanoi": "hanoi",
    "knapsack": "knapsack",
    "cat_": "cat_suite",
    "g": "cec2006",
}


def load(name):
    module = import_module(f"{__name__}.{MODULES[name.rstrip('0123456789')]}")
    return module.problem(name)
