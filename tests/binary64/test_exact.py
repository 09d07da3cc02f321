"""Operations with one right answer give it, bit for bit."""

import numpy as np
import pytest

from .calls import Call, Kernel, build, parts, run_once
from .exact import ARITHMETIC, GROUPS, faults
from .samples import FULL, generator, runs

PARTS = parts(GROUPS)


def check(queue, driver, operations, options=()):
    few, many = (60, 5_000) if driver.name == "oclgrind" else (20_000, 10_000_000)  # it interprets
    count = many if FULL and not options else few
    kernel = Kernel(queue, [operation.call for operation in operations], options)
    assert [fault for operation in operations for fault in faults(kernel, operation, count)] == []


@pytest.mark.parametrize("part", PARTS)
def test_results_equal_those_of_hardware(queue, driver, part):
    check(queue, driver, PARTS[part])


@pytest.mark.parametrize(
    "options", ["-cl-fast-relaxed-math -cl-denorms-are-zero", "-cl-opt-disable -cl-std=CL1.1"]
)
def test_build_options_change_no_bit(queue, driver, options):
    floats = [it for it in GROUPS["conversions"] if it.call.name.endswith("float")]
    check(queue, driver, ARITHMETIC + floats, options.split())


def test_ilogb_gives_the_values_that_the_driver_names(queue):
    source = """
    __kernel void k(__global int *out) {
        out[0] = clcompat_f64_ilogb(CLCOMPAT_F64_SIGN) == FP_ILOGB0;
        out[1] = clcompat_f64_ilogb(CLCOMPAT_F64_NAN) == FP_ILOGBNAN;
        out[2] = clcompat_f64_ilogb(CLCOMPAT_F64_INFINITY) == INT_MAX;
    }"""
    assert run_once(queue, build(queue, source), np.zeros(3, np.int32)).all()


@pytest.mark.drivers("pocl7", "rusticl", "nvidia")
def test_estimates_stay_within_the_errors_that_exact_results_rely_on(queue):
    calls = [Call(name, ("ulong",), "ulong") for name in ("reciprocal", "inverse_root")]
    kernel, bits = Kernel(queue, calls), runs(generator("estimates"), 20_000)

    operands = bits | 1 << 63
    [estimates] = kernel(calls[0], operands)
    for b, r in zip(operands.tolist(), estimates.tolist(), strict=True):
        assert r * b < 2**127 < (r + 6) * b

    operands = np.maximum(bits, bits >> 2 | 1 << 62)
    [estimates] = kernel(calls[1], operands)
    for b, r in zip(operands.tolist(), estimates.tolist(), strict=True):
        assert r * r * b < 2**190 < (r + 10) ** 2 * b
