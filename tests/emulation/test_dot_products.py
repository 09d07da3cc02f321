"""The dot products of bytes agree with numpy, and so do Intel's own."""

import numpy as np
import pytest

import clcompat

from ..polyfills.kernels import Built, native, random_bits

_LANES = {"u": ("uchar4", np.uint8), "s": ("char4", np.int8)}
COUNT = 256


def check(build):
    rng = np.random.default_rng(0)
    a, b = (random_bits(rng, np.uint8, COUNT * 4) for _ in "ab")
    sums = random_bits(rng, np.int32, COUNT)
    calls = {}
    for signs in ("uu", "ss", "us", "su"):
        name, dtype = ("uint", np.uint32) if signs == "uu" else ("int", np.int32)
        (first, one), (second, other) = (_LANES[it] for it in signs)
        exact = (a.view(one).astype(np.int64) * b.view(other)).reshape(-1, 4).sum(1)
        limits = np.iinfo(dtype)
        saturated = np.clip(exact + sums.view(dtype), limits.min, limits.max)
        vectors = f"as_{first}(a[i]), as_{second}(b[i])"
        calls[f"dot({vectors})"] = calls[f"dot_4x8packed_{signs}_{name}(a[i], b[i])"] = exact
        calls[f"dot_acc_sat({vectors}, as_{name}(c[i]))"] = saturated
        calls[f"dot_acc_sat_4x8packed_{signs}_{name}(a[i], b[i], c[i])"] = saturated
    calls["dot((float2)(1.5f, 2), (float2)(2, i))"] = 3 + 2 * np.arange(COUNT)
    stores = "".join(f"out[{row * COUNT} + i] = {call};" for row, call in enumerate(calls))
    program = build(
        "__kernel void k(__global long *out, __global uint *a, __global uint *b, __global uint *c)"
        f"{{ int i = get_global_id(0); {stores} }}"
    )
    out = program.run("k", (COUNT,), None, np.zeros((len(calls), COUNT), np.int64), a, b, sums)
    for row, (call, want) in zip(out, calls.items(), strict=True):
        np.testing.assert_array_equal(row, want, call)


def test_every_form_agrees_with_numpy(queue):
    check(lambda source: Built(clcompat, queue.context, source, []))


@pytest.mark.drivers("intel")
def test_intels_own_agree_with_numpy(queue):
    check(lambda source: native(queue, source, ["-cl-std=CL3.0"]))
