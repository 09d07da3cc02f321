"""Installed sets: how they are found and combined, and `clcompat sets`."""

import json
import shutil
import sys

import pytest

import clcompat as cl
from clcompat._catalogue.sets import BUNDLED, WorkaroundSet, active_sets

from .installing import plan, reseal, workaround, write

STAND_IN = 'stands_in_for = { version = "2020.1", hash = "0" }'
BASE = WorkaroundSet(BUNDLED)


def names():
    return [found.name for found in active_sets()]


def test_a_set_is_found_without_importing_its_code(site):
    site.add("extras", workarounds=[workaround("extra")])
    write(site.folder, {"extras/__init__.py": "raise SystemExit"})
    assert plan().options == ("-DEXTRA",)
    assert "extras" not in sys.modules


def test_a_set_may_be_a_subpackage_of_an_editable_install(site, tmp_path, monkeypatch):
    files = {"acme/__init__.py": "raise SystemExit", "acme/cl/a/workaround.toml": workaround("a")}
    files["acme/cl/set.toml"] = 'format = 1\nname = "acme"\nversion = "1"'
    monkeypatch.syspath_prepend(write(tmp_path / "src", files))
    site.describe("acme.cl")
    assert plan().options == ("-DA",)


def test_an_entry_point_without_a_set_is_an_error(site):
    site.describe("gone")
    with pytest.raises(cl.ConfigError, match=r"gone: .*not a package with a set\.toml"):
        plan()


def test_an_extension_adds_to_the_bundled_set_and_follows_what_it_extends(site):
    site.add("a_team", 'extends = ["Company>=1"]', [workaround("team")])
    site.add("company", 'extends = "base"', [workaround("company")])
    assert names() == ["base", "company", "a-team"]
    assert plan("int f() { return M_PI; }", device="apple-m1-pro").applied == (
        "m-pi",
        "company",
        "team",
    )


def test_an_extension_can_teach_a_new_driver(site):
    driver = '[[driver]]\nname = "acme"\nsigns = [{ platform_name = "^Acme" }]'
    site.add("extras", driver, [workaround("extra", 'when = { driver = "acme" }')])
    profile = cl.DeviceProfile.from_dict({"platform_name": "Acme CL"})
    assert cl.prepare("", "", profile).applied == ("extra",)
    assert plan().applied == ()


def test_a_stand_in_takes_the_bundled_sets_place_and_never_warns_of_its_age(site, project):
    site.add("pin", STAND_IN, [workaround("only")])
    site.add("extras", 'extends = "base==2020.1"')
    write(project, {"clcompat.toml": 'require = ["base==2020.1", "pin~=1.0"]'})
    assert names() == ["pin", "extras"]
    assert plan("int f() { return M_PI; }", device="apple-m1-pro").applied == ("only",)


def test_require_names_what_was_wanted_and_what_was_found(site, project):
    site.add("pin", STAND_IN)
    write(project, {"clcompat.toml": 'require = ["pin==2"]'})
    with pytest.raises(cl.ConfigError, match=r"wanted pin==2, found base 2020\.1, pin 1\.0"):
        plan()


def test_two_stand_ins_are_an_error_unless_one_replaces_the_other(site):
    site.add("one", STAND_IN)
    site.add("two", STAND_IN)
    with pytest.raises(cl.ConfigError, match=r"set\.toml: stands_in_for: 'one' and 'two'"):
        plan()
    site.add("one", f'{STAND_IN}\nreplaces = ["two"]')
    assert names() == ["one"]


@pytest.mark.parametrize("winner", ["one", "two"])
def test_two_claims_to_an_id_are_an_error_unless_one_replaces_the_other(site, winner):
    for name in ("one", "two"):
        site.add(name, workarounds=[workaround("same", option=f"-D{name}")])
    with pytest.raises(cl.ConfigError, match=r"two/w0/workaround\.toml: id: 'same'.*one/w0"):
        plan()
    site.add(winner, workarounds=[workaround("same", 'replaces = "same"', f"-D{winner}")])
    assert plan().options == (f"-D{winner}",)


def test_an_extension_keeps_an_id_that_a_later_base_has_too(site):
    site.add("extras", workarounds=[workaround("step", option="-DOURS")])
    assert plan().options == ("-DOURS",)


