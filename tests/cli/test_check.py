import io
import re
import shlex
from pathlib import Path

import pytest

from ..drivers import DRIVERS
from ..effort import FULL

KERNELS = {
    "a_crash.cl": "#pragma clang __debug crash\nkernel void k() {}\n",
    "clean.cl": "kernel void k(global int *out) { out[0] = 1; }\n",
    "repaired.cl": "const int n = 1;\nkernel void k(global int *out) { out[0] = n; }\n",
    "wrong.cl": "kernel void k(global int *out) {\n    out[0] = absent;\n}\n",
}


@pytest.fixture
def kernels(folder, monkeypatch):
    (folder / "kernels").mkdir()
    monkeypatch.chdir(folder / "kernels")
    for name, source in KERNELS.items():
        Path(name).write_text(source)


@pytest.mark.drivers("oclgrind")
def test_each_file_builds_as_it_is_or_with_workarounds_or_fails(clcompat, kernels):
    ran = clcompat("check", ".", "--json")
    crash, clean, repaired, wrong = ran.json["builds"]
    assert ran.status == 1
    assert crash["status"] == "fails" and "the driver crashed" in crash["message"]
    assert clean["status"] == "as-is"
    assert repaired["workarounds"] == ["program-scope-constant"] and not repaired["builds_without"]
    assert wrong["status"] == "fails" and wrong["message"].startswith("wrong.cl:2:14: error")


@pytest.mark.drivers("pocl3")
def test_the_matrix_has_every_installed_driver(clcompat, kernels):
    wheels = {"OCL_ICD_VENDORS": DRIVERS["pocl3"].icd.parent, "COLUMNS": 200}
    ran = clcompat("check", "clean.cl", "repaired.cl", env=wheels)
    heads, clean, repaired = ran.out.splitlines()[:3]
    assert ran.status == 0
    assert "pocl 3.0" in heads and "oclgrind" in heads
    assert clean.count("builds as it is") >= 2
    assert repaired.count("builds with program-scope-constant") >= 2


@pytest.mark.drivers("oclgrind")
def test_a_wide_matrix_keeps_one_line_for_each_file(clcompat, kernels):
    names = [f"{'long-' * 14}{number}.cl" for number in range(50 if FULL else 4)]
    for number, name in enumerate(names):
        Path(name).write_text(KERNELS["repaired.cl" if number == 1 else "clean.cl"])
    lines = clcompat("check", *names, env={"COLUMNS": 80}).out.splitlines()
    assert [it.split() for it in lines[1:3]] == [[names[0], "ok"], [names[1], "1"]]
    assert "   1  program-scope-constant" in lines
    assert len(lines) < len(names) + 10 and max(map(len, lines)) <= 100


@pytest.mark.parametrize("name", ["-", "table.ocl", "table", "table.h", "table.py"])
def test_a_source_may_have_any_suffix_or_come_from_standard_input(here, monkeypatch, name):
    text = Path("table.cl").read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbf" + text)))
    Path(name).write_bytes(b"" if name == "-" else text)
    wanted = here("check", "--lint-only", "table.cl").out
    shown = "<stdin>" if name == "-" else name
    assert here("check", "--lint-only", name).out == wanted.replace("table.cl", shown)


@pytest.mark.parametrize(("name", "status"), [("average.cl", 0), ("table.cl", 1)])
def test_with_no_driver_the_lints_decide(without_drivers, name, status):
    ran = without_drivers("check", name)
    assert ran.status == status
    assert "only the lints ran" in ran.err


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("bom.cl", lambda text: "\ufeff" + text),
        ("crlf.cl", lambda text: text.replace("\n", "\r\n")),
        ("comment.cl", lambda text: text.replace(";", "; // größer")),
        ("a földer/LOUD.CL", str),
    ],
)
def test_how_a_file_was_saved_changes_nothing(here, folder, name, change):
    path = folder / "saved" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(change((folder / "table.cl").read_text()).encode())
    wanted = here("check", "--lint-only", "table.cl").out.replace("table.cl", f"saved/{name}")
    assert here("check", "--lint-only", "saved").out == wanted


def test_a_header_s_finding_is_reported_once(here, folder):
    (folder / "t.h").write_text("constant char t = {1, 2};\n")
    for name in ("a.cl", "b.cl"):
        (folder / name).write_text('#include "t.h"\n')
    assert len(here("check", "--lint-only", "--json", "a.cl", "b.cl").json["lints"]) == 1


def test_a_silenced_line_passes(here, folder):
    path = folder / "bits.cl"
    path.write_text(path.read_text().replace("22;", "22; // clcompat: ignore[shift-overflow]"))
    assert here("check", "--lint-only", "bits.cl").status == 0


def test_a_file_that_cannot_be_linted_is_named(here, folder):
    (folder / "half.cl").write_text("kernel void k() {")
    ran = here("check", "--lint-only", "half.cl")
    assert "half.cl was not linted" in ran.err and "1 not linted" in ran.out


def test_the_pre_commit_hooks_fail_on_a_finding(without_drivers):
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    entries = re.findall(r"entry: clcompat (.*)", hooks)
    assert [without_drivers(*shlex.split(it), "bits.cl").status for it in entries] == [1, 1]
