import json
import re
import shutil
from pathlib import Path

import pytest

from ..drivers import DRIVERS, SIX
from ..effort import FULL
from .command import PROGRAMS, causes, compare, findings, left_out

UNFITTED = {"CLCOMPAT_DISABLE": "all"}  # or a group that is too large would be made to fit

slow = pytest.mark.skipif(not FULL, reason="runs with --full")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROGRAMS, tmp_path / "a földer"))


def line_of(text, name):
    lines = Path(name).read_text().split("\n")
    return f"{name}:{next(number for number, it in enumerate(lines, 1) if text in it)}"


def test_each_fault_of_a_pipeline_is_pinned_to_its_launch_and_cause():
    ran = compare("oclgrind rusticl", "--json", "--save", "saved", "pipeline.py")
    found = findings(ran)
    assert ran.returncode == 1 and ran.report["program_status"] == 0
    assert [(name, it["kind"], causes(it) - {"varies"}) for name, it in found.items()] == [
        ("built_in", "differs", {"clean"}),
        ("race", "differs", {"data-race"}),
        ("crash", "crashes", {"invalid-access"}),
        ("lock_step", "differs", {"data-race"}),
        ("accumulate", "unwritten", {"unwritten", "uninitialised"}),
    ]
    for name, finding in found.items():
        assert finding["sites"] == [line_of(f'kernels["{name}"]', "pipeline.py")]
    assert line_of("tile[i] +=", "pipeline.py") in str(found["lock_step"]["causes"])

    (argument,) = found["built_in"]["arguments"]
    first, worst = argument["first"], argument["worst"]
    assert (argument["name"], argument["elements"], *argument["differing"].values()) == ("x", 64, 2)
    assert (first["index"], *first["values"].values()) == ("x[6]", "2.0", "3.0")
    assert (worst["index"], *worst["values"].values()) == ("x[9]", "20.0", "30.0")
    assert ran.report["compared"]["healthy"] == 3 and left_out(ran) == {"later": {"healthy": 2}}

    Path("clcompat.py").write_text("raise ImportError")
    script, env = Path(found["built_in"]["saved"], "reproduce.py"), {"PYTHONPATH": Path.cwd()}
    assert "0 of 2 checked values differ" in DRIVERS["oclgrind"].output([script], env=env)
    again = DRIVERS["rusticl"].run([script], env=env)
    assert again.returncode == 1 and "at byte 24: 3.0, expected 2.0" in again.stdout


def test_every_kind_of_argument_is_replayed():
    ran = compare("oclgrind pocl3", "--json", "variety.py", "right")
    kernels = ["bodies", "twice", "overlap", "shifted", "picture", "generated"]
    assert (ran.returncode, ran.report["findings"]) == (0, [])
    assert ran.report["compared"] == dict.fromkeys(kernels, 1)
    assert left_out(ran) == {"binary": {"loaded": 1}}


def test_rounding_hides_no_fault_and_makes_no_finding():
    ran = compare("pocl7 oclgrind", "--json", "rounding.py")
    assert set(findings(ran)) == {"flag", "half_flag", "count", "index", "colour"}
    assert {it.split()[0] for it in ran.report["remarks"]} == {"lane", "widened", "bits", "pairs"}


def test_memory_that_nothing_wrote_is_found_in_pools_parts_and_tails():
    ran = compare("pocl7 rusticl", "--json", "unwritten.py")
    kinds = {name: it["kind"] for name, it in findings(ran).items()}
    assert kinds == dict.fromkeys(["pooled", "part", "short_copy"], "unwritten")
    (remark,) = ran.report["remarks"]
    assert remark.startswith("short_fill uses x past the 256 bytes")


@pytest.mark.drivers("oclgrind")
def test_the_sanitizer_knows_pools_and_parts_too(driver):
    ran = driver.run(["-m", "clcompat", "run", "--sanitize", "unwritten.py"])
    assert re.findall(r"in kernel (\w+)", ran.stdout + ran.stderr) == ["pooled", "part"]


