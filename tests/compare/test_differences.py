import numpy as np
import pytest

from clcompat._tools.compare.replay import tolerated
from clcompat._tools.compare.replay.tolerances import Tolerance

from .results import DEFAULT, Held, differing, pair_of


def test_integers_must_be_equal_however_large():
    expected = np.array([2**62, -(2**63), 5])
    found = np.array([2**62 + 1, 2**63 - 1, 5])
    assert differing("long", expected, found, Tolerance(1, 1)) == ["out[0]", "out[1]"]


@pytest.mark.parametrize(
    ("expected", "found", "tolerance", "differs"),
    [
        (1, 1 + 16 * 2**-23, DEFAULT, False),
        (1, 1.001, DEFAULT, True),
        (1, 1.001, Tolerance(rtol=0.01), False),
        (1, 1.001, Tolerance(is_rough=True), False),
        (1, 1 + 2**-23, Tolerance(0, 0), True),
        (0, 0.5, Tolerance(atol=0.6), False),
        (0, 1e-7, DEFAULT, False),  # what a fused multiplication leaves, beside values of 1
        (0.0, -0.0, DEFAULT, False),
        (np.nan, -np.nan, DEFAULT, False),
        (np.nan, 0, Tolerance(1e9, 1e9), True),
        (np.inf, 3e38, DEFAULT, True),
        (np.inf, -np.inf, DEFAULT, True),
    ],
)
def test_floats_may_differ_by_rounding(expected, found, tolerance, differs):
    pair = (np.array([it, 1, 1], np.float32) for it in (expected, found))
    assert differing("float", *pair, tolerance) == ["out[0]"] * differs


@pytest.mark.parametrize(
    ("type_", "name"), [("float4", "out[1].s3"), ("union { float4 f; int4 i; }", "out[1].f.s3")]
)
def test_an_integer_that_is_kept_among_floats_must_be_equal(type_, name):
    expected = np.ones((3, 4), np.float32)
    expected.view(np.int32)[:, 3] = [5, 6, -1]
    found = expected.copy()
    found.view(np.int32)[1, 3] = 7
    declared = f"typedef {type_} T;"
    assert name in differing("T", expected.ravel(), found.ravel(), declarations=declared)


@pytest.mark.parametrize(
    ("expected", "found"), [([1, 1e-42], [1, 1.1e-42]), ([1e-40, 1e-42], [0, 0])]
)
def test_an_underflow_is_not_taken_for_an_integer(expected, found):
    assert not differing("float", np.float32(expected), np.float32(found))


@pytest.mark.parametrize(("jumped", "is_excused"), [(2, True), (np.nan, False)])
def test_a_rare_jump_is_counted_and_excuses_no_nan(jumped, is_excused):
    expected, found = np.ones((2, 1000), np.float32)
    found[7] = jumped
    (mismatch,) = tolerated.split(pair_of("float", expected, found))
    movement = tolerated.Movement(mismatch)
    movement.add(far=[[Held(found)]], near=[])
    rest, _, has_passed = movement.beyond_rounding()
    assert (has_passed, rest is None) == (is_excused, is_excused)


def test_the_largest_doubles_are_compared_too():
    assert differing("double", np.full(2, 1.5e308), np.array([1.5e308, 1e308])) == ["out[1]"]


def test_a_double_is_held_to_its_own_precision():
    assert differing("double", np.ones(2), 1 + np.array([1e-15, 1e-9])) == ["out[1]"]


@pytest.mark.parametrize(
    ("byte", "names"),
    [
        (0, ["out[0].tag"]),
        (1, []),
        (23, ["out[0].place.s1"]),
        (31, []),  # the fourth lane of a float3
        (48 + 36, ["out[1].counts[1]"]),
        (48 + 40, []),
    ],
)
def test_a_struct_s_fields_are_named_and_its_padding_is_ignored(byte, names):
    struct = "typedef struct { char tag; float3 place; int counts[2]; } Body;"
    found = np.zeros(96, np.uint8)
    found[byte] = 64
    assert differing("Body", np.zeros(96, np.uint8), found, declarations=struct) == names
