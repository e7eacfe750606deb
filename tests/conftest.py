import os
import signal

import psutil
import pytest
from real_processes import Shell, wait_until

_MARK = "LTEAM_TEST"
# As in an agent's process. Searches in memory would otherwise spin on every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# `nohup` and `&` ignore these. Commands would inherit that, and tests must interrupt them.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def no_process_is_left(monkeypatch):
    """Whatever a test starts inherits a mark, however far it strays from its parent."""
    mark, before = os.urandom(8).hex(), set(psutil.pids())
    monkeypatch.setenv(_MARK, mark)

    def marked():
        new = map(_process_and_mark, set(psutil.pids()) - before)
        return [process for process, found in new if found == mark]

    yield
    try:
        wait_until(lambda: not marked(), 5)
    except TimeoutError:
        left = marked()
        commands = [process.cmdline() for process in left]
        for process in left:
            process.kill()
        pytest.fail(f"The test left processes behind: {commands}")


def _process_and_mark(pid):
    try:
        process = psutil.Process(pid)
        return process, process.environ().get(_MARK)
    except psutil.Error:
        return None, None


@pytest.fixture
def shell(tmp_path):
    with Shell(tmp_path) as shell:
        yield shell
