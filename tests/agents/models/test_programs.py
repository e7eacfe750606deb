"""Real programs: their files, their exit codes, their encodings, and their ends."""

import shutil
from pathlib import Path

import pytest
from memory_team import MemoryTeam
from model_calls import called
from team_files import make_team, refusal

from lteam.agents.models.adapters.templates import WIDTH, Deck, fill, shortened
from lteam.agents.models.pool import ModelPool
from lteam.agents.models.worker.call_folders import KEPT, kept_in
from lteam.agents.models.worker.rows import Row


def agent(folder, table, files=None, x="{ range = [0, 10] }"):
    return make_team(folder, f"[parameters]\nx = {x}\n[agents.a]\n{table}", files).agents["a"]


def kept(folder):
    return sorted(Path(kept_in(str(folder / "output.log"))).glob("*"))


@pytest.mark.skipif(not shutil.which("ngspice"), reason="needs ngspice")
def test_ngspice_reads_its_library_and_gives_results_though_it_exits_with_1(tmp_path):
    deck = """
        A divider, and its response at three frequencies
        .include parts/load.lib
        V1 in 0 DC 0 AC 1
        R1 in out {{x}}
        X1 out load
        .control
        ac lin 3 100 300
        print vm(out)
        .endc
        .end
    """
    table = r"""
        command = "ngspice -b filter.cir"
        template = "filter.cir"
        files = ["parts"]
        exit_codes = [0, 1]
        cost = 0
        patterns.gain = { regex = '^\d+\s+\S+\s+(\S+)\s*$', all = true }
        limits.gain = { min = 0.5 }
    """
    files = {"filter.cir": deck, "parts/load.lib": ".subckt load a\nC1 a 0 1u\n.ends\n"}
    (call,) = called(agent(tmp_path, table, files), tmp_path, {"x": 1000.0})
    exact = [1 / abs(1 + 2j * 3.14159265 * hertz * 1e-3) for hertz in (100, 200, 300)]
    assert call.readings == pytest.approx(exact, rel=1e-5)


def test_files_are_copies_that_count_toward_the_key_and_hold_no_old_result(tmp_path):
    script = """
        #!/bin/sh
        test -d case/empty && cmp case/mesh.bin "$1" && echo spoilt > case/mesh.bin || exit 9
        grep -q 2 case/deck && cp case/deck case/result
        exit 0
    """
    table = f"""
        command = ["./sim", "{tmp_path}/case/mesh.bin"]
        template = "case/deck"
        files = ["case"]
        patterns.cost = {{ file = "case/result", regex = '(.+)' }}
    """
    (tmp_path / "case" / "empty").mkdir(parents=True)
    (tmp_path / "case" / "mesh.bin").write_bytes(b"\xff\0\x81")
    spec = agent(tmp_path, table, {"sim": script, "case/deck": "{{x}}", "case/result": "99"})
    first, second, silent = called(spec, tmp_path, {"x": 2.0}, {"x": 2.5}, {"x": 1.0})
    assert (first.cost, second.cost) == (2, 2.5)
    assert "did not write 'case/result'" in silent.error
    (tmp_path / "case" / "mesh.bin").rename(tmp_path / "case" / "mesh2.bin")
    assert agent(tmp_path, table).declaration.key != spec.declaration.key
    assert "holds the team itself" in refusal(agent, tmp_path, table.replace('["case"]', '["."]'))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"], ids=str
)
def test_a_template_keeps_its_bytes_and_a_result_is_read_in_its_encoding(tmp_path, encoding):
    text = "! Temperatur in °C, Länge in µm\r\nT (°C) = {}\r\n"
    (tmp_path / "deck").write_bytes(text.format("{{x}}").encode(encoding))
    (tmp_path / "expected").write_bytes(text.format(2.5).encode(encoding))
    table = r"""
        command = ["sh", "-c", "cmp deck $0 && cp deck out", "expected"]
        template = "deck"
        patterns.cost = { file = "out", regex = '\(°C\) = (\S+)$' }
    """
    assert called(agent(tmp_path, table), tmp_path, {"x": 2.5})[0].cost == 2.5


@pytest.mark.parametrize(
    ("data", "encoding"),
    [(b"\0\x81\xff%s\x8d\r", "utf-8"), (b"\x81%s", "cp1252"), (b"\xfe\xff\0a%s", "UTF-16")],
)
def test_odd_bytes_pass_through_a_template(tmp_path, data, encoding):
    codec = "utf-16-be" if encoding == "UTF-16" else "ascii"
    (tmp_path / "deck").write_bytes(data % "{{x}}".encode(codec))
    assert Deck(str(tmp_path / "deck"), encoding).filled({"x": 7}) == data % "7".encode(codec)


