"""--compiler, on a machine with no driver."""

import pytest

from ..runtime.kernels import kernel

amd = pytest.mark.compilers("amd:gfx1030")


@pytest.mark.compilers("intel:tgllp")
def test_check_has_a_column_for_the_target(without_drivers, compiler, folder):
    (folder / "my kernels").mkdir()
    (folder / "my kernels/one.h").write_text("const float one = 1;\n")
    (folder / "my kernels/mended.cl").write_text(kernel("one", '#include "one.h"\n'))
    (folder / "broken.cl").write_text(kernel("nope"))
    (folder / "plain.cl").write_text(kernel(1))
    files = ["plain.cl", "my kernels", "broken.cl"]
    ran = without_drivers("check", *files, "--compiler", compiler.name)
    head, plain, mended, broken = ran.out.split("\n")[:4]
    assert (ran.status, head.strip()) == (1, compiler.name)
    assert "builds as it is" in plain and "program-scope-constant" in mended and "FAILS" in broken
    assert "broken.cl:2:12: error: use of undeclared identifier 'nope'" in ran.out
    assert "shows nothing about results" in ran.out


@amd
def test_show_prints_a_source_that_the_compiler_takes(here, compiler, folder):
    (folder / "k.cl").write_text(kernel("clamp(*out, 0.0, 4.0)"))
    shown = here("show", "k.cl", "--compiler", compiler.name, "--json").json
    assert shown["repairs_included"] and "ambiguous-overload" in shown["applied"]
    assert compiler.build_as_given(shown["source"], shown["options"]).ok


@amd
def test_devices_lists_the_targets(here, compiler):
    listed = here("devices", "--compilers", "--json").json["compilers"]
    assert "gfx1030" in next(it for it in listed if it["vendor"] == "amd")["targets"]


@amd
@pytest.mark.parametrize(
    ("name", "said"),
    [("gfx1030", "Write amd:TARGET or intel:TARGET"), ("amd:gfx10300", "Did you mean 'gfx1030'")],
)
def test_a_wrong_target_says_what_to_choose(here, compiler, name, said):
    ran = here("check", "bits.cl", "--compiler", name)
    assert ran.status == 2 and said in ran.err and "devices --compilers" in ran.err
