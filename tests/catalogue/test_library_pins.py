"""The key `set`, and `freeze --library`."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
import tomlkit

import clcompat as cl
from clcompat._catalogue.installed import LIBRARY_GROUP

from .installing import plan, reseal, workaround, write


@pytest.fixture
def library(site, project, command, monkeypatch):
    """Freezes a library's pin that defines its name, and gives the folder of the set."""

    def run(name, install=True, more=""):
        with monkeypatch.context() as patch:
            config = f'{more}\nprelude = [{{ options = ["-D{name}"] }}]'
            patch.chdir(write(project / name, {"clcompat.toml": config}))
            assert command("freeze", "pin", "--library", "--name", name, "--version", "1")[0] == 0
        folder = project / name / f"pin/clcompat_set_{name}"
        if install:
            site.register(folder, LIBRARY_GROUP)
        return site.folder / folder.name if install else folder

    return run


def options(config=None):
    if config is None:
        return plan().options
    with cl.using(config):
        return plan().options


def test_library_pins_act_only_where_they_are_named(library, project, command):
    library("one"), library("two")
    assert [options(), options({"set": "one"}), options({"set": "Two"})] == [
        (),
        ("-Done",),
        ("-Dtwo",),
    ]
    package = tomllib.loads((project / "one/pin/pyproject.toml").read_text())["project"]
    assert list(package["entry-points"]) == [LIBRARY_GROUP]
    assert "dependencies" not in package
    status, out, _ = command("sets")
    assert (status, 'two 1  installed, and acts only where set = "two"' in out) == (0, True)


def test_set_may_be_a_path(library, project):
    folder = library("one", install=False)
    write(project, {"one/own.toml": 'set = "pin"'})
    for config in ({"set": folder}, {"set": folder.parent}, {"set": "one/pin"}, "one/own.toml"):
        assert options(config) == ("-Done",)


def test_a_project_may_choose_its_set_and_freeze_again(library, project, command):
    library("one", more='set = "one"')
    write(project, {"clcompat.toml": 'set = "one"\nprelude = [{ options = ["-Done"] }]'})
    assert options() == ("-Done",)
    assert [it["name"] for it in json.loads(command("sets", "--json")[1])["active"]] == ["one"]


def test_a_set_leaves_out_what_was_configured_for_another(library, site, project, command):
    library("one")
    write(project, {"clcompat.toml": 'require = "app"\nprelude = [{ options = ["-DAPP"] }]'})
    command("freeze", "app", "--name", "app", "--version", "1")
    site.register(project / "app/clcompat_set_app")
    site.add("extras", workarounds=[workaround("extra")])
    assert set(options()) == {"-DAPP", "-DEXTRA"}
    assert options({"set": "base"}) == ()
    assert set(options({"set": "one", "require": "extras"})) == {"-Done", "-DEXTRA"}
    with cl.using({"set": "one"}):
        assert options({"prelude": [{"options": ["-DINNER"]}]}) == ("-Done", "-DINNER")
        assert options({"set": "app"}) == ("-DAPP",)


def test_the_chosen_set_recognises_the_driver(library):
    folder = library("one")
    document = tomlkit.parse((folder / "set.toml").read_text())
    next(it for it in document["driver"] if it["name"] == "nvidia")["signs"] = []
    write(folder, {"set.toml": tomlkit.dumps(document)})
    reseal(folder)
    source = "int a = CLCOMPAT_DRIVER_NVIDIA;"
    assert "#define CLCOMPAT_DRIVER_NVIDIA" in plan(source).source
    with cl.using({"set": "one"}):
        assert "#define CLCOMPAT_DRIVER_NVIDIA" not in plan(source).source


def test_the_environment_may_name_what_only_some_sets_have(library, project, monkeypatch):
    write(project / "one/w/own", {"workaround.toml": workaround("own")})
    folder = library("one", more='workarounds = "w"')
    shutil.rmtree(folder / "mix")
    reseal(folder)
    assert "-DOWN" in options({"set": "one"})
    monkeypatch.setenv("CLCOMPAT_DISABLE", "own,mix")
    assert (options(), options({"set": "one"})) == ((), ("-Done",))
    monkeypatch.setenv("CLCOMPAT_DISABLE", "mixx")
    with pytest.raises(cl.ConfigError, match="CLCOMPAT_DISABLE"):
        options({"set": "one"})


def test_an_unknown_set_is_an_error(library, command):
    library("acme")
    with pytest.raises(cl.ConfigError, match=r"set: no installed set .*Did you mean 'acme'"):
        options({"set": "acne"})
    with pytest.raises(cl.ConfigError, match="is not a frozen folder"):
        options({"set": Path("gone")})
    arguments = "p", "--library", "--name", "b", "--version", "1", "--replaces", "acme"
    assert command("freeze", *arguments)[0] == 2
