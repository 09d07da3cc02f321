"""Drivers that crash or hang as they load: `doctor` finds them, and `run` leaves them out."""

import json
import os
import re
import signal
import struct
import subprocess
import sys

import pytest

from clcompat._tools.devices import direct

from ..self_tests.project import Project

CRASH, HANG = "raise(SIGSEGV)", "for (;;) pause()"
PROGRAM = """
import os, subprocess, sys
print("started", file=open("starts", "a"))
os.environ["RUSTICL_ENABLE"] = "late"
before = os.environ["OCL_ICD_VENDORS"]
import pyopencl as cl
if "context" in sys.argv:
    cl.Context(dev_type=cl.device_type.CPU)
print([platform.name for platform in cl.get_platforms()], flush=True)
assert os.environ["OCL_ICD_VENDORS"] == before
if "parent" in sys.argv:
    subprocess.run([sys.executable, __file__], check=True)
"""


def run(machine, *arguments, **keywords):
    (machine.folder / "app.py").write_text(PROGRAM)
    return machine.python("-m", "clcompat", "run", "app.py", *arguments, **keywords)


def counting_loads(machine):
    """A driver that notes each time it is loaded, and a function that counts those."""
    entry = machine.driver("good", ON_LOAD='system("echo >> loads")')
    return entry, lambda: len((machine.folder / "loads").read_text())


def rivals(machine):
    other = machine.driver("one").read_text().strip()
    machine.driver("two", ON_DEVICES=f'if (dlopen("{other}", RTLD_LAZY | RTLD_NOLOAD)) abort()')


def test_a_healthy_program_sees_the_same_and_its_drivers_are_tried_once(machine):
    _, loads = counting_loads(machine)
    machine.driver("other")
    first, second = run(machine), run(machine)
    assert loads() == 3
    assert first.stdout == second.stdout == machine.python("app.py").stdout
    assert "'good'" in first.stdout and "left out" not in first.stderr


def test_a_crashing_driver_is_left_out_and_the_program_runs_once(machine):
    machine.driver("good")
    machine.driver("other")
    bad = machine.driver("bad", ON_LOAD=f'if (getenv("RUSTICL_ENABLE")) {CRASH}')
    ran = run(machine, "parent", "context")
    assert ran.returncode == 0
    assert ran.stderr.count("left out a driver") == 1
    assert f"While {bad} was loading, the driver crashed (SIGSEGV)" in ran.stderr
    assert (machine.folder / "starts").read_text() == "started\n" * 2  # with its child
    bad.unlink()
    assert ran.stdout == machine.python("app.py").stdout * 2


@pytest.mark.drivers("oclgrind")
def test_self_tests_leave_out_the_same_driver(driver, machine):
    machine.driver("bad", ON_LOAD=CRASH)
    project = Project(machine.folder, driver)
    ran = machine.python("-m", "clcompat", "run", "main.py", **project.env, PYOPENCL_CTX="oclgrind")
    assert json.loads(ran.stdout)["value"] == 1


def test_a_hanging_driver_is_left_out_and_not_waited_for_again(machine):
    only = machine.driver("slow", ON_LOAD=f'system("echo >> loads"); {HANG}')
    for _ in range(2):
        ran = run(machine, only=only, CLCOMPAT_LOAD_SECONDS=1)
        assert "left out a driver" in ran.stderr and "the driver hung" in ran.stderr
        assert "raise CLCOMPAT_LOAD_SECONDS" in ran.stderr
        assert "No OpenCL device was found" in ran.stderr
    assert (machine.folder / "loads").read_text() == "\n\n"


def test_of_two_drivers_that_crash_together_one_stays(machine):
    rivals(machine)
    ran = run(machine)
    assert ran.returncode == 0 and "loads alone, but beside" in ran.stderr
    assert ("'one'" in ran.stdout) != ("'two'" in ran.stdout)


def test_a_driver_is_tried_again_once_it_has_changed_or_crashed(machine):
    only = machine.driver("fickle", ON_LOAD=f'if (!access("broken", F_OK)) {CRASH}')
    assert run(machine, only=only).returncode == 0
    (machine.folder / "broken").touch()
    assert "the program crashed" in run(machine, only=only).stderr
    assert "left out a driver" in run(machine, only=only).stderr
    (machine.folder / "broken").unlink()
    assert run(machine, only=only).returncode == 0
    machine.library("fickle", ON_LOAD=CRASH)
    assert "left out a driver" in run(machine, only=only).stderr


