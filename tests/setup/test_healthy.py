"""What looks for a broken set-up does no harm to a sound one."""

import json
import os

import pytest

from clcompat._system.icd.entries import Entry
from clcompat._system.workers import Hang
from clcompat._tools.devices import loading

from .test_loading import CRASH, counting_loads

LISTING = "print([platform.name for platform in pyopencl.get_platforms()])"


def run(machine, script, **keywords):
    (machine.folder / "app.py").write_text(script)
    return machine.python("-m", "clcompat", "run", "app.py", **keywords)


@pytest.mark.parametrize(
    "obstacle",
    [
        "os.environ['PYTHONHOME'] = '/for/another/python'",
        "sys.executable = '/gone/python'",
        "sys.executable = os.path.abspath('application')",
        "tempfile.tempdir = '/gone'",
    ],
)
def test_drivers_stay_if_no_other_python_can_try_them(machine, obstacle):
    application = machine.folder / "application"
    application.write_text("#!/bin/sh\ntouch restarted\n")
    application.chmod(0o755)
    script = f"import os, sys, tempfile, pyopencl; {obstacle}; {LISTING}"
    ran = run(machine, script, only=machine.driver("good"))
    assert ran.stdout == "['good']\n" and "left out" not in ran.stderr
    assert not (machine.folder / "restarted").exists()


def test_the_programs_variables_are_left_alone(machine):
    script = (
        f"import os, pyopencl; before = dict(os.environ); {LISTING}; assert os.environ == before"
    )
    assert run(machine, script, only=machine.driver("good")).returncode == 0


def test_processes_that_start_at_once_share_one_trial(machine):
    only, loads = counting_loads(machine)
    script = f"import os, pyopencl; children = [os.fork(), os.fork()]; {LISTING}\n"
    script += "while children and children.pop(): os.wait()"
    assert run(machine, script, only=only).stdout.count("good") == 4
    assert loads() == 4 + 1


FORK_DURING_THE_TRIAL = f"""
import os, signal, threading, pyopencl
threading.Thread(target=pyopencl.get_platforms).start()
open("loading").read()
os.remove("loading")
if os.fork():
    open("forked", "w").close()
    os.wait()
else:
    signal.alarm(30)
    {LISTING}
"""


def test_a_fork_does_not_wait_for_a_thread_that_it_lacks(machine):
    os.mkfifo(machine.folder / "loading")
    waiting = "test -p loading && : > loading; until test -e forked; do sleep 0.05; done"
    only = machine.driver("good", ON_LOAD=f'system("{waiting}")')
    assert run(machine, FORK_DURING_THE_TRIAL, only=only).stdout == "['good']\n"


def test_drivers_get_the_time_together_that_each_has_taken_alone(machine, monkeypatch):
    alone = {Entry(name, name): loading.Outcome(seconds=15) for name in ("one", "two")}

    def load(entries, seconds):
        return loading.Outcome(fault=Hang() if seconds < 15 * len(entries) else None)

    monkeypatch.setattr(loading, "load", load)
    assert loading.culprits(alone, 20) == {}


def test_a_driver_without_a_platform_is_not_started_twice_in_a_process(machine):
    once = f"static int asked; if (asked++) {CRASH}; return -1001"
    only = machine.driver("absent", ON_PLATFORMS=once)
    ran = machine.python("-m", "clcompat", "doctor", "--setup", "--json", only=only)
    assert json.loads(ran.stdout)["setup"]["drivers"][0]["problem"] is None


BESIDE_IDLE_PLATFORMS = """
import os, clcompat as cl
[idle] = [platform for platform in cl.get_platforms() if platform.name == "idle"]
assert type(idle.get_devices()) is list
os.environ["FAIL"] = cl.get_platforms()[0].name
try:
    cl.Context([])
except cl.Error as error:
    print(error)
"""


def test_a_platform_without_devices_changes_nothing_where_another_has_one(machine):
    machine.driver("idle", ON_DEVICES="return -1")
    for name in ("one", "two"):
        machine.driver(name, ON_DEVICES='if (!strcmp(getenv("FAIL") ?: "", NAME)) return -6')
    said = machine.python("-c", BESIDE_IDLE_PLATFORMS).stdout
    assert "INVALID_VALUE" in said and "No OpenCL device" not in said
