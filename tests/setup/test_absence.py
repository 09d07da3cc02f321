"""With no device, the error has the causes that the files show, and no others."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from clcompat._system.icd import absence, hardware, loaders, problems

from ..drivers import DRIVERS

CALLS = """
import json, sys, pyopencl
if sys.argv[1] != "plain":
    import clcompat
if sys.argv[1] == "install":
    clcompat.install()
cl = clcompat if sys.argv[1] == "import" else pyopencl
calls = ["get_platforms()[0].get_devices()[0]", "create_some_context(False)",
         "choose_devices(False)", "Context()", "Context(dev_type=4)"]
errors = []
for call in calls:
    try:
        eval("cl." + call)
    except Exception as error:
        has_code = hasattr(error.args[0], "code")
        errors.append([type(error).__name__, error.code if has_code else None, str(error)])
print(json.dumps(errors))
"""


def problem_of(file):
    loader = loaders.current()
    return problems.of_entry(loader.read(file), loader.search())


@pytest.mark.parametrize("has_platform", [False, True])
def test_each_call_gives_the_cause_in_pyopencls_own_error(machine, has_platform):
    if has_platform:
        entry, cause = machine.driver("Rusticl", ON_DEVICES="return -1"), "Set RUSTICL_ENABLE="
    else:
        entry, cause = machine.entry("gone", "libgone.so"), "libgone.so, which is missing"
    plain, *ours = (
        json.loads(machine.python("-c", CALLS, how, only=entry).stdout)
        for how in ("plain", "import", "install")
    )
    assert len(plain) == 5
    for errors in ours:
        for (kind, code, text), (plain_kind, plain_code, _) in zip(errors, plain, strict=True):
            assert kind == plain_kind and plain_code in (None, code)
            assert text.count(cause) == 1


def test_a_pyopencl_that_cannot_be_imported_gets_advice_too(machine):
    (machine.folder / "pyopencl.py").write_text("raise ImportError('DLL load failed: no module')")
    assert "OpenCL.dll" in machine.python("-m", "clcompat", "why", "DLL load failed").stderr


def test_a_healthy_start_looks_at_nothing(machine):
    script = "import sys, clcompat; [device] = clcompat.get_platforms()[0].get_devices();"
    script += "print(device.name, *sys.modules)"
    said = machine.python("-c", script, only=machine.driver("good")).stdout
    assert said.startswith("good ") and "_system.icd" not in said


@pytest.mark.parametrize(
    "command",
    ["devices", "doctor", "check k.cl", "show k.cl", "compare app.py", "run --device 0 app.py"],
)
def test_a_command_gives_the_cause(machine, command):
    (machine.folder / "k.cl").write_text("kernel void k() {}")
    (machine.folder / "app.py").touch()
    ran = machine.python(
        "-m", "clcompat", *command.split(), only=machine.entry("gone", "libgone.so")
    )
    assert "libgone.so, which is missing" in ran.stdout + ran.stderr


@pytest.mark.parametrize(
    ("saved", "flaw"),
    [
        (lambda name: b"", "is empty"),
        (lambda name: f"{name}\r\n".encode(), "CRLF"),
        (lambda name: f"{name}\n".encode("utf-8-sig"), "BOM"),
        (lambda name: f"{name}\n".encode("utf-16"), "UTF-16"),
        (lambda name: f"{name} \n".encode(), "white space"),
        (lambda name: f"\n{name}\n".encode(), "just the name"),
        (lambda name: name.read_bytes(), "just the name"),
    ],
)
def test_an_entry_that_is_badly_saved(machine, saved, flaw):
    problem = problem_of(machine.entry("good", saved(machine.library("good"))))
    assert problem.id == "garbled-entry" and flaw in problem.cause


def test_an_entry_that_is_not_there(machine):
    (machine.vendors / "link.icd").symlink_to("gone.icd")
    assert "is a link to gone.icd" in problem_of(machine.vendors / "link.icd").cause
    assert "does not exist" in problem_of(machine.vendors / "none.icd").cause


def test_a_library_that_lacks_another_at_any_depth(machine, monkeypatch):
    linking = ["-Wl,--no-as-needed", f"-L{machine.folder}", "-Wl,-rpath,$ORIGIN"]
    deep = machine.library("deep")
    machine.library("middle", *linking, "-ldeep")
    entry = machine.driver("top", *linking, "-lmiddle")
    assert problem_of(entry) is None
    deep.rename(machine.vendors / deep.name)
    assert "needs libdeep.so," in problem_of(entry).cause
    monkeypatch.setenv("LD_LIBRARY_PATH", str(machine.vendors))
    assert problem_of(entry) is None


def test_a_library_for_another_processor(machine):
    library = machine.library("arm")
    content = library.read_bytes()
    library.write_bytes(content[:18] + (243).to_bytes(2, "little") + content[20:])
    assert "is for 64-bit RISC-V, and this" in problem_of(machine.entry("arm", library)).cause


@pytest.mark.parametrize("kept", [0, 30, 2000])
def test_a_library_that_is_cut_short(machine, kept):
    library = machine.library("short")
    library.write_bytes(library.read_bytes()[:kept])
    assert problem_of(machine.entry("short", library)).id == "damaged-library"


def test_nothing_is_wrong_with_a_driver_that_works(driver, monkeypatch):
    if driver.python != DRIVERS["pocl3"].python:
        pytest.skip("its libraries are found through another Python")
    for name, value in driver.extra.items():
        monkeypatch.setenv(name, value)
    assert problem_of(driver.icd) is None


def test_no_cause_is_made_up_for_a_driver_without_hardware(machine, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(machine.driver("idle", ON_DEVICES="return -1")))
    said = absence.explanation()
    assert "No device came from idle.icd" in said
    assert not any(word in said for word in ("RUSTICL", "cache", "missing", "permission"))


@pytest.mark.parametrize(
    ("name", "variable"), [("pocl", "POCL_DEVICES"), ("nvidia-opencl", "CUDA_VISIBLE_DEVICES")]
)
def test_a_variable_that_chooses_no_device(machine, monkeypatch, name, variable):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(machine.driver(name, ON_DEVICES="return -1")))
    monkeypatch.setenv(variable, "")
    first_cause = absence.explanation().removeprefix(absence.HEADLINE).strip().split("\n")[0]
    assert f"lists no device with {variable}=''" in first_cause


def without_privilege(script, *arguments, **variables):
    """What Python prints as errors, in a process that has to heed permissions even as root."""
    dropping = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search"]
    command = [*(dropping if os.geteuid() == 0 else []), sys.executable, "-c", script, *arguments]
    environment = {**os.environ, **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True).stderr


def test_a_folder_that_may_not_be_opened(machine):
    closed = machine.folder / "closed"
    closed.mkdir()
    entry = machine.entry("good", machine.library("good").rename(closed / "libgood.so"))
    script = "import sys; from clcompat._system.icd import absence; sys.exit(absence.explanation())"
    closed.chmod(0)
    of_library = without_privilege(script, OCL_ICD_VENDORS=str(entry))
    of_entries = without_privilege(script, OCL_ICD_VENDORS=str(closed))
    closed.chmod(0o700)
    assert "libgood.so, in a folder that you may not open" in of_library
    assert f"registered in {closed}, which you may not open" in of_entries


def test_a_variable_that_hides_drivers(machine, monkeypatch):
    machine.driver("good")
    machine.entry("broken", "libgone.so")
    loader = loaders.current()._replace(folder=machine.vendors, wheels=None)
    monkeypatch.setattr(loaders, "current", lambda: loader)
    monkeypatch.setenv("OCL_ICD_VENDORS", "/no/such/folder")
    said = absence.explanation()
    assert "OCL_ICD_VENDORS=/no/such/folder hides the installed drivers good.icd. Unset" in said
    assert "names /no/such/folder, which does not exist" in said


def test_a_wheels_loader_does_not_look_in_a_conda_environment(machine, monkeypatch):
    folder = machine.folder / "env/etc/OpenCL/vendors"
    folder.mkdir(parents=True)
    shutil.move(machine.driver("good"), folder)
    monkeypatch.setenv("CONDA_PREFIX", str(machine.folder / "env"))
    assert f"which has good.icd. Set OCL_ICD_VENDORS={folder}." in absence.explanation()


@pytest.mark.drivers("pocl7")
def test_condas_loader_does_not_look_in_the_systems_folder(driver, machine):
    """That environment's own loader is moved to a new prefix, as conda would install it."""
    old, new = driver.icd.parents[3], machine.folder / "env"
    for folder in ("lib", "conda-meta", "etc/OpenCL/vendors"):
        (new / folder).mkdir(parents=True)
    content, place = (old / "lib/libOpenCL.so.1").read_bytes(), bytes(new / "etc/OpenCL/vendors")
    start = content.index(bytes(driver.icd.parent))
    moved = content[:start] + place + b"\0" + content[start + len(place) + 1 :]
    (new / "lib/libOpenCL.so.1").write_bytes(moved)
    machine.driver("good")
    script = (
        "import os, sys, pathlib, clcompat; from clcompat._system.icd import loaders;"
        "loaders.SYSTEM_FOLDER = pathlib.Path(os.environ.pop('OCL_ICD_VENDORS'));"
        "print(clcompat.get_platforms()[0].name, len(loaders.current().entries()))"
    )
    preloaded = {"LD_PRELOAD": new / "lib/libOpenCL.so.1"}
    said = machine.python("-c", script, **preloaded).stderr
    assert "which has good.icd. Run `conda install -c conda-forge ocl-icd-system`" in said
    (new / "etc/OpenCL/vendors/ocl-icd-system").symlink_to(machine.vendors)  # as that package does
    assert machine.python("-c", script, **preloaded).stdout == "good 1\n"


