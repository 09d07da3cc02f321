"""The table of verdicts, and what overrules it."""

import json

import pytest

pytestmark = pytest.mark.drivers("oclgrind")

HERE = '{ driver = "oclgrind" }'


def test_a_fault_that_only_a_self_test_finds_is_cured_and_found_once(project):
    ran = project.run()
    assert ran["value"] == 1 and "its self-test failed here" in ran["reasons"]["planted"]
    assert project.events().count("planted:False") == 1
    assert project.run() == ran
    project.write({"user.cl": (project.folder / "user.cl").read_text() + "// another program"})
    assert project.run() == ran
    assert project.events() == []
    assert list((project.folder / "tmp").iterdir()) == []


def test_a_workaround_that_does_harm_is_withdrawn(project):
    project.plant(off=1, on=2, when=HERE)
    assert project.run() == {"value": 5, "reasons": {}}
    assert "planted is withdrawn" in project.command("devices")


@pytest.mark.parametrize("when", [HERE, '{ driver = "mali" }'])
def test_a_fault_without_a_cure_is_refused_until_the_workaround_is_disabled(project, when):
    project.plant(off=0, on=2, when=when)
    error = project.run()["error"]
    assert "[planted, on Oclgrind" in error and "wrong result: [2.0" in error
    assert project.run(CLCOMPAT_DISABLE="planted")["value"] == 5
    assert project.run(CLCOMPAT_ENABLE="planted")["value"] == 2


@pytest.mark.parametrize(("when", "value"), [(HERE, 1), ('{ driver = "mali" }', 5)])
def test_the_rule_decides_where_the_reproducer_is_right_both_ways(project, when, value):
    project.plant(off=1, on=1, when=when)
    assert project.run()["value"] == value


def test_a_reproducer_that_does_not_build_says_nothing(project):
    project.plant(off="no such thing")
    assert project.run() == {"value": 5, "reasons": {}}


def test_a_workaround_may_have_no_rule_but_its_self_test(project):
    project.plant(when='"self-test"')
    assert project.run(CLCOMPAT_SELF_TEST="0")["value"] == 5
    assert project.run()["value"] == 1


def test_a_polyfill_that_a_repair_brings_is_tested_before_its_first_use(project):
    project.plant(off="PLANTED_NAME", on=2)
    rule = project.folder / "own/planted/workaround.toml"
    rule.write_text(rule.read_text().replace("when = {", 'diagnostics = ["@undeclared"]\n# {'))
    project.write({"user.cl": "__kernel void k(__global float *out) { out[0] = PLANTED; }"})
    assert "[planted, on Oclgrind" in project.run()["error"]


def test_a_program_that_shows_no_fault_starts_no_child(project):
    project.write({"user.cl": "__kernel void k(__global float *out) { out[0] = 7; }"})
    assert project.run(CLCOMPAT_DRIVER="unknown") == {"value": 7, "reasons": {}}
    assert project.events() == []


def test_they_can_be_switched_off(project):
    assert project.run(CLCOMPAT_SELF_TEST="0")["value"] == 5
    project.configure("self-test = false")
    assert project.run()["value"] == 5
    assert project.events() == []
    project.configure()
    assert project.run()["value"] == 1  # the build without them was not taken from the cache


def test_a_reproducer_whose_group_is_too_large_for_the_device_is_fitted(project):
    project.plant(more="global = [64]")
    assert project.run(OCLGRIND_MAX_WGSIZE="16")["value"] == 1


def test_a_reproducer_that_is_unsafe_only_for_a_gpu_runs_on_a_cpu(project):
    project.plant(more="unsafe = true\nsafe_on_cpu = true")
    assert project.run()["value"] == 1


def test_a_fault_is_looked_for_in_the_form_for_self_tests_and_doctor_reports_it(project):
    project.plant(off=1, more='[self_test]\noptions = "-DPLANTED=0"')
    assert project.run()["value"] == 1
    assert "its self-test applies it" in project.command("doctor", "planted")


@pytest.mark.parametrize(("off", "value"), [(0, 3), (1, 4)])
def test_a_prelude_can_follow_the_self_test_of_another_workaround(project, off, value):
    project.plant(off=off)
    follower = """
        id = "follower"
        symptom = "CHOSEN is undefined."
        trigger.names = ["CHOSEN"]
        action.prelude = "prelude.cl"
    """
    prelude = "#ifdef CLCOMPAT_FAILS_planted\n#define CHOSEN 3\n#else\n#define CHOSEN 4\n#endif\n"
    project.write(
        {
            "own/follower/workaround.toml": follower,
            "own/follower/prelude.cl": prelude,
            "user.cl": "__kernel void k(__global float *out) { out[0] = CHOSEN; }",
        }
    )
    assert project.run()["value"] == value


def test_an_unsafe_reproducer_runs_only_under_doctor_whose_verdict_then_holds(project):
    project.plant(more="unsafe = true")
    assert project.run()["value"] == 5
    assert "its self-test applies it" in project.command("doctor", "planted")
    assert project.run()["value"] == 1
    assert project.events() == []


def test_devices_tells_the_verdict_and_clearing_the_cache_forgets_it(project):
    project.run()
    assert "planted acts, because its self-test failed here" in project.command("devices")
    project.command("cache", "--clear")
    assert json.loads(project.command("devices", "--json"))[0]["self_tests"] == {}


def test_an_edited_workaround_is_tested_again(project):
    project.run()
    project.plant(off=1)
    assert project.run()["value"] == 5


def test_an_upgraded_driver_is_tested_again(project):
    project.run()
    project.events()
    # Only the parent sees the new version, so its child does not find the device.
    upgrade = """
from clcompat._devices import identity, profile
from clcompat._runtime import contexts
upgraded = lambda device: identity.record_of(device) | {"driver_version": "Oclgrind 21.10.1"}
profile.record_of = contexts.record_of = upgraded"""
    project.run(FIRST=upgrade)
    assert "start" in project.events()


def test_a_wrong_name_of_a_driver_is_reported(project):
    _, errors = project.start(CLCOMPAT_DRIVER="pocll").communicate()
    assert "CLCOMPAT_DRIVER: 'pocll' is no driver. Did you mean 'pocl'?" in errors


def test_a_driver_can_be_taken_for_another(project):
    project.plant(off=1)
    ran = project.run(CLCOMPAT_DRIVER="mali", CLCOMPAT_SELF_TEST="0")
    assert "rule: driver mali" in ran["reasons"]["planted"]
