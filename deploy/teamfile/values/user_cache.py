"""Slow answers, kept in the user's cache folder from one run to the next."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar, get_type_hints

from msgspec import msgpack

from lteam.protocol.files import replacing

T = TypeVar("T")

MOST_ANSWERS = 1000  # the oldest go first


class UserCache(Generic[T]):
    """Stands for a pure function of strings. Answers given under another `version` are dropped.

    A file that is missing, damaged or cannot be written only costs time.
    """

    def __init__(self, name: str, function: Callable[..., T], version: Callable[[], str]) -> None:
        self._name, self._function, self._find_version = name, function, version

    def __call__(self, *question: str) -> T:
        answers = self._answers
        if question not in answers:
            answers[question] = self._function(*question)
            self._save()
        return answers[question]

    @cached_property
    def _path(self) -> Path:
        from platformdirs import user_cache_path

        return user_cache_path("lteam") / f"{self._name}.msgpack"

    @cached_property
    def _version(self) -> str:
        return self._find_version()

    @cached_property
    def _answers(self) -> dict[tuple[str, ...], T]:
        answer = get_type_hints(self._function)["return"]
        layout = tuple[str, dict[tuple[str, ...], answer]]  # type: ignore[valid-type]
        with suppress(OSError, ValueError):
            version, answers = msgpack.decode(self._path.read_bytes(), type=layout)
            if version == self._version:
                return answers
        return {}

    def _save(self) -> None:
        latest = dict(list(self._answers.items())[-MOST_ANSWERS:])
        with suppress(OSError, ValueError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path, 0o600) as file:  # the questions come from users' files
                file.write(msgpack.encode((self._version, latest)))
