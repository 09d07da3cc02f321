"""No command writes its output over a file that it reads."""

import os
import subprocess
import sys

import pytest

from tests.catalogue.installing import write

FILES = {
    "src/k.cl": """#include "near.h"
        #ifdef __NV_CL_C_VERSION
        #include "unused.h"
        #define CHOSEN "chosen.h"
        #else
        #define CHOSEN <far.h>
        #endif
        #include CHOSEN
        #define QUOTED(name) #name
        #include QUOTED(pasted.h)
        __kernel void k(void) {}""",
    "src/near.h": '#include "deep/nested.h"\n',
    "clcompat.toml": 'workarounds = "own"\n'
    'prelude = [{ file = "prelude.h" }, { options = "-include by_option.h" }]\n',
    "prelude.h": '#include "of_prelude.h"\n',
    "own/README.md": "Our workarounds.\n",
    "lab.json": '{"device_name": "Abacus"}',
}
HEADERS = [
    *("src/deep/nested.h", "src/unused.h", "src/chosen.h", "src/pasted.h", "include/far.h"),
    *("forced.h", "of_prelude.h", "by_option.h"),
]
FILES |= dict.fromkeys(HEADERS, "// a header\n")
SHOW = ["show", "src/k.cl", "--target", "lab.json", "-Iinclude", "--options", "-include forced.h"]


@pytest.fixture(autouse=True)
def project(folder):
    write(folder, FILES)


@pytest.mark.parametrize("name", FILES)
def test_show_leaves_each_input_as_it_was(here, folder, name):
    before = (folder / name).read_bytes()
    ran = here(*SHOW, "-o", name)
    assert ran.status == 2 and f"{name}: is " in ran.err and "would be lost" in ran.err
    assert (folder / name).read_bytes() == before


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_header_is_known_under_another_name(here, folder, link):
    link(folder / "src/near.h", folder / "other.cl")
    assert "is a header of src/k.cl" in here(*SHOW, "-o", "include/../other.cl").err


def test_an_earlier_output_is_replaced(here, folder):
    (folder / "src/out.cl").write_text("earlier")
    assert here(*SHOW, "-o", "src/out.cl").status == 0
    assert "__kernel void k" in (folder / "src/out.cl").read_text()


def test_the_file_behind_standard_input_is_an_input(folder):
    command = [sys.executable, "-m", "clcompat", "show", "-", "--target=apple-m1", "-o", "bits.cl"]
    with open(folder / "bits.cl") as source:
        ran = subprocess.run(command, stdin=source, capture_output=True, text=True)
    assert ran.returncode == 2 and "is the input too" in ran.stderr


def test_doctor_writes_no_report_over_the_configuration(here):
    ran = here("doctor", "ctz", "--report", "prelude.h")
    assert ran.status == 2 and "prelude.h: is part of the configuration" in ran.err
