"""The sweep finds what is broken, names its cure, and finds nothing that clcompat leaves wrong."""

import json
import re
from types import SimpleNamespace

import pytest

from clcompat._language import builtins
from clcompat._system.workers import Hang
from clcompat._tools.doctor import built_ins
from clcompat._tools.doctor.sweep import selection
from clcompat._tools.doctor.sweep.running import BatchResult
from evidence import faults

from ..effort import FULL

WORKAROUND = """
id = "{0}"
symptom = "Made for this test."
when = {{ driver = "{1}" }}
trigger = {{ names = ["{2}"] }}
action = {{ rewrite = "replace-built-ins", replacements = "code.cl" }}
"""
SAMPLES = {
    "pocl3": ["upsample"],
    "pocl7": ["cross"],
    "intel": ["step"],
    "rusticl": ["struct-by-value", "get_global_offset"],
    "mesa25": ["sign"],
    "mesa26": ["sign", "rsqrt"],
    "oclgrind": ["mad_sat", "fract", "remquo", "loops", "vload3", "atomic_add", "read_imagei"],
    "nvidia": ["mad_sat"],
}
# They have no value to compare, or the sweep has no means to set them up.
UNCHECKED = (
    "printf|__builtin_.*|.*pipe.*|.*_event.*|enqueue_.*|ndrange_.*|get_(kernel|default|fence).*|to_.*"
    "|is_valid.*|as_\\w+_t|ATOMIC_VAR_INIT|intel_sub_group_block.*|\\w+_imageh|get_image_num.*"
    "|sub_group_barrier|get_sub_group_g[et]_mask|vloada_half|vstorea_half(_rt.)?"
)


def own(folder, name, driver, built_in, code):
    (folder / "clcompat.toml").write_text('workarounds = "own"')
    (folder / "own" / name).mkdir(parents=True)
    (folder / "own" / name / "workaround.toml").write_text(
        WORKAROUND.format(name, driver, built_in)
    )
    (folder / "own" / name / "code.cl").write_text(code)


def found(ran):
    return ran.json["devices"][0]["built_ins"]["faults"]


def test_clcompat_leaves_nothing_wrong_but_what_the_manual_lists(clcompat, driver):
    names = [] if FULL else SAMPLES[driver.name]
    ran = clcompat("doctor", "--json", "--jobs", 1, "--built-ins", *names)
    [device] = json.loads((faults.REPORTS / f"{driver.name}.json").read_bytes())["devices"]
    known = [it for it in device["built_ins"]["faults"] if FULL or it["name"] in names]
    assert ran.json["devices"][0]["built_ins"]["checked"]
    assert {it["name"] for it in found(ran)} >= {it["name"] for it in known if not FULL}
    left = {it["name"] for it in found(ran) if it["verdict"] != "cured"}
    assert left <= {it["name"] for it in known if it["verdict"] == "not cured"}


@pytest.mark.drivers("oclgrind")
def test_a_built_in_that_is_broken_on_purpose_is_caught(clcompat, folder):
    own(folder, "off-by-one", "oclgrind", "hadd", "//@ hadd\\(short3\nreturn rhadd(a, b);")
    own(folder, "inexact", "oclgrind", "exp", "//@ exp\\(float\\)\nreturn exp(a) * 1.000001f;")
    ran = clcompat("doctor", "--json", "--built-ins", "hadd", "exp")
    calls = {call.removesuffix(" of constants") for it in found(ran) for call in it["calls"]}
    assert ran.status == 1 and calls == {"hadd(short3, short3)", "exp(float)"}
    assert {it["verdict"] for it in found(ran)} == {"wrong only with clcompat"}
    assert all(it["got"] != it["wanted"] for it in found(ran))


@pytest.mark.drivers("rusticl")
def test_a_crash_is_one_fault_and_the_sweep_goes_on(clcompat):
    ran = clcompat("doctor", "--built-ins", "empty-array", "switch")
    assert "empty-array and 1 more: cured by empty-array" in ran.out and "crashed" in ran.out
    assert ran.status == 0 and "4 checks, 2 wrong, 2 cured" in ran.out


def test_a_hang_is_pinned_to_its_call_and_takes_the_whole_limit_once():
    batch, shares = next(selection.batches({"hadd", "rhadd"})), []

    def call_within(share, task, address, part, config):
        if "hadd(int2, int2)" not in part.labels:
            return BatchResult()
        shares.append(share)
        raise Hang("hung")

    worker, target = SimpleNamespace(call_within=call_within), SimpleNamespace(address=None)
    assert built_ins._result(worker, target, batch, None).faults.keys() == {"hadd(int2, int2)"}
    assert shares[0] == 1 and sum(shares) <= 2


@pytest.mark.drivers("oclgrind")
def test_a_cure_without_a_rule_is_named_and_the_report_is_added_to(clcompat, folder):
    own(
        folder,
        "mine",
        "apple",
        "isnormal",
        "//@ isnormal\nreturn isfinite(a) & (fabs(a) >= FLT_MIN);",
    )
    with (folder / "clcompat.toml").open("a") as file:
        file.write('\ndisable = ["isnormal"]')
    clcompat("doctor", "mix")
    ran = clcompat("doctor", "--built-ins", "isnormal")
    assert ran.status == 1 and 'add enable = ["mine"]' in ran.out
    [device] = json.loads((folder / "clcompat-report.json").read_bytes())["devices"]
    assert device["results"].keys() == {"mix"} and device["built_ins"]["faults"]


@pytest.mark.drivers("oclgrind")
def test_a_replacement_with_a_bad_pattern_is_named(clcompat, folder):
    own(folder, "bad", "oclgrind", "hadd", "\n//@ hadd(\nreturn a;")
    ran = clcompat("doctor", "--built-ins", "hadd")
    assert ran.status == 2 and "code.cl: line 2" in ran.err


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["--built-ins", "mad_stat"], "Did you mean 'mad_sat'?"),
        (["mix", "--built-ins"], "once for each"),
    ],
)
def test_a_wrong_name_is_refused_before_the_long_work(here, monkeypatch, words, told):
    for name in ("CLCOMPAT_DISABLE", "CLCOMPAT_ENABLE"):
        monkeypatch.setenv(name, "")  # doctor sets these
    ran = here("doctor", *words)
    assert ran.status == 2 and told in ran.err


def test_every_built_in_of_the_table_is_checked():
    checks = [it for family in selection.FAMILIES for it in selection.of_family(family).values()]
    called = set().union(*(it.words for it in checks))
    assert [
        it for it in builtins.names() if it not in called and not re.fullmatch(UNCHECKED, it)
    ] == []


def test_the_page_of_faults_is_up_to_date():
    text = faults.PAGE.read_text(encoding="utf-8")
    assert faults.page(text) == text, "Run: python -m evidence.tabulate"