def test_an_extension_cannot_take_a_bundled_id_without_saying_so(site):
    site.add("extras", workarounds=[workaround("mix")])
    with pytest.raises(cl.ConfigError, match='add replaces = "mix"'):
        plan()


@pytest.mark.parametrize(
    ("one", "two", "message"),
    [
        ('extends = "two"', 'extends = "one"', "extends: a cycle among one, two"),
        ('replaces = "two"', 'replaces = "one"', "replaces: a cycle among one, two"),
        ('extends = "three"', "", "extends: wanted three, found base"),
        ('extends = "two>=2"', "", r"extends: wanted two>=2, found .*two 1\.0"),
        ('extend = "two"', "", "extend: .*Did you mean 'extends'"),
        ('replaces = "base"', "", "replaces: only a set from `clcompat freeze`"),
        ('stands_in_for = { version = "x" }', "", "stands_in_for.version: is not a version"),
        ("[overrides]\ncache-binaries = true", "", "overrides.cache-binaries: unknown key"),
    ],
)
def test_a_mistake_in_a_set_names_its_file_and_the_key(site, one, two, message):
    site.add("one", one)
    site.add("two", two)
    with pytest.raises(cl.ConfigError, match=rf"one/set\.toml: {message}"):
        plan()


def test_a_newer_format_asks_for_an_upgrade_before_any_of_its_keys_is_judged(site):
    site.add("future", "novelty = true", format=4)
    with pytest.raises(cl.ConfigError, match=r"set\.toml: format: is 4, .*Upgrade clcompat"):
        plan()


def test_the_command_lists_the_active_sets(site, command):
    site.add("extras", 'extends = "base"\nreplaces = "old"', [workaround("extra")])
    site.add("old")
    status, out, _ = command("sets")
    assert status == 0
    assert f"base {BASE.version}  bundled with clcompat" in out
    assert BASE.digest in out
    assert "extras 1.0  extends base" in out
    assert "old 1.0  installed, and replaced" in out


def test_the_command_shows_what_differs_from_a_pin(site, project, command):
    command("freeze", "pin", "--name", "pin", "--version", "1")
    site.register(project / "pin/clcompat_set_pin")
    assert "has the same workarounds" in command("sets")[1]

    pin = site.folder / "clcompat_set_pin"
    shutil.rmtree(pin / "ctz")
    mix = (pin / "mix/workaround.toml").read_text().replace('["mix"]', '["blend"]')
    write(pin, {"old/workaround.toml": workaround("old"), "polyfill.cl": ""})
    write(pin, {"mix/prelude.cl": "// as it was\n", "mix/workaround.toml": mix})
    reseal(pin)
    assert json.loads(command("sets", "--json")[1])["differences"] == {
        "added": ["ctz"],
        "dropped": ["old"],
        "changed": {"mix": ["trigger", "prelude.cl"]},
        "shared": ["polyfill.cl"],
    }
    lines = [" ".join(line.split()) for line in command("sets", "--diff")[1].splitlines()]
    assert {"add ctz", "drop old", "change mix: trigger, prelude.cl", "-// as it was"} <= set(lines)


def test_the_command_shows_what_differs_from_the_pin_of_a_library(project, command):
    command("freeze", "pin", "--library", "--name", "blur-cl", "--version", "1")
    pin = next((project / "pin").rglob("set.toml")).parent
    shutil.rmtree(pin / "ctz")
    reseal(pin)
    assert json.loads(command("sets", "--json", "pin")[1])["differences"]["added"] == ["ctz"]
    status, _, err = command("sets", "absent")
    assert (status, "absent" in err) == (2, True)


def test_the_command_still_lists_the_sets_when_require_fails(site, project, command):
    write(project, {"clcompat.toml": 'require = ["acme-cl"]'})
    status, out, err = command("sets")
    assert (status, "bundled with clcompat" in out, "wanted acme-cl" in err) == (1, True, True)


def test_the_command_reports_a_broken_set_without_a_traceback(site, command):
    site.add("extras", workarounds=["id = 3"])
    status, out, err = command("sets")
    assert (status, out) == (2, "")
    assert "workaround.toml: id: must be a string" in err
