"""Two hosts on one machine: network namespaces that are joined by a cable."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

from real_processes import wait_until
from small_teams import FRAME, frame

HUB_ADDRESS = "tcp://192.0.2.1:7700"  # exists only inside the namespaces
NAMES = {
    "beam": 'inputs = ["load", "depth", "finish"]\noutputs = ["weight"]',
    "post": 'inputs = ["weight", "depth", "column"]',
}


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


def may_make_hosts():
    name = f"lteam-{os.getpid()}-probe"
    try:
        ip("netns", "add", name)
    except (OSError, subprocess.CalledProcessError):
        return False
    ip("netns", "delete", name)
    return True


@contextmanager
def two_hosts():
    hub, far = (f"lteam-{os.getpid()}-{name}" for name in ("hub", "far"))
    with ExitStack() as made:
        for host in (hub, far):
            ip("netns", "add", host)
            made.callback(ip, "netns", "delete", host)
        ip("-n", hub, "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", far)
        for number, host in enumerate((hub, far), 1):
            ip("-n", host, "address", "add", f"192.0.2.{number}/24", "dev", "cable")
            ip("-n", host, "link", "set", "cable", "up")
        yield hub, far


def split_frame(folder, remote=("post",), **first_lines):
    """The owner's team file, in which these agents are remote, and the file of those agents."""
    head, *tables = FRAME.split("[agents.")
    owner = head.replace('column = { catalog = "columns.csv" }\n', "") if "post" in remote else head
    for table in tables:
        name = table.partition("]")[0]
        seat = f"{name}]\nremote = true\n{NAMES[name]}\n"
        owner += f"[agents.{seat if name in remote else table}"
    ours = frame(folder / "owner", toml=owner)
    for name in remote:
        (folder / "owner" / f"{name}.py").unlink()
    return ours, frame(folder / "guest", **first_lines)


def solve_through_a_cut(shell, arguments, until_healed):
    """Both agents work from the far host, and the cable is out until `until_healed(run)`."""
    hold = "while os.path.exists('hold'): open('held', 'w'); time.sleep(0.01)"
    owner, guest = split_frame(shell.folder, ("beam", "post"), beam=hold)
    guest.with_name("hold").touch()
    with two_hosts() as (hub, far):
        inside = (shutil.which("ip"), "netns", "exec")
        for name in ("beam", "post"):
            shell.lteam("invite", name, "--dir", "work", "--address", HUB_ADDRESS).ends()
            shell.lteam("agent", guest, name, "--connect", f"{name}.invite", through=(*inside, far))
        here = ("--dir", "work", "--listen", HUB_ADDRESS, "--json")
        run = shell.lteam("run", owner, *arguments, *here, through=(*inside, hub))
        wait_until(guest.with_name("held").exists)
        ip("-n", hub, "link", "set", "cable", "down")
        guest.with_name("hold").unlink()
        until_healed(run)
        assert not run.lines
        ip("-n", hub, "link", "set", "cable", "up")
        return run.ends().lines, guest