@pytest.mark.parametrize("number", [1 / 3, -1e-5 / 0.37, -1e-100 / 3, 1e22 / 3, -0.1 / 3, 0.1])
def test_a_plain_number_fits_a_field_with_at_least_13_digits(number):
    assert len(shortened(number)) <= WIDTH
    assert float(shortened(number)) == pytest.approx(number, rel=1e-12, abs=0)
    assert float(shortened(number)) == number or len(repr(number)) > WIDTH


@pytest.mark.parametrize("placeholder", ["{{x}}", "{{x:.3e}}"])
def test_a_design_has_the_value_that_the_program_got(tmp_path, placeholder):
    toml = f"""
        [parameters]
        x = {{ range = [1e-6, 9e-5] }}
        [agents.a]
        command = ["echo", "{placeholder}"]
        patterns.cost = '(.+)'
        limits.cost = {{ min = 2.7027027e-5 }}
    """
    design = MemoryTeam(make_team(tmp_path, toml)).solve(max_calls=25).ending.design
    assert design.values["x"] == design.cost == pytest.approx(2.7027e-5, rel=1e-3)


def test_placeholders_take_lists_elements_columns_and_no_row():
    rows = [Row({"d (mm)": d}, "pipe", name) for name, d in (("a", 1.5), ("b", 2.5))]
    inputs = {"x": [1, 2.0], "pipe": rows, "sub": None, "grid": [[1, 2], [3, 4]]}
    template = "{{x:.1f}}|{{x[1]}}|{{pipe}}|{{pipe.d}}|{{pipe[1].d}}|{{sub}} {{sub.d}}|{{grid}}"
    assert fill(template, inputs) == "1.0 2.0|2.0|a b|1.5 2.5|2.5|none 0|1 2\n3 4"


def test_a_script_that_cannot_start_says_why(tmp_path):
    scripts = {
        b"#!/bin/sh\r\nexit\r\n": "Windows line ends",
        b"#!/usr/bin/env sh\r\nexit\r\n": "Windows line ends",
        b"#!/no/such/python -u\n": "the interpreter '/no/such/python'",
        b"\xef\xbb\xbf#!/bin/sh\n": "byte order mark",
        b"echo\n": "has no first line such as #!/bin/sh",
    }
    for script, why in scripts.items():
        (tmp_path / "sim").write_bytes(script)
        (tmp_path / "sim").chmod(0o755)
        spec = agent(tmp_path, 'command = ["./sim", "{{x}}"]')
        assert why in called(spec, tmp_path, {"x": 1.0})[0].error


def test_the_folders_of_the_latest_failed_calls_are_kept(tmp_path):
    table = """
        command = ["sh", "-c", "echo $0 | tee seen", "{{x}}"]
        patterns.cost = '(.+)'
    """
    words = [f"no{n}" for n in range(KEPT + 2)]
    spec = agent(tmp_path, table, x=f"{{ choices = {['1', *words]} }}")
    calls = called(spec, tmp_path, *({"x": word} for word in ["1", *words, "1"]))
    assert [call.ok for call in calls] == [True] + [False] * len(words) + [True]
    assert [(one / "seen").read_text().strip() for one in kept(tmp_path)] == words[-KEPT:]


JOB = """
    #!/bin/sh
    trap 'echo cancelling; sleep 0.3; echo cancelled >> "$1"; exit 1' TERM
    echo submitted | tee job >> "$1"
    sleep 600 & wait
"""
SUBMITS = """
    import subprocess
    def f(x):
        try:
            subprocess.run(["./sim", "events"], capture_output=True)
        finally:
            open("events", "a").write("returned")
"""


def test_a_call_that_times_out_may_cancel_its_job_before_the_next_begins(tmp_path):
    table = f'command = ["./sim", "{tmp_path}/events"]\ninputs = ["x"]\ntimeout = 0.5'
    calls = called(agent(tmp_path, table, {"sim": JOB}), tmp_path, {"x": 1.0}, {"x": 2.0})
    assert [call.error for call in calls] == ["timed out after 0.5 s"] * 2
    assert (tmp_path / "events").read_text().split() == ["submitted", "cancelled"] * 2
    assert [(one / "job").exists() for one in kept(tmp_path)] == [True, True]


def test_a_function_that_is_ended_unwinds_after_its_programs(tmp_path):
    spec = agent(tmp_path, 'model = "m.py:f"', {"sim": JOB, "m.py": SUBMITS})
    events = tmp_path / "events"
    with ModelPool(spec, tmp_path / "output.log") as pool:
        batch = pool.run([(1.0,)])
        while not events.exists() or not events.read_text():
            assert next(batch) is None
    assert events.read_text().split() == ["submitted", "cancelled", "returned"]