def test_a_program_keeps_its_habits():
    ran = compare("rusticl oclgrind", "--json", "habits.py")
    assert (ran.returncode, ran.report["compared"]) == (0, {"k": 1})


@slow
def test_a_difference_is_named_by_the_type_of_its_argument():
    ran = compare("oclgrind pocl3", "--json", "variety.py", "wrong")
    assert {name: it["arguments"][0]["first"]["index"] for name, it in findings(ran).items()} == {
        "bodies": "out[2].place.s1",
        "twice": "out[0]",
        "overlap": "whole[0]",
        "shifted": "out[4]",
        "picture": "out[3, 1].s2",
        "generated": "y[2]",
    }


@slow
def test_a_program_that_dies_on_the_first_device_is_compared_up_to_there():
    ran = compare("pocl3 oclgrind", "--json", "--ignore", "race", "pipeline.py")
    found = findings(ran)
    assert list(found) == ["built_in", "crash"] and "SIGSEGV" in ran.report["program_fault"]
    assert causes(found["crash"]) == {"invalid-access"}
    assert left_out(ran) == {"ignored": {"race": 1}}


@slow
@pytest.mark.parametrize(
    ("name", "drivers", "kind", "cause"),
    [
        ("fast-math", "oclgrind pocl7", "differs", "fast-math"),
        ("optimiser", "oclgrind pocl7", "differs", "optimiser"),
        ("fused-sign", "rusticl pocl7", "differs", "contraction"),
        ("hang", "oclgrind pocl7", "hangs", "clean"),
        ("limit", "pocl7 oclgrind", "fails", "limit"),
        ("stack", "oclgrind pocl7", "crashes", "stack"),
    ],
)
def test_an_experiment_shows_the_cause(name, drivers, kind, cause):
    seconds = 15 if name == "hang" else 120
    env = UNFITTED if name == "limit" else None
    ran = compare(drivers, "--json", "--timeout", seconds, "sensitive.py", name, env=env)
    (finding,) = findings(ran).values()
    assert finding["kind"] == kind and cause in causes(finding)


@slow
def test_what_contraction_leaves_of_a_difference_passes_with_a_remark():
    ran = compare("rusticl pocl7", "sensitive.py", "fused")
    assert ran.returncode == 0 and "only by how a * b + c is rounded" in ran.stdout


@slow
def test_a_workaround_that_does_harm_is_named():
    Path("clcompat.toml").write_text('workarounds = "own"')
    Path("own/harmful").mkdir(parents=True)
    Path("own/harmful/prelude.cl").write_text("#undef rint\n#define rint round\n")
    Path("own/harmful/workaround.toml").write_text(
        'id = "harmful"\nsymptom = "None."\nwhen = { driver = "rusticl" }\n'
        'trigger = { names = ["rint"] }\naction = { prelude = "prelude.cl" }\n'
    )
    (finding,) = findings(compare("oclgrind rusticl", "--json", "sensitive.py", "rounds")).values()
    told = {it["id"]: it["text"] for it in finding["causes"]}
    assert re.fullmatch(r"on \S+ rusticl .*, it agrees with .* harmful off", told["workaround-off"])
    assert re.fullmatch(r"on \S+ oclgrind .*, it agrees with .* harmful on", told["workaround-on"])


@slow
def test_a_program_that_asks_for_a_limit_is_not_blamed_for_exceeding_it():
    ran = compare(
        "pocl7 oclgrind", "--json", "sensitive.py", "limit", "asking", env=UNFITTED, statuses=[2]
    )
    assert not findings(ran) and left_out(ran) == {"limit": {"k": 1}}


