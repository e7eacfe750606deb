import os
import subprocess
import sys

import pytest

from lteam.deploy.teamfile.values import user_cache
from lteam.deploy.teamfile.values.user_cache import UserCache


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """Runs a new cache, as a new process would, and gives the questions that it passed on."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)

    def run(questions, version="1"):
        passed = []

        def length(text) -> int:
            passed.append(text)
            return len(text)

        cache = UserCache("lengths", length, lambda: version)
        assert [cache(one) for one in questions] == [len(one) for one in questions]
        return passed

    return run


def test_the_latest_answers_are_kept_until_the_version_changes(asked, monkeypatch):
    monkeypatch.setattr(user_cache, "MOST_ANSWERS", 2)
    assert asked(["a", "bb", "a", "ccc"]) == ["a", "bb", "ccc"]
    assert asked(["ccc", "bb", "a"]) == ["a"]
    assert asked(["a"], version="2") == ["a"]


@pytest.mark.parametrize("damage", [b"", b"\x92\xa11", b"\x92\xa11\x81\x91\xa1a\xa1x"])
def test_a_damaged_cache_is_written_anew(asked, tmp_path, damage):
    asked(["a"])
    (tmp_path / "lteam" / "lengths.msgpack").write_bytes(damage)
    assert (asked(["a"]), asked(["a"])) == (["a"], [])


def test_a_cache_that_cannot_be_written_still_answers(asked, tmp_path):
    (tmp_path / "lteam").touch()
    assert (asked(["a"]), asked(["a"])) == (["a"], ["a"])


def test_a_second_run_converts_and_refuses_alike_without_pint(tmp_path):
    code = (
        "import sys; from lteam.deploy.teamfile.values.units import *\n"
        "print(conversion('degF', 'K'), conversion_if_any('m', 's'), is_unit('steel'))\n"
        "print('pint' in sys.modules)"
    )
    home = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", code], env=home, text=True).splitlines()
        for _ in range(2)
    )
    assert first[0] == second[0] == "(0.555555555555556, 255.3722222222) None False"
    assert (first[1], second[1]) == ("True", "False")
