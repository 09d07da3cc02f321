"""An option that is given twice keeps both values, or is refused."""

import argparse

import pytest

from clcompat import _cli

NEEDED = {"freeze": ["pin", "--name", "1", "--version", "1"], "why": ["-5"]}
NEEDED |= {"check": ["bits.cl"], "show": ["bits.cl"]}

VALUES = {"--options": ["-DA", "-DB"], "-D": ["A", "B"]}


@pytest.mark.parametrize("command", _cli.COMMANDS)
def test_no_option_drops_a_value(command, capsys):
    parser = _cli._parser([command])
    for option in parser._subparsers._group_actions[0].choices[command]._actions:
        if not option.option_strings or option.nargs in (0, argparse.REMAINDER):
            continue
        flag = option.option_strings[-1]
        values = VALUES.get(flag, ["1", "2"])
        words = [command, *NEEDED.get(command, ()), *(f"{flag}={value}" for value in values)]
        try:
            kept = getattr(parser.parse_args(words), option.dest)
        except SystemExit:
            assert f"{flag}: takes one value" in capsys.readouterr().err
        else:
            assert isinstance(kept, list) and len(kept) == 2, flag


def test_the_same_value_may_be_given_twice(here):
    assert here("check", "--lint-only", "average.cl", "--timeout=5", "--timeout=5").status == 0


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
