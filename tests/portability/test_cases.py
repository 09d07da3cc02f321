"""Programs on which drivers disagree give the same results on all of them."""

import tomllib
from collections import Counter
from pathlib import Path

import pytest

from clcompat._tools.doctor import reproducer

from .judging import judge

_FILES = {
    path.name: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).parent.glob("*.toml"))
}
_FOUND = [pair for cases in _FILES.values() for pair in cases.items()]
CASES = dict(_FOUND)
# A GPU that has warps of its own may hang on some of warp_forms.toml without these.
FOR_WARPS = {"enable": ["lock-step", "divergent-barrier"]}
# The workaround that refuses each, since they may reach local memory at two widths.
REFUSED_ON_ZINK = {
    "atomic-64-result-unused": "emulate-64-bit-atomics",
    "null-in-local-memory": "local-widths",
    "packed-cast-for-an-unaligned-load": "local-widths",
    "packed-memcpy": "local-struct-copy",
    "sync-of-each-kind": "unusual-sync",
    "sync-on-neighbouring-shorts": "unusual-sync",
    **{name: "emulate-64-bit-atomics" for name in CASES if name.startswith("wide-atomic-")},
}


@pytest.mark.parametrize("name", CASES)
def test_case(queue, driver, name):
    if not reproducer.applies(queue.device, CASES[name]):
        pytest.skip("the case does not apply to this device")
    case = CASES[name]
    if driver.name == "zink" and name in REFUSED_ON_ZINK:
        case = {**case, "or_error": rf"\[{REFUSED_ON_ZINK[name]}[],]"}
    if driver.name == "nvidia" and name == "form-foreign-assembly":
        case = {**case, "or_error": "ptxas"}  # its own assembler names the fault
    is_forced = name in _FILES["warp_forms.toml"] and driver.name in ("nvidia", "amd")
    assert judge(queue.device, case, FOR_WARPS if is_forced else None) == ""


def test_no_case_hides_one_of_another_file():
    counts = Counter(name for name, _ in _FOUND)
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.drivers("oclgrind")
@pytest.mark.parametrize("refusable", [True, "launch"])
def test_only_an_error_that_names_its_workaround_counts_as_a_refusal(queue, refusable):
    case = {"want": 1, "refusable": refusable}
    refused = "__kernel void k(__global float *out) { double x = out[0]; out[0] = x; }"
    no_doubles = {"enable": ["no-fp64"], "disable": ["emulate-double"]}
    assert judge(queue.device, {**case, "source": refused}, no_doubles) == ""

    broken = "__kernel void k(__global float *out) { out[0] = missing; }"
    assert judge(queue.device, {**case, "source": broken}).startswith("build failed")

    launched = "__kernel void k(__global float *out) { out[get_global_id(0)] = 1; }"
    verdict = judge(queue.device, {**case, "source": launched, "local": [3]})
    assert "INVALID_WORK_GROUP_SIZE" in verdict
