"""How the command ends when it is interrupted, or has compared nothing."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from clcompat._tools.compare import report, scratch
from clcompat._tools.compare.findings import Comparison

from ..effort import FULL
from .command import PROGRAMS, command, compare

# For each stage: the devices, and the driver on which the launch never ends.
STAGES = {
    "recording": ("pocl7 oclgrind", "pocl"),
    "replay": ("oclgrind pocl7", "pocl"),
    "causes": ("pocl7 rusticl", "oclgrind"),
}
SIGNALS = "SIGHUP", "SIGINT", "SIGTERM"


def processes_with(variable):
    """The processor time in seconds of each process that has this in its environment."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if variable.encode() in (folder / "environ").read_bytes().split(b"\0"):
                ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11]
                found[int(folder.name)] = int(ticks) / os.sysconf("SC_CLK_TCK")
    return found


def is_hanging(stage, temporary):
    """Whether the stage's endless launch is on its way."""
    if stage == "recording":
        return any(temporary.glob("*/launches/[!.]*"))
    if stage == "causes":
        return any(path.is_fifo() for path in temporary.glob("*/*"))
    # The memory is stored as it was before and after, and a worker has started.
    return len(list(temporary.glob("*/contents/[!.]*"))) == 2 and any(temporary.glob("*/output"))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    ("stage", "name"),
    [(stage, name) for stage in STAGES for name in SIGNALS]
    if FULL
    else [("replay", "SIGINT"), ("causes", "SIGTERM")],
)
def test_a_signal_ends_a_hang_and_leaves_nothing_behind(stage, name, tmp_path):
    number, marker = getattr(signal, name), f"TMPDIR={tmp_path}"
    devices, endless = STAGES[stage]
    words = "--timeout", "600", PROGRAMS / "endless.py", endless
    with command(devices, *words, env={"TMPDIR": str(tmp_path)}) as (driver, given, env):
        process = subprocess.Popen(
            [driver.python, *given],
            env=driver.env | env,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        )
        try:
            while not is_hanging(stage, tmp_path):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            while stage != "causes" and max(processes_with(marker).values()) < 2:
                time.sleep(0.05)  # a build takes less, so the launch is under way
            # A terminal sends Ctrl-C to the whole group. `kill` reaches only the command.
            (os.killpg if name == "SIGINT" else os.kill)(process.pid, number)
            assert process.wait(60) == 128 + number
            assert not processes_with(marker)
            assert not list(tmp_path.glob("clcompat-*"))
        finally:
            for pid in processes_with(marker):
                os.kill(pid, signal.SIGKILL)
            process.communicate()


@pytest.mark.parametrize("name", [name for name in SIGNALS[::2] if hasattr(signal, name)])
def test_a_second_signal_does_not_cut_the_undoing_short(name, request):
    number, undone = getattr(signal, name), []
    earlier = signal.signal(number, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(number, earlier))
    with pytest.raises(SystemExit) as raised, scratch.folder() as path:
        try:
            signal.raise_signal(number)
        finally:
            signal.raise_signal(number)
            undone.append(path)
    assert raised.value.code == 128 + number and not os.path.exists(undone[0])


def test_a_signal_that_was_ignored_stays_so():
    earlier = signal.signal(signal.SIGTERM, signal.SIG_IGN)  # as nohup does with SIGHUP
    try:
        with scratch.folder() as path:
            signal.raise_signal(signal.SIGTERM)
            assert os.path.isdir(path)
    finally:
        signal.signal(signal.SIGTERM, earlier)


def test_a_program_that_uses_no_opencl_does_not_pass(tmp_path):
    (tmp_path / "app.py").write_text("print('done')")
    ran = compare("pocl3 oclgrind", tmp_path / "app.py", statuses=[2])
    assert "nothing was compared, since the program built nothing through pyopencl" in ran.stdout


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"builds": 1}, "the program launched no kernel"),
        ({"left_out": Counter({("ignored", "", "k"): 2})}, "2 launches named by --ignore"),
        ({"left_out": Counter({("slow", "b", "k"): 1})}, "on b, 1 launch of a kernel that ran out"),
        ({"builds": 1, "compiled": 1}, None),
        ({"compared": Counter(k=1), "left_out": Counter({("later", "", "k"): 1})}, None),
    ],
)
def test_the_report_says_why_nothing_was_compared(fields, reason):
    targets = [SimpleNamespace(label=label, record=dict) for label in "ab"]
    said = report.record(Comparison(targets, 3, **fields))["nothing_compared"]
    assert reason in said if reason else said is None
