"""The cases on Apple's M1, whose compiler has doubles although the device has none.

This is a simulation. clang plays the compiler, and shows whether a double is left. A real driver
that is made like the M1 gives the values. CI runs literals.toml and a sample, and --full all.
"""

import re
import subprocess
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

import clcompat
from clcompat import DeviceProfile
from clcompat._devices.recorded import recorded_profiles
from clcompat._engine.request import Answer
from clcompat._language.dialect import SINGLE_CONSTANTS
from clcompat._language.source import decode, encode
from clcompat._runtime import contexts
from clcompat._tools import offline
from clcompat._tools.doctor import reproducer
from clcompat._tools.like.likeness import made_like

from ..effort import FULL
from ..language.oracle import CLANG
from . import compiled
from .judging import judge
from .test_cases import CASES

M1 = recorded_profiles()["apple-m1"]
LITERALS = compiled.read(Path(__file__).with_name("literals.toml"))
HALVED = "kernel void k(global float *x) { *x *= %s; }"

needs_clang = pytest.mark.skipif(not CLANG, reason="clang-15 is not installed")


def sample(one_in):
    return [
        name
        for name in CASES
        if FULL or name in LITERALS or zlib.crc32(name.encode()) % one_in == 0
    ]


class AppleCompiler:
    """clang with the M1's extensions and doubles. It keeps the code of the last program."""

    code = ""

    def profile(self, target):
        return M1

    def compile(self, target, source, options):
        extensions = ",+".join(["-all", "cl_khr_fp64", *sorted(M1.extensions)])
        command = [CLANG, "-x", "cl", "-target", "spir64", "-cl-std=CL1.2", "-O0", "-S"]
        command += ["-Xclang", f"-cl-ext={extensions}", "-emit-llvm", "-o", "-", *options, "-"]
        done = subprocess.run(command, input=encode(source), capture_output=True)
        self.code = decode(done.stdout)
        log = decode(done.stderr)
        return Answer(done.returncode == 0, (log,), options_rejected="unknown argument" in log)

    def doubles(self):
        """The instructions that have a double, but for printf's, whose floats C promotes."""
        code = re.sub(r'"[^"]*"', "", self.code)  # texts, and the names of arguments' types
        lines = [line for line in code.splitlines() if re.search(r"[ <(]double\b", line)]
        if "@printf" in code:
            return [line for line in lines if not re.search("@printf|= fpext ", line)]
        return lines


@pytest.fixture
def apple(monkeypatch):
    compiler = AppleCompiler()
    monkeypatch.setattr(offline, "_find", lambda name: (compiler, name))
    return compiler


@needs_clang
@pytest.mark.parametrize("name", sample(one_in=30))
def test_a_case_builds_and_no_double_is_left(apple, name):
    verdict = compiled.judge("apple-m1", CASES[name])
    if verdict is None or name == "macro-driver":  # which has an #error for Apple's driver
        pytest.skip("the case does not apply to this device")
    assert (verdict, apple.doubles()) == ("", [])


@needs_clang
def test_a_double_is_left_without_the_workaround(apple):
    case = LITERALS["literal-in-an-option"]
    assert compiled.judge("apple-m1", case, {"disable": ["float-literals"]}) == ""
    assert apple.doubles()


@pytest.mark.drivers("pocl7", "oclgrind")
@pytest.mark.parametrize("name", sample(one_in=150))
def test_a_case_is_right_on_a_driver_like_the_m1(queue, monkeypatch, name):
    case, like = CASES[name], made_like(DeviceProfile.from_device(queue.device), M1)
    is_lacking = case.get("only_with") in like._hidden
    if is_lacking or not reproducer.applies(queue.device, case):
        pytest.skip("the case does not apply to this device")
    monkeypatch.setattr(contexts.state, "imitate", lambda device: like)
    assert judge(queue.device, case) == ""


@pytest.mark.drivers("pocl3", "intel")
@pytest.mark.parametrize("name", LITERALS)
def test_literals_are_right_under_the_profile_of_the_m1(queue, name):
    case = {**LITERALS[name], "simulate": {"profile": "apple-m1"}}
    assert judge(queue.device, case, simulated=True) == ""


def test_the_source_stays_as_it_is_and_only_a_literal_brings_the_option():
    plan = clcompat.prepare(HALVED % "0.5", "", M1)
    assert (plan.source, plan.options) == (HALVED % "0.5", (SINGLE_CONSTANTS,))
    assert not clcompat.prepare(HALVED % "0.5f /* not 0.5 */", "", M1).applied


@pytest.mark.parametrize(
    ("value", "is_emulated"),
    [
        ("-DBL_MAX", False),
        ("*x < HUGE_VAL", False),
        ("*x <= DBL_MAX", True),
        ("log(DBL_MIN)", True),
    ],
)
def test_a_limit_brings_the_emulation_only_where_it_changes_a_result(value, is_emulated):
    plan = clcompat.prepare(f"kernel void k(global float *x) {{ *x = {value}; }}", "", M1)
    assert ("emulate-double" in plan.applied) == is_emulated


def test_other_devices_get_no_option():
    with_doubles = replace(M1, extensions=M1.extensions | {"cl_khr_fp64"})
    for profile in (with_doubles, recorded_profiles()["mali-g610-rk3588"]):
        assert not clcompat.prepare(HALVED % "0.5", "", profile).applied


def test_a_literal_in_a_projects_workaround_counts(tmp_path):
    folder = tmp_path / "tenth"
    folder.mkdir()
    (folder / "prelude.cl").write_text("#define TENTH 1e-1\n")
    (folder / "workaround.toml").write_text(
        'id = "tenth"\nsymptom = "TENTH is undefined."\naction = { prelude = "prelude.cl" }\n'
    )
    with clcompat.using({"workarounds": str(tmp_path)}):
        assert clcompat.prepare(HALVED % "TENTH", "", M1).options == (SINGLE_CONSTANTS,)


@pytest.mark.drivers("pocl7", "oclgrind")  # the second ignores the option
def test_a_driver_like_the_m1_computes_with_a_literal_as_a_float(queue, monkeypatch):
    like = made_like(DeviceProfile.from_device(queue.device), M1)
    monkeypatch.setattr(contexts.state, "imitate", lambda device: like)
    source = "kernel void k(global float *x) { *x = (*x + 16777216 + 1.0) - 16777216; }"
    assert judge(queue.device, {"source": source, "global": [1], "want": 0}) == ""
