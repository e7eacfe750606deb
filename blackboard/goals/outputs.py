"""What the achieved goals of one problem have returned, for later goals and for the result."""

from collections.abc import Iterable, Mapping
from typing import Any

from lteam.protocol.goals.outputs import INSTEAD, flaw
from lteam.protocol.wire.codec import encode

MOST_BYTES_IN_ALL = 16 << 20  # of one problem's, since its result must fit in a message

Subtree = tuple[int, str]  # the instances of a class under one instance


class Outputs:
    def __init__(self) -> None:
        self._returned: dict[int, Mapping[str, Any]] = {}  # by instance
        self._within: dict[Subtree, list[int]] = {}
        self._bytes = 0

    def add(self, instance: int, subtrees: Iterable[Subtree], outputs: Mapping[str, Any]) -> None:
        if outputs:
            self._returned[instance] = outputs
            self._bytes += len(encode(outputs))
            for subtree in subtrees:
                self._within.setdefault(subtree, []).append(instance)

    def read(self, name: str, subtrees: Iterable[Subtree]) -> list[Any]:
        """Its value in each instance, in the order that they were made."""
        instances = sorted(
            number for subtree in subtrees for number in self._within.get(subtree, ())
        )
        return [self._returned[number][name] for number in instances]

    def by_name(self) -> dict[str, Any]:
        found: dict[str, list[Any]] = {}
        for number in sorted(self._returned):
            for name, value in self._returned[number].items():
                found.setdefault(name, []).append(value)
        return {name: one_or_all(values) for name, values in found.items()}

    def refusal(self, wanted: Iterable[str], outputs: Mapping[str, Any]) -> str:
        """What is wrong with the outputs that an agent returned, if anything."""
        if odd := sorted(outputs.keys() ^ set(wanted)):
            return f"its outputs and those of its goal differ in {odd[0]!r}."
        if why := flaw(outputs):
            return why
        if outputs and self._bytes + len(encode(outputs)) > MOST_BYTES_IN_ALL:
            limit = f"{MOST_BYTES_IN_ALL >> 20} MB"
            return f"the outputs of this problem would pass the limit of {limit}. {INSTEAD}"
        return ""


def one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values
