"""Variants build with AMD's and Intel's GPU compilers. That shows nothing about results."""

import pytest

from clcompat._analysis.fit import Fit
from clcompat._config.settings import project_settings
from clcompat._runtime.fitting import variants
from clcompat._tools import offline

from ..compilers import TARGETS
from ..portability import compiled
from .test_forms import FORMS

UNEVEN = Fit("k", (12, 1, 1), (4, 1, 1), is_uneven=True)
SPILLED = Fit("k", (12, 1, 1), (4, 1, 1), local_room=512, constant_room=24)
SAMPLE = {
    *compiled.sample((name, target) for name in FORMS for target in TARGETS),
    *(("groups-collectives", target) for target in TARGETS),
}
TOO_LARGE = """
__kernel void k(__global int *out) {
    __local int big[40000];
    big[out[0]] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = big[out[1]];
}
"""


def variant(target, source, options, fit):
    settings = variants._with_forced(project_settings())
    return offline.build(target, source, options, settings=settings, fit=fit)


@pytest.mark.parametrize(("name", "compiler"), sorted(SAMPLE), indirect=["compiler"])
def test_a_variant_builds(compiler, name):
    for fit in (UNEVEN, SPILLED):
        built = compiler.call(variant, FORMS[name]["source"], FORMS[name].get("options", ""), fit)
        assert built.error == ""
        assert "large-group" in built.plan.applied


@pytest.mark.compilers("amd:gfx1030")
def test_a_kernel_with_too_much_local_memory_is_left_to_its_variant(compiler):
    assert not compiler.build_as_given(TOO_LARGE).ok
    built = compiler.build(TOO_LARGE)
    assert (built.error, built.plan.applied) == ("", ("local-memory",))
    assert compiler.call(variant, TOO_LARGE, "", SPILLED._replace(local_room=65536)).error == ""
