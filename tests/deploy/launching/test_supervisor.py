"""How the supervisor ends its children. Each test runs in a process of its own, which forks."""

import subprocess
import sys


def test_a_board_that_has_said_goodbye_but_does_not_end_is_ended():
    script = """if True:
        import time
        from lteam.deploy.launching import supervisor as s

        s._GRACE, one = 0.1, s.Supervisor(None)
        one.start(s.Child(s.BOARD, lambda: time.sleep(600)))
        one.start(s.Child(s.MEDIATOR, lambda: None))
        status = one.watch(lambda: None)
        one.stop()
        print(status, len(one.running))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0 0\n"


def test_a_child_that_is_terminated_while_it_loads_prints_no_traceback():
    script = """if True:
        import signal
        from lteam.deploy.launching import supervisor as s

        class Property:
            def __set_name__(self, owner, name):
                signal.raise_signal(signal.SIGTERM)

        one = s.Supervisor(None)
        one.start(s.Child("loading", lambda: type("Loaded", (), {"name": Property()})))
        one._await_exits()
        print(len(one.running))
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("0\n", "")