@slow
def test_a_lacking_image_format_is_a_finding_unless_the_program_is_ready_for_it():
    (finding,) = findings(compare("oclgrind pocl7", "--json", "texture.py")).values()
    assert "lacks the image format INTENSITY FLOAT" in str(finding["causes"])
    ran = compare("oclgrind pocl7", "--json", "texture.py", "asking", statuses=[2])
    assert not findings(ran) and left_out(ran) == {"limit": {"k": 1}}


@slow
def test_a_source_that_does_not_build_elsewhere_is_a_finding():
    ran = compare("oclgrind rusticl", "--save", "saved", "sensitive.py", "build")
    assert ran.returncode == 1
    last_error = (
        DRIVERS["rusticl"].run(["saved/build-1/reproduce.py"]).stderr.split("Traceback")[-1]
    )
    assert "'absent'" in last_error and "TypeError" not in last_error
    assert f"{line_of('.build(', 'sensitive.py')}: this source does not build on" in ran.stdout
    assert "'absent'" in ran.stdout and "1 launch whose source does not build: k" in ran.stdout


@slow
@pytest.mark.drivers("oclgrind")
def test_a_generated_source_is_built_with_a_gpu_s_compiler(driver, compiler):
    command = ["-m", "clcompat", "compare", "--compiler", compiler.name, "sensitive.py"]
    ran = driver.run([*command, "build"])
    assert ran.returncode == 1 and f"does not build on {compiler.name}\n" in ran.stdout
    assert "'absent'" in ran.stdout
    assert "0 findings in 1 build and 0 launches" in driver.output([*command, "slight"])


@slow
@pytest.mark.parametrize(
    ("options", "status"),
    [("", 1), ("--rtol 0.01", 0), ("--atol 0.01", 0), ("--ignore k:x", 0), ("--ignore k:y", 1)],
)
def test_options_let_a_difference_pass(options, status):
    ran = compare("oclgrind rusticl", *options.split(), "-m", "sensitive", "slight")
    assert ran.returncode == status


@slow
@pytest.mark.parametrize("first", ["pocl3", "pocl7", "intel", "rusticl"])
def test_any_driver_records_a_kernel_that_outlives_its_program(first):
    assert list(findings(compare(f"{first} oclgrind", "--json", "sensitive.py", "slight"))) == ["k"]


@slow
def test_what_cannot_be_recorded_is_named():
    ran = compare("pocl7 oclgrind", "--json", "--disk", 1, "foreign.py", statuses=[2])
    assert left_out(ran) == {"svm": {"shared": 1}, "too-large": {"large": 1}}


@slow
def test_pyopencl_s_own_kernels_agree():
    ran = compare("pocl7 intel rusticl", "--json", "arrays.py", timeout=1200)
    assert ran.report["findings"] == [] and len(ran.report["compared"]) > 10


@pytest.mark.drivers("oclgrind")
def test_a_launch_with_a_freed_argument_is_named_and_still_runs():
    ran = compare("rusticl oclgrind", "--json", "freed.py", statuses=[2])
    assert ran.report["program_status"] == 0 and left_out(ran) == {"freed": {"copy": 2}}
    assert "2 launches with an argument that the program freed" in ran.report["nothing_compared"]


@pytest.mark.drivers(*SIX)  # NVIDIA is not shown alone
def test_with_one_driver_it_says_how_to_get_a_second(driver):
    ran = driver.run(["-m", "clcompat", "compare", "pipeline.py"])
    assert ran.returncode == 2 and "pip install 'pyopencl[pocl,oclgrind]'" in ran.stderr
    assert "hides the installed drivers" in ran.stderr


@slow
@pytest.mark.drivers("pocl3")
def test_a_driver_that_is_registered_twice_counts_once(driver):
    command = ["-m", "clcompat", "compare", "--json", "--atol", 1, "sensitive.py", "slight"]
    report = json.loads(driver.output(command, env={"OCL_ICD_VENDORS": driver.icd.parent}))
    assert [it["label"].split()[1] for it in report["devices"]] == ["pocl", "oclgrind"]