def test_nvidias_driver_without_an_entry(machine, monkeypatch):
    machine.library("nvidia").rename(machine.folder / "libnvidia-opencl.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(machine.folder))
    loader = loaders.current()._replace(folder=machine.vendors)
    monkeypatch.setattr(loaders, "current", lambda: loader)
    assert "no .icd file names it" in absence.explanation()
    machine.entry("nvidia", "libnvidia-opencl.so.1")
    assert "no .icd file names it" not in absence.explanation()


def test_device_files_that_may_not_be_opened(machine):
    (hardware.DEVICES / "dri").mkdir(parents=True)
    modes = {"dri/renderD128": 0o060, "dri/renderD129": 0o666, "kfd": 0o060, "nvidia0": 0o400}
    for name, mode in modes.items():
        (hardware.DEVICES / name).touch()
        (hardware.DEVICES / name).chmod(mode)
    if is_root := os.geteuid() == 0:
        shutil.chown(hardware.DEVICES / "dri/renderD128", group="video")
        os.chown(hardware.DEVICES / "kfd", -1, 54321)
    script = (
        "import sys, pathlib, clcompat; from clcompat._system.icd import hardware;"
        "hardware.DEVICES = pathlib.Path(sys.argv[1]); clcompat.get_platforms()"
    )
    said = without_privilege(script, hardware.DEVICES, OCL_ICD_VENDORS="none.icd")
    assert "no permission to open" in said
    assert [name in said for name in modes] == [True, False, True, True]
    assert not is_root or ("usermod -aG video" in said and "--group-add 54321" in said)


@pytest.mark.drivers("rusticl")
def test_rusticl_is_told_the_name_of_the_gpus_driver(driver, machine, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(driver.icd))
    assert "Set RUSTICL_ENABLE=llvmpipe" in absence.explanation()
    (hardware.CARDS / "renderD128/device").mkdir(parents=True)
    (hardware.CARDS / "amdgpu").mkdir()
    (hardware.CARDS / "renderD128/device/driver").symlink_to("../../amdgpu")
    assert "Set RUSTICL_ENABLE=radeonsi" in absence.explanation()


@pytest.mark.drivers("pocl3", "pocl7")
@pytest.mark.parametrize("variable", ["POCL_CACHE_DIR", "XDG_CACHE_HOME"])
def test_pocl_without_a_cache_folder(driver, tmp_path, monkeypatch, variable):
    monkeypatch.delenv("POCL_CACHE_DIR")
    (tmp_path / "file").touch()
    script = "import clcompat; clcompat.create_some_context(False)"
    said = driver.run(["-c", script], env={variable: tmp_path / "file/cache"}).stderr
    assert f"PoCL cannot write to its cache folder '{tmp_path}/file/cache" in said
    assert "pip install" not in said
