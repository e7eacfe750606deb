"""Policies: whom not to give what."""

from typing import Literal

from msgspec import Struct


class Policy(Struct, frozen=True, omit_defaults=True):
    kind: Literal["law", "guidance"]