@pytest.mark.drivers("oclgrind")
def test_doctor_examines_each_entry_and_goes_on_with_those_that_work(driver, machine):
    machine.driver("crashes", ON_DEVICES=CRASH)
    machine.driver("idle", ON_DEVICES="return -1")
    machine.entry("gone", "libgone.so")
    machine.entry("no-driver", "libm.so.6")
    machine.driver("no-symbol", ON_LOAD="extern int lacking; lacking = 1")
    ran = machine.python("-m", "clcompat", "doctor", "mix", "--device", "oclgrind", "--json")
    report = json.loads(ran.stdout)
    found = {one["entry"].rpartition("/")[2]: one["problem"] for one in report["setup"]["drivers"]}
    expected = {
        "crashes.icd": "crash",
        "idle.icd": None,
        "gone.icd": "missing-library",
        "no-driver.icd": "not-loadable",
        "no-symbol.icd": "not-loadable",
        "oclgrind.icd": None,
    }
    assert {name: found[name] and found[name]["id"] for name in expected} == expected
    assert "undefined symbol: lacking" in found["no-symbol.icd"]["cause"]
    assert report["devices"][0]["results"]["mix"] == {"verdict": "not needed here"}
    assert ran.returncode == 1 and str(machine.folder) not in ran.stdout


def test_doctor_finds_a_hang(machine):
    only = machine.driver("slow", ON_LOAD=HANG)
    ran = machine.python("-m", "clcompat", "doctor", "--setup", "--timeout", 0.5, only=only)
    assert ran.returncode == 1 and f"While {only} was loading, the driver hung" in ran.stdout


def test_ctrl_c_ends_doctor_while_a_driver_hangs(machine):
    os.mkfifo(machine.folder / "loading")
    only = machine.driver("slow", ON_LOAD=f'system("echo > loading"); {HANG}')
    command = [sys.executable, "-m", "clcompat", "doctor", "--setup", "--timeout", "900"]
    environment = {**os.environ, "OCL_ICD_VENDORS": str(only)}
    with subprocess.Popen(
        command,
        env=environment,
        cwd=machine.folder,
    ) as doctor:
        (machine.folder / "loading").read_text()
        doctor.send_signal(signal.SIGINT)
        assert doctor.wait(60) == 130


def without_sin(libclc):
    """The SPIR-V module with sin(float) as an import, and no body for it."""
    export = b"_Z3sinf\0" + struct.pack("<I", 0)
    place = libclc.rindex(export)
    [function] = struct.unpack_from("<I", libclc, place - 8)
    libclc = libclc[:place] + b"_Z3sinf\0" + struct.pack("<I", 1) + libclc[place + len(export) :]
    op_function, op_label, op_function_end = 5 << 16 | 54, 2 << 16 | 248, 1 << 16 | 56
    pattern = re.escape(struct.pack("<I", op_function)) + b"...."
    start = re.search(pattern + re.escape(struct.pack("<I", function)), libclc, re.DOTALL).start()
    body = libclc.index(struct.pack("<I", op_label), start)
    return libclc[:body] + libclc[libclc.index(struct.pack("<I", op_function_end), body) :]


@pytest.mark.drivers("rusticl")
def test_doctor_finds_a_libclc_that_cannot_link_sin(driver, machine):
    """Mesa has the path of libclc compiled in, so a copy without sin is mounted over it."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("no mount namespace can be made here")
    doctor = ["-m", "clcompat", "doctor", "--setup"]
    assert "libclc" not in driver.output(doctor)
    name = "/usr/lib/clc/spirv64-mesa3d-.spv"
    with open(name, "rb") as file:
        (machine.folder / "libclc").write_bytes(without_sin(file.read()))
    mounting = ["-rm", "sh", "-c", f'mount --bind libclc {name} && exec "$@"', "sh", driver.python]
    caches = {"XDG_CACHE_HOME": machine.folder}
    ran = driver.run([*mounting, *doctor], python="unshare", cwd=machine.folder, env=caches)
    assert ran.returncode == 1 and "cannot link sin()" in ran.stdout


def test_a_driver_is_listed_without_a_loader_as_on_windows(machine):
    assert list(direct.platforms(str(machine.library("good")))) == [("good", ["good"])]
