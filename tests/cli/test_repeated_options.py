"""An option that names a device may be given twice, and then neither is dropped."""

import pytest

from clcompat import _cli


def test_two_records_to_be_like_are_refused(here):
    ran = here("check", "--lint-only", "average.cl", "--like=apple-m1", "--like=apple-m4-pro")
    assert ran.status == 2 and "--like: takes one device" in ran.err


def test_a_later_setting_overrides_an_earlier_one_and_lists_add_up():
    words = ["doctor", "--timeout=5", "--timeout=7", "--built-ins", "sin", "--built-ins", "cos"]
    parsed = _cli._parser(words).parse_args(words)
    assert (parsed.timeout, parsed.built_ins) == (7, ["sin", "cos"])


@pytest.mark.drivers("oclgrind")
def test_check_heeds_the_first_of_several_devices(clcompat):
    ran = clcompat("check", "average.cl", "--device", "abacus", "--device", "oclgrind")
    assert ran.status == 2 and "no device matches 'abacus'" in ran.err


def test_check_builds_on_each_device_that_is_named(here, monkeypatch):
    from clcompat._tools import check
    from clcompat._tools.devices import targets

    def as_it_is(kernels, chosen, *_):
        return [dict.fromkeys(kernels, check.Verdict("as-is")) for _ in chosen]

    monkeypatch.setattr(targets, "installed", lambda *_, **__: (targets.recorded(), []))
    monkeypatch.setattr(check, "build_all", as_it_is)
    names = ["apple-m4-pro", "apple-m1"]
    ran = here("check", "average.cl", "--json", *(f"--device={name}" for name in names * 2))
    assert [build["device"] for build in ran.json["builds"]] == names


def test_show_takes_several_devices_only_for_a_portable_source(here, folder):
    (folder / "lab.json").write_text(here("devices", "--recorded", "--json").out)
    words = [
        "show",
        "average.cl",
        "--target=lab.json",
        "--device=apple-m1",
        "--device=apple-m4-pro",
    ]
    ran = here(*words)
    assert ran.status == 2 and "--device: name one, or add --portable" in ran.err
    assert len(here(*words, "--portable", "--json").json["devices"]) == 2


def test_devices_lists_each_that_is_named(here):
    ran = here("devices", "--recorded", "--json", "--device=apple-m4-pro", "--device=apple-m1")
    assert [record["id"] for record in ran.json] == ["apple-m4-pro", "apple-m1"]
