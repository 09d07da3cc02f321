"""Oclgrind finds no race in what is rewritten, and the sanitizer finds it in what was written."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
READING = f"""
import sys, tomllib
sys.path.insert(0, {str(ROOT)!r})
import clcompat
from tests.portability.judging import judge

device = clcompat.create_some_context(False).devices[0]
with open({str(ROOT / "tests/portability/warp_forms.toml")!r}, "rb") as file:
    cases = tomllib.load(file)
"""
REWRITTEN = f"""{READING}
for name, case in cases.items():
    if name != "in-step-to-see-who-won":  # whose writers compete on purpose
        assert judge(device, case) == "", name
"""
FOLDED = f"""{READING}
assert judge(device, cases["waiting-warps-take-turns"]) == ""
"""
WRITTEN = """
import pyopencl as cl
context = cl.create_some_context(False)
kernel = cl.Program(context, '''kernel void k(global int *out) {
    local volatile int s[8];
    s[get_local_id(0)] = get_local_id(0);
    out[get_local_id(0)] = s[0];
}''').build().k
queue = cl.CommandQueue(context)
kernel(queue, (8,), (8,), cl.Buffer(context, 0, 32)).wait()
"""

pytestmark = pytest.mark.drivers("oclgrind")


def test_nothing_races_or_diverges_once_it_is_rewritten(driver):
    process = driver.run(["-Wignore", "-c", REWRITTEN], {"OCLGRIND_DATA_RACES": 1})
    assert (process.returncode, process.stderr) == (0, "")


def test_a_wait_in_a_helper_can_be_folded(driver):
    process = driver.run(["-Wignore", "-c", FOLDED], {"OCLGRIND_MAX_WGSIZE": 8})
    assert process.returncode == 0, process.stderr


def test_the_sanitizer_reports_the_race_that_was_written(driver, tmp_path):
    (script := tmp_path / "warp.py").write_text(WRITTEN)
    process = driver.run(["-m", "clcompat", "run", "--sanitize", "--json", script])
    assert {finding["rule"] for finding in json.loads(process.stdout)["findings"]} == {"data-race"}
