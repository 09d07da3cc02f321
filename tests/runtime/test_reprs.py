"""What a notebook shows of our values is one short line."""

import clcompat as cl
from clcompat._devices.recorded import recorded_profiles

SOURCE = "__kernel void k(__global int *x) { *x = (double)*x * *x; }"


def test_a_plan_names_its_workarounds_and_leaves_out_its_source():
    options = [f"-DA{number}" for number in range(500)]
    plan = cl.prepare(SOURCE + "\n" * 14_000, options, recorded_profiles()["apple-m1"])
    assert repr(plan).startswith("<Plan: applied emulate-double; options '-DA0 -DA1")
    assert repr(plan).endswith(f"...; source of {len(plan.source):,} characters>")
    assert len(repr(plan)) < 160
    assert repr(cl.Plan("int x;", ())) == "<Plan: applied nothing; source of 6 characters>"


def test_a_profile_names_its_device():
    for profile in recorded_profiles().values():
        assert (profile.device_name or "").strip() in repr(profile)
        assert len(repr(profile)) < 300
    assert repr(cl.DeviceProfile()) == "<DeviceProfile: unnamed>"


def test_a_scope_names_its_keys():
    assert repr(cl.using({"disable": ["ctz"]})) == "<Scope: sets disable>"
