"""Which samplers and fences call for a cure. No driver is needed."""

import pytest

from clcompat._analysis.global_fences import global_fence
from clcompat._analysis.target import Target
from clcompat._features.samplers.nearest_samplers import nearest_samplers
from clcompat._language.errors import Unsound

from ..language.reading import unit_of

LINEAR = "constant sampler_t smooth = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;"
NEAREST = "constant sampler_t sharp = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;"
HELPER = "int4 at(image2d_t m, sampler_t s) { return read_imagei(m, s, (int2)0); }"


def program(body):
    unit = unit_of(
        f"{LINEAR} {NEAREST} {HELPER} kernel void k(image2d_t m, sampler_t host, int n) {{ {body} }}"
    )
    assert not unit.problems
    return unit


@pytest.mark.parametrize(
    "body",
    [
        "read_imageui(m, sharp, (float2)0);",
        "read_imagei(m, (int2)0);",
        "at(m, sharp); read_imagef(m, smooth, (float2)0); read_imagef(m, host, (float2)0);",
        "enum { EDGE = CLK_ADDRESS_CLAMP_TO_EDGE }; const sampler_t own = EDGE; at(m, own);",
        "at(m, (sampler_t)(0 ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST));",
    ],
)
def test_a_sampler_that_cannot_be_linear_is_left_alone(body):
    unit = program(body)
    assert nearest_samplers(unit, Target()) is unit


def test_integer_coordinates_are_left_alone_where_only_floats_go_wrong():
    unit = program("at(m, smooth); at(m, host);")
    assert nearest_samplers(unit, Target(frozenset(["float"]))) is unit
    assert nearest_samplers(unit, Target()) is not unit


def test_each_side_of_a_choice_gets_its_twin():
    result = nearest_samplers(program("at(m, n ? host : sharp);"), Target())
    assert "at(m,n?host:sharp,n?clcompat_nearest_sampler_1_1_k:sharp)" in "".join(result.texts)


def test_a_choice_with_an_effect_is_refused():
    with pytest.raises(Unsound, match=r"^k\.cl:1:\d+: .*Put the condition in a variable"):
        nearest_samplers(program("at(m, n++ ? host : smooth);"), Target())


@pytest.mark.parametrize(
    ("body", "is_found"),
    [
        ("mem_fence(CLK_GLOBAL_MEM_FENCE);", True),
        ("mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);", True),
        ("mem_fence(n);", True),
        ("mem_fence(CLK_LOCAL_MEM_FENCE);", False),
        ("const cl_mem_fence_flags near = CLK_LOCAL_MEM_FENCE; mem_fence(near);", False),
        ("read_mem_fence(CLK_GLOBAL_MEM_FENCE); barrier(CLK_GLOBAL_MEM_FENCE);", False),
    ],
)
def test_only_a_mem_fence_that_may_be_global_is_widened(body, is_found):
    assert bool(list(global_fence(program(body), Target()))) == is_found
