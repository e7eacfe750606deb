"""Goal classes and the roles that achieve them."""

from msgspec import Struct


class GoalClass(Struct, frozen=True, omit_defaults=True):
    all: tuple[str, ...] = ()
    any: tuple[str, ...] = ()


class Role(Struct, frozen=True, omit_defaults=True):
    achieves: dict[str, float] = {}
    requires: tuple[str, ...] = ()
