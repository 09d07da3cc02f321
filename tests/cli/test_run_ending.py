"""How `run` ends a program: on a signal, and with its descendants when its time is up."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from clcompat._tools.run import descendants, programs

FAMILY = """
import os, signal, time

def stay(name):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with open(name + ".new", "w") as file:
        file.write(str(os.getpid()))
    os.rename(name + ".new", name + ".pid")
    time.sleep(60)
    os._exit(0)

if not os.fork():
    if not os.fork():
        os.setsid()
        stay("grandchild")
    stay("child")
if ORPHAN and not os.fork():
    if not os.fork():
        os.setsid()
        stay("orphan")
    os._exit(0)
time.sleep(60)
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_a_timeout_ends_every_descendant_and_no_other_process(folder, monkeypatch, system):
    if system == "darwin" and not shutil.which("ps"):
        pytest.skip("needs ps")
    monkeypatch.setattr(descendants, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(descendants, "_GRACE_SECONDS", 0.2)
    count = 3 if system == "linux" else 2

    def clock():
        """Time stands still until the whole family is there."""
        return time.monotonic() if len(list(folder.glob("*.pid"))) == count else 0

    monkeypatch.setattr(descendants, "time", SimpleNamespace(monotonic=clock, sleep=time.sleep))
    script = f"ORPHAN = {system == 'linux'}\n{FAMILY}"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        ran = programs.execute([sys.executable, "-c", script], os.environ, 0.1)
        assert bystander.poll() is None
    pids = [int(file.read_text()) for file in folder.glob("*.pid")]
    assert "stopped after" in ran.fault
    assert len(pids) == count and not any(map(is_running, pids))


def test_a_timeout_on_windows_ends_the_tree(monkeypatch):
    process, run = Mock(pid=4711), Mock()
    monkeypatch.setattr(descendants, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(subprocess, "run", run)
    assert descendants.wait_or_end(process, 0, set()) is None
    assert run.call_args.args == (["taskkill", "/F", "/T", "/PID", "4711"],)


def test_under_a_timeout_the_program_reads_the_terminal_and_gets_ctrl_c(folder):
    (folder / "app.py").write_text("import time\nprint(input().upper())\ntime.sleep(60)")
    ours, theirs = pty.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-m", "clcompat", "run", "--timeout", "50", "app.py"]
    with subprocess.Popen([sys.executable, "-c", login, *command], stdin=theirs) as process:
        os.close(theirs)
        os.write(ours, b"hello\n")
        shown = b""
        while b"HELLO" not in shown:
            shown += os.read(ours, 1000)
        os.write(ours, b"\x03")
        assert process.wait(40) == 130
    os.close(ours)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_is_passed_on_and_counts_as_an_interruption(number):
    script = "import os, time; time.sleep(0.3); "
    script += f"os.kill(os.getppid(), {int(number)}); time.sleep(60)"
    earlier = signal.signal(number, lambda *_: None)
    try:
        ran = programs.execute([sys.executable, "-c", script], os.environ, None)
    finally:
        signal.signal(number, earlier)
    assert (ran.status, ran.interrupted) == (128 + number, True)
