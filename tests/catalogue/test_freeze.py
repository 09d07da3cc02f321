"""What `clcompat freeze` writes, and what it leaves alone."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest

import clcompat as cl
from clcompat._catalogue.sets import BUNDLED, WorkaroundSet
from clcompat._config.settings import project_settings

from .installing import plan, reseal, workaround, write

PACKAGE = "clcompat_set_acme_cl"
SOURCE = '#include "lib.h"\nfloat f(float a) { return mix(a, M_PI, a) + LERP; }'
PROJECT = {
    "app/clcompat.toml": """
require = ["base"]
disable = ["mix"]
enable = ["demote-double"]
repair = false
workarounds = "cl/workarounds"

[[prelude]]
file = "cl/tiles.h"
options = ["-DTILE=8", "-I", "../third party"]
when = [{ driver = "apple", version = ">=1" }, { device_name = 'Ge\\w+"?' }]

[[prelude]]
text = '''
#include "cl/é.h" // \"\"\" \\
float gain(float x) { return 2 * x; }'''

[[prelude]]
replaces = "m-pi"
text = "#define M_PI 3.f"
""",
    "app/cl/tiles.h": '\ufeff#include "../../common/a.h"\r\n// #include "gone.h"\r\nint tiles;\r\n',
    "app/cl/é.h": "int accent;",
    "app/cl/unused.txt": "",
    "app/cl/workarounds/a/workaround.toml": (
        'id = "a-lerp"\nsymptom = "No LERP."\n[action]\nprelude = "prelude.cl"'
    ),
    "app/cl/workarounds/a/prelude.cl": '#include "../../lerp.h"',
    "app/cl/lerp.h": "#define LERP 1",
    "common/a.h": '#pragma once\n#include "a.h"\n#include <b.h>\nint a;',
    "third party/b.h": "int b;",
    "third party/lib.h": "int lib;",
}


@pytest.fixture
def freeze(site, command):
    def run(*more, folder="pin", version="1.0", status=0):
        result = command("freeze", folder, "--name", "Acme.CL", "--version", version, *more)
        assert result[0] == status, result
        return result[2]

    return run


@pytest.fixture
def pinned(site, project, freeze):
    """Freezes this configuration, and installs the result."""

    def run(text, **files):
        write(project, {"clcompat.toml": text, **files})
        freeze()
        site.register(project / "pin" / PACKAGE)

    return run


def contents(folder):
    return {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def code(found):
    return re.sub(r"(?m)^#line .*", "", found.source).split(), found.options


def test_the_package_is_the_bundled_set_under_a_new_name_and_has_no_code(project, freeze):
    assert freeze() == ""
    frozen, base = WorkaroundSet(project / "pin" / PACKAGE), WorkaroundSet(BUNDLED)
    assert frozen.provides == {"base": base.version, "acme-cl": "1.0"}
    assert frozen.table.data["stands_in_for"]["hash"] == base.digest
    assert [path.read_text() for path in (project / "pin").rglob("*.py")] == [""]
    metadata = tomllib.loads((project / "pin/pyproject.toml").read_text())["project"]
    assert metadata["entry-points"] == {"clcompat.sets": {"acme-cl": PACKAGE}}


def test_a_pin_alone_does_what_the_project_did(site, project, freeze, monkeypatch, tmp_path):
    devices = ["apple-nvidia-2014", "apple-m1-pro", "amd-catalyst-14.9", "nvidia-580"]
    write(project, PROJECT)
    monkeypatch.chdir(project / "app")
    before = [code(plan(SOURCE, device=device)) for device in devices]
    assert {"a;", "b;", "lib;", "accent;", "LERP", "3.f"} <= set(before[1][0])

    assert freeze(folder=tmp_path / "pin") == ""
    site.folder = site.folder / "with a space"  # so that headers are written in, as they were
    site.folder.mkdir()
    monkeypatch.syspath_prepend(site.folder)
    site.register(tmp_path / "pin" / PACKAGE)
    assert [code(plan(SOURCE, device=device)) for device in devices] == before

    monkeypatch.chdir(tmp_path)
    shutil.rmtree(project)
    assert [code(plan(SOURCE, device=device)) for device in devices] == before
    assert not project_settings().catalogue.repair
    assert not list(site.folder.rglob("unused.txt"))


def test_the_package_does_not_depend_on_where_the_project_is(project, freeze, monkeypatch):
    for place in ("here", "over/there"):
        write(project / place, PROJECT)
        monkeypatch.chdir(project / place / "app")
        freeze()
    assert contents(project / "here/app/pin") == contents(project / "over/there/app/pin")


def test_a_header_that_a_macro_names_travels(project, pinned):
    files = {"cl/a.h": '#define NAME "b.h"\n#include NAME', "cl/b.h": "int b;"}
    pinned('prelude = [{ file = "cl/a.h" }]', **files)
    assert (project / "pin" / PACKAGE / "_project/cl/b.h").read_text() == "int b;"


def test_an_include_folder_brings_its_headers_and_nothing_else(project, pinned, freeze):
    files = {"a.h": "", "data.bin": "", "env/pyvenv.cfg": "", "env/b.h": "", "empty/notes.txt": ""}
    pinned('prelude = [{ options = ["-I.", "-Iempty"] }]', **files)
    freeze()
    copied = contents(project / "pin" / PACKAGE / "_project")
    assert sorted(map(str, copied)) == ["a.h", "empty/.keep"]
    assert len(project_settings().catalogue.preludes) == 1


def test_a_workarounds_include_folder_travels(project, pinned):
    files = {"w/a/workaround.toml": workaround("a", option="-I../../inc"), "inc/b.h": "int b;"}
    pinned('workarounds = "w"', **files)
    (project / "clcompat.toml").unlink()
    shutil.rmtree(project / "inc")
    flag, folder = plan().options
    assert (flag, Path(folder, "b.h").read_text()) == ("-I", "int b;")


def test_a_header_that_cannot_travel_is_named(project, freeze):
    write(project, {"clcompat.toml": """prelude = [{ text = '#include "theirs.h"' }]"""})
    assert '#include "theirs.h" is not in the package' in freeze()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('text = "#define A 1"', 'text = "#define A 2"'),
        ('text = "int f(int x) { return 1; }"', 'text = "int g;\\nint f(int y) { return 2; }"'),
        ('options = ["-DA=1", "-w"]', 'options = ["-w", "-D", "A=2"]'),
        ('file = "a.h"\noptions = ["-DA=1"]', 'file = "./a.h"\noptions = ["-DB=2"]'),
        ('text = "#define A 1"', 'text = "#define A 2"\nwhen = { driver = "nvidia" }'),
    ],
)
def test_an_edited_prelude_takes_the_place_of_its_frozen_copy(project, pinned, before, after):
    pinned(f"[[prelude]]\n{before}", **{"a.h": "int a;"})
    write(project, {"clcompat.toml": f'[[prelude]]\ntext = ""\n[[prelude]]\n{after}'})
    assert plan().applied == ("clcompat.toml:prelude[1]", "clcompat.toml:prelude[2]")


def test_the_frozen_copy_stays_where_the_edited_one_does_not_match(project, pinned):
    pinned('prelude = [{ options = ["-DA=1"] }]')
    edited = 'prelude = [{ options = ["-DA=2"], when = { driver = "nvidia" } }]'
    write(project, {"clcompat.toml": edited})
    assert (plan().options, plan(device="apple-m1-pro").options) == (("-DA=2",), ("-DA=1",))


@pytest.mark.parametrize("new", ["#define B 2", "int b = A;", "real g(real x) { return A; }"])
def test_a_new_prelude_in_the_old_ones_place_does_not_displace_it(project, pinned, new):
    pinned('prelude = [{ text = "#define A 1" }, { text = "typedef float real;" }]')
    write(project, {"clcompat.toml": f'prelude = [{{ text = "{new}" }}]'})
    assert len(plan().applied) == 3


def test_a_librarys_file_of_the_same_name_does_not_displace_it(project, pinned):
    pinned('prelude = [{ file = "a.h" }]', **{"a.h": "int a;"})
    (project / "clcompat.toml").unlink()
    write(project, {"lib/a.h": "int b;", "lib/cl.toml": 'prelude = [{ file = "a.h" }]'})
    preludes = project_settings().layered("lib/cl.toml").catalogue.preludes
    assert [prelude.text.body for prelude in preludes] == ["int a;", "int b;"]


def test_freezing_takes_the_bundled_set_and_not_the_installed_pin(site, project, pinned, freeze):
    pinned("")
    shutil.rmtree(site.folder / PACKAGE / "mix")
    reseal(site.folder / PACKAGE)
    freeze(folder="again", version="2")
    assert (project / "again" / PACKAGE / "mix").is_dir()


def test_require_may_name_the_set_that_is_about_to_be_frozen(project, freeze):
    write(project, {"clcompat.toml": 'require = ["acme-cl==1.0"]'})
    assert freeze() == ""
    assert "wanted acme-cl==1.0, found" in freeze(version="1.1")


@pytest.mark.parametrize(
    "text", ['disable = ["theirs"]', 'workarounds = "w"'], ids=["named", "overruled"]
)
def test_a_pin_requires_the_extensions_that_the_project_refers_to(site, pinned, text):
    site.add("company", workarounds=[workaround("theirs")])
    site.add("unrelated")
    pinned(text, **{"w/a/workaround.toml": workaround("theirs", option="-DOURS")})
    assert "-DTHEIRS" not in plan().options
    assert WorkaroundSet(site.folder / PACKAGE).overrides.data["require"] == ["company"]


def test_a_frozen_workaround_and_a_later_extension_cannot_share_an_id(site, pinned):
    pinned('workarounds = "w"', **{"w/a/workaround.toml": workaround("same")})
    site.add("company", workarounds=[workaround("same")])
    with pytest.raises(cl.ConfigError, match="is claimed by"):
        plan()


def test_it_can_replace_another_pin(site, project, freeze):
    site.add("old", 'stands_in_for = { version = "2020.1" }')
    assert "add --replaces old" in freeze()
    freeze("--replaces", "old", version="2")
    site.register(project / "pin" / PACKAGE)
    assert [found.name for found in project_settings().catalogue.sets] == ["acme-cl"]


def test_the_environments_switches_are_not_frozen(project, freeze, monkeypatch):
    write(project, {"clcompat.toml": 'disable = ["ctz"]'})
    monkeypatch.setenv("CLCOMPAT_DISABLE", "all")
    assert "CLCOMPAT_DISABLE is not frozen" in freeze()
    assert WorkaroundSet(project / "pin" / PACKAGE).overrides.data == {"disable": ["ctz"]}


@pytest.mark.parametrize(("options", "cure"), [([], "Keep it"), (["--library"], "beside `set`")])
def test_it_says_that_advertise_is_left_out(project, freeze, options, cure):
    write(project, {"clcompat.toml": 'advertise = ["cl_khr_fp64"]'})
    said = freeze(*options)
    assert "`advertise` (cl_khr_fp64) is left out" in said and cure in said


def test_freezing_again_gives_what_a_new_folder_would_and_says_what_went(project, freeze):
    write(project, {"clcompat.toml": 'workarounds = "w"', "w/a/workaround.toml": workaround("a")})
    freeze()
    write(project, {"clcompat.toml": ""})
    notes = freeze()
    assert "left out: workaround a" in notes
    assert "Give a new --version" in notes
    freeze(folder="new")
    assert contents(project / "pin") == contents(project / "new")
    assert not (project / "pin" / PACKAGE / "_project").exists()


def test_freezing_again_works_after_version_control_changed_the_line_endings(project, freeze):
    freeze()
    first = contents(project / "pin")
    write(project / "pin", {name: it.replace(b"\n", b"\r\n") for name, it in first.items()})
    assert freeze() == ""
    assert contents(project / "pin") == first


def test_a_folders_other_content_stays(project, freeze):
    theirs = {"README.md": "ours", ".git/HEAD": "main", f"{PACKAGE}/notes.txt": "why"}
    write(project / "pin", theirs)
    freeze()
    freeze(version="2")
    assert {name: (project / "pin" / name).read_text() for name in theirs} == theirs


@pytest.mark.parametrize("name", ["pyproject.toml", "frozen.sha256", PACKAGE])
def test_nothing_is_written_if_a_file_is_in_the_way(project, freeze, name):
    before = contents(write(project / "pin", {name: "theirs"}))
    assert f"pin/{name}: " in freeze(status=2)
    assert contents(project / "pin") == before


@pytest.mark.parametrize("name", ["pyproject.toml", f"{PACKAGE}/mix/prelude.cl"])
def test_nothing_is_written_if_a_frozen_file_was_edited(project, freeze, name):
    freeze()
    before = contents(write(project / "pin", {name: "edited"}))
    assert f"{name}: was changed after the last freeze" in freeze(version="2", status=2)
    assert contents(project / "pin") == before


def test_a_link_is_not_written_through(project, freeze):
    write(project, {"pin/README.md": "", "elsewhere/README.md": ""})
    (project / "pin" / PACKAGE).symlink_to(project / "elsewhere")
    assert "is in the way" in freeze(status=2)


def test_another_set_in_the_folder_stays(project, freeze):
    freeze()
    before = contents(project / "pin")
    assert "is another set" in freeze("--name", "other", status=2)
    assert contents(project / "pin") == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--name", "acme cl"], "is not a package name"),
        (["--name", "../up"], "is not a package name"),
        (["--name", "base"], "is taken"),
        (["--name", "NumPy"], "is taken"),
        (["--version", "first"], "is not a version"),
        (["--replaces", "acme-cl"], "is this set"),
    ],
)
def test_a_wrong_call_writes_nothing(project, freeze, arguments, words):
    assert words in freeze(*arguments, status=2)
    assert not (project / "pin").exists()


@pytest.mark.parametrize(
    ("text", "folder", "words"),
    [
        ('disable = ["mixx"]', "pin", "clcompat.toml: disable: "),
        ('require = ["base=>1"]', "pin", "clcompat.toml: require: "),
        ('cache-binaries = "yes"', "pin", "clcompat.toml: cache-binaries: "),
        ('prelude = [{ options = ["-D"] }]', "pin", "clcompat.toml: prelude[1].options: "),
        ('workarounds = "w"', "w/pin", "is among the project's workarounds"),
        ("", "clcompat.toml", "is not a folder"),
        ("", "clcompat.toml/pin", "Not a directory"),
    ],
)
def test_a_fault_in_the_project_writes_nothing(project, freeze, text, folder, words):
    before = contents(write(project, {"clcompat.toml": text, "w/README.md": ""}))
    assert words in freeze(folder=folder, status=2)
    assert contents(project) == before
