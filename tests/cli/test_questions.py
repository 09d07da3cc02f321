"""Four support questions in which a driver was blamed for the program's own fault."""

import pytest


def places(ran):
    return [(it["file"], it["line"], it["rule"]) for it in ran.json["findings"]]


@pytest.mark.drivers("oclgrind")
def test_a_corrupted_index_is_found_at_its_line(clcompat):
    ran = clcompat("run", "--sanitize", "edges.py")
    assert ran.status == 1
    assert "edges.py:8:25: invalid-access out-of-bounds write of 8 bytes" in ran.out
    assert "edges[base + i] = NULL;" in ran.out


@pytest.mark.drivers("nvidia")
def test_nvidia_s_error_from_finishing_points_to_the_sanitizer(clcompat):
    ran = clcompat("run", "edges.py")
    assert ran.status == 1
    assert "clFinish failed: INVALID_COMMAND_QUEUE" in ran.err
    assert "out-of-bounds write" in ran.err and "--sanitize" in ran.err


RAISE = """
import pyopencl as cl
cl.create_some_context(interactive=False)
raise cl.LogicError(cl._cl._ErrorRecord(routine={!r}, code={}, msg=""))
"""


@pytest.mark.drivers("oclgrind")
@pytest.mark.parametrize(
    ("routine", "code", "noted"),
    [
        ("clFinish", -36, True),
        ("clWaitForEvents", -14, True),
        ("clWaitForEvents", -9999, True),
        ("clEnqueueReadBuffer", -5, True),
        ("clCreateBuffer", -30, False),
    ],
)
def test_the_errors_that_follow_a_bad_write_get_a_note(clcompat, folder, routine, code, noted):
    """The CPU drivers crash or go on, so the program raises what NVIDIA's driver would."""
    (folder / "late.py").write_text(RAISE.format(routine, code))
    ran = clcompat("run", "late.py")
    assert f"{routine} failed" in ran.err
    assert ("out-of-bounds write" in ran.err and "--sanitize" in ran.err) == noted


@pytest.mark.drivers("pocl3")
def test_a_crash_from_a_bad_write_points_to_the_sanitizer(clcompat):
    ran = clcompat("run", "edges.py")
    assert ran.status == 1
    assert "the program crashed" in ran.err and "--sanitize" in ran.err


def test_a_missing_global_is_explained(clcompat, folder):
    (folder / "k.cl").write_text("\n__kernel void clear(ulong *edges) { edges[0] = 0; }\n")
    ran = clcompat("check", "k.cl", "--json")
    assert ran.status == 1
    assert [(it["line"], it["rule"]) for it in ran.json["lints"]] == [(2, "missing-address-space")]
    assert "missing its __global" in ran.json["builds"][0]["message"]


def test_a_table_without_brackets_and_a_multi_character_constant_are_flagged(here):
    ran = here("check", "--lint-only", "table.cl")
    first, second = ran.out.splitlines()[:2]
    assert ran.status == 1
    assert first.startswith("table.cl:1:17: missing-brackets ")
    assert second.startswith("table.cl:4:14: multi-character '10' ")


def test_a_constant_zero_divisor_is_flagged(here):
    ran = here("check", "--lint-only", "average.cl", "-DEXTRA=0")
    assert ran.status == 1
    assert ran.out.startswith("average.cl:4:17: zero-divisor ")


@pytest.mark.drivers("oclgrind")
def test_a_zero_divisor_at_run_time_is_found_in_the_kernel_s_file(clcompat):
    ran = clcompat("run", "--sanitize", "--json", "average.py")
    assert ran.status == 1
    assert places(ran) == [("average.cl", 3, "zero-divisor")]


def test_amd_s_abort_is_explained(here):
    ran = here("why", "Unhandled signal in divisionErrorHandler()")
    assert ran.status == 0
    assert "integer division by zero" in ran.out


def test_a_shift_of_a_32_bit_literal_is_flagged(here):
    ran = here("check", "--lint-only", "bits.cl")
    line = ran.out.splitlines()[0]
    assert ran.status == 1
    assert line.startswith("bits.cl:3:15: shift-overflow ") and line.endswith("write 1UL")


@pytest.mark.drivers("oclgrind")
def test_a_32_bit_array_for_a_ulong_pointer_is_flagged(clcompat):
    ran = clcompat("run", "--sanitize", "--json", "bits.py")
    assert ran.status == 1
    assert places(ran) == [("bits.cl", 1, "dtype-mismatch")]
    assert "uint32; use numpy.uint64" in ran.json["findings"][0]["message"]
