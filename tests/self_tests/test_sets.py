"""Which sets take part, and how a report of doctor's spares a device its self-tests."""

import json

import pytest

from clcompat._catalogue import measurements
from clcompat._catalogue.installed import BUNDLED
from evidence import entries

from ..catalogue.installing import write

on_oclgrind = pytest.mark.drivers("oclgrind")


def as_extension(project, format_):
    """Move the planted workaround into a set that extends the bundled one."""
    (project.folder / "own").rename(project.folder / "acme")
    write(project.folder, {"acme/set.toml": f'format = {format_}\nname = "acme"\nversion = "1"'})
    project.write({"clcompat.toml": 'set = "./acme"'})


@on_oclgrind
@pytest.mark.parametrize(("format_", "value"), [(1, 5), (2, 5), (3, 1)])
def test_only_a_set_that_says_what_is_safe_takes_part(project, format_, value):
    as_extension(project, format_)
    assert project.run()["value"] == value


@on_oclgrind
def test_a_pin_tests_its_own_workarounds(project):
    project.command("freeze", "--name", "acme-cl", "--version", "1", "pin")
    project.write({"clcompat.toml": 'set = "./pin"'})
    assert project.run()["value"] == 1
    assert "planted:False" in project.events()


@on_oclgrind
def test_a_report_becomes_evidence_that_spares_the_next_user_the_test(project):
    as_extension(project, 3)
    project.command("doctor", "planted", "--report", "report.json")
    folder = project.folder / "acme"
    text = entries.text_for(folder, [project.folder / "report.json"])
    (folder / measurements.FILE).write_text(text)
    ran = project.run(CLCOMPAT_CACHE_DIR=str(project.folder / "another"))
    assert ran["value"] == 1 and project.events() == []


def test_the_bundled_measurements_are_those_of_our_reports():
    stored = (BUNDLED / measurements.FILE).read_text()
    assert stored == entries.text_for(BUNDLED, entries.our_reports()), "python -m evidence.entries"


def test_a_measured_driver_starts_no_child(project):
    project.write({"clcompat.toml": ""})
    source = """typedef struct { float4 v; } box;
    __kernel void k(__global float *out) {
        box b = { out[0] + 2 }, c = b;
        for (int i = 0; i < out[1]; i++) b.v = sin(b.v);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = clamp(c.v, 0.f, 1.f).x;
    }"""
    project.write({"user.cl": source})
    assert project.run()["value"] == 1
    assert project.events() == []
    assert json.loads(project.command("devices", "--json"))[0]["self_tests"] == {}
