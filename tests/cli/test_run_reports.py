"""What `run` tells of a program: builds, slow steps, and the extensions that it was denied."""

import json
import os
import subprocess
import sys
import tempfile

import pytest

from clcompat._runtime import slow_steps
from clcompat._tools.run import programs, progress
from clcompat._tools.run.journal import VARIABLE, Journal
from clcompat._tools.run.summary import summary

on_oclgrind = pytest.mark.drivers("oclgrind")
on_rusticl = pytest.mark.drivers("rusticl")  # it has no doubles

START = """
import os, sys, numpy as np, pyopencl as cl, pyopencl.array, pyopencl.characterize
context = cl.create_some_context(interactive=False)
queue, device = cl.CommandQueue(context), context.devices[0]
"""

# As MOT does, it gives up in silence.
DOUBLES = """
if "cl_khr_fp64" in device.extensions.strip().split(" "):
    out = cl.array.empty(queue, 1, np.float64)
    source = "kernel void third(global double *x) { *x = 1.0 / 3; }"
    cl.Program(context, source).build().third(queue, (1,), None, out.data)
    print(out.get()[0] == 1 / 3)
"""

# Each runs in a fork of its own, since a process tells of an extension once.
QUESTIONS = """
def has(name):
    return name in device.extensions

WANTED = ("cl_khr_subgroups", "cl_khr_gl_sharing")
def width(): return device.native_vector_width_double
def preferred(): return device.preferred_vector_width_half
def config(): return device.double_fp_config
def info(): return device.get_info(cl.device_info.PREFERRED_VECTOR_WIDTH_DOUBLE)
def listed(): return "cl_khr_fp16" in device.get_info(cl.device_info.EXTENSIONS)
def part(): return any("fp64" in name for name in device.extensions.split())
def pattern(): return __import__("re").search("cl_(khr|amd)_fp64", device.extensions)
def helper(): return has("cl_khr_int64_base_atomics")
def table(): return [name for name in WANTED if name in device.extensions]
def versions(): return "cl_khr_fp64" in [item.name for item in device.extensions_with_version]
def feature(): return "__opencl_c_fp64" in [item.name for item in device.opencl_c_features]
def support(): return cl.characterize.has_double_support(device)
def foreign(): return "cl_nv_device_attribute_query" in device.extensions
def present(): return "cl_khr_byte_addressable_store" in device.extensions
def floats(): return device.native_vector_width_float
def arrays(): return cl.array.empty(queue, 0, np.float32) + 1

arrays()  # pyopencl asks, and remembers the answer
for name in sys.argv[1:]:
    if not (pid := os.fork()):
        globals()[name]()
        os._exit(0)
    os.waitpid(pid, 0)
    print(name, pid)
"""
MEANT = {
    **dict.fromkeys(["width", "config", "info", "part", "versions"], "cl_khr_fp64"),
    **dict.fromkeys(["feature", "support", "pattern"], "cl_khr_fp64"),
    **dict.fromkeys(["preferred", "listed"], "cl_khr_fp16"),
    **dict.fromkeys(["foreign", "present", "floats", "arrays"], ""),
    "helper": "cl_khr_int64_base_atomics",
    "table": "cl_khr_subgroups",
}

BUSY = """
def build(name, body):
    source = "const int n = 7; kernel void %s(global int *x) { %s }" % (name, body)
    return cl.Kernel(cl.Program(context, source).build(), name)

if not os.fork():
    build("forked", "*x = n;")
    os._exit(0)
os.wait()
cl.Program(context, "kernel void halves(global half *x) { *x += *x; }").build()
out = cl.array.empty(queue, 2048, np.int32)
build("wide", "x[get_global_id(0)] = get_local_id(0);")(queue, (2048,), (2048,), out.data)
print(out.get()[-1], flush=True)
os.abort()
"""

LAUNCHES = """
from clcompat._pyopencl import launches
plain = launches._beneath
program = cl.Program(context, "kernel void one() {} kernel void other() {}").build()
kernel = cl.Kernel(program, "one")
assert not hasattr(program, "absent")
for _ in range(1002):
    kernel(queue, (1,), None)
queue.finish()
queue.finish()
assert launches._beneath is plain
cl.enqueue_nd_range_kernel(queue, program.other, (1,), None).wait()
program.other(queue, (1,), None).wait()
"""

ALONE = """
import sys, threading, clcompat as cl
from clcompat._runtime import building, slow_steps
work_out = building.Builder._work_out

def slowly(*args):
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.join()
    return work_out(*args)

building.Builder._work_out, slow_steps.PATIENCE_SECONDS = slowly, 0
context = cl.create_some_context(interactive=False)
sys.stderr.isatty = lambda: False
cl.Program(context, "kernel void unseen() {}").build()
sys.stderr.isatty = lambda: True
cl.Program(context, "kernel void seen() {}").build()
print(threading.active_count())
"""

UNTIDY = """
import os
kept = {name: value for name, value in os.environ.items() if not name.startswith("CLCOMPAT_RUN")}
os.environ.clear()
os.environ.update(kept)
import pyopencl as cl
cl.Program(cl.create_some_context(interactive=False), "kernel void k() {}").build()
os.rmdir(os.getcwd())
"""


def journalled(driver, folder, script, *arguments, shows_progress=False):
    """What a script prints under `run`, and the entries of its journal."""
    (folder / "app.py").write_text(START + script)
    (folder / "journal").touch()
    journal = Journal(str(folder / "journal"), False, shows_progress)
    env = {"PYTHONPATH": programs.environment()["PYTHONPATH"], VARIABLE: json.dumps(journal)}
    return driver.output(["app.py", *arguments], env=env), journal.read()[0]


@on_rusticl
def test_a_program_that_was_denied_doubles_is_told_what_cures_it(clcompat, folder):
    (folder / "app.py").write_text(START + DOUBLES)
    denied = clcompat("run", "app.py")
    assert (denied.status, denied.out) == (0, "")
    assert "about cl_khr_fp64, and was told no (extensions, at app.py:6)" in denied.err
    assert "clcompat run --advertise cl_khr_fp64" in denied.err
    cured = clcompat("run", "--advertise", "cl_khr_fp64", "app.py")
    assert cured.out == "True\n" and "told no" not in cured.err


@on_rusticl
def test_each_way_of_asking_names_its_extension_and_no_other(driver, folder):
    out, entries = journalled(driver, folder, QUESTIONS, *MEANT)
    pids = {int(pid): name for name, pid in map(str.split, out.splitlines())}
    found = dict.fromkeys(MEANT, "")
    for entry in entries:
        if entry["event"] == "denied":
            found[pids[entry["pid"]]] += entry["extension"]
    assert found == MEANT


@on_rusticl
def test_a_list_that_one_module_keeps_for_another_counts_as_a_question(clcompat, folder):
    (folder / "solver/devices").mkdir(parents=True)
    (folder / "solver/devices/kept.py").write_text(START + "listed = device.extensions.split()")
    (folder / "solver/__init__.py").write_text(
        "from .devices.kept import listed\nassert 'cl_khr_fp64' in listed"
    )
    (folder / "app.py").write_text("import solver")
    ran = clcompat("run", "app.py")
    assert ran.status == 1 and "clcompat run --advertise cl_khr_fp64 ..." in ran.err


@pytest.mark.parametrize(
    ("events", "has_failed", "is_advised"),
    [
        ("denied building", False, False),
        ("denied building denied", False, False),  # a further process asks, and has no work
        ("denied building", True, True),
        ("denied", False, True),
        ("building denied", False, True),
    ],
)
def test_advice_comes_only_after_a_failure_or_no_later_build(events, has_failed, is_advised):
    denial = {"extension": "cl_khr_fp16", "device": "D", "query": "extensions", "at": "a.py:1"}
    entries = [{"event": event, **denial} for event in ["imported", *events.split()]]
    text = "\n".join(summary(entries, has_failed, is_verbose=False))
    assert ("--advertise cl_khr_fp16" in text) == is_advised and bool(text) == is_advised


@on_rusticl
def test_a_build_after_the_question_counts_though_one_came_before(driver, folder):
    build = "cl.Program(context, 'kernel void k() {}').build()\n"
    _, entries = journalled(driver, folder, build + "device.double_fp_config\n" + build)
    assert [entry["event"] for entry in entries[1:]] == ["building", "denied", "building"]


@on_rusticl
def test_advertise_adds_to_the_project_and_reaches_children(clcompat, folder):
    (folder / "clcompat.toml").write_text('advertise = ["cl_khr_fp16"]')
    (folder / "child.py").write_text(START + "print(device.extensions)")
    (folder / "app.py").write_text("import os, sys; os.system(f'{sys.executable} child.py')")
    options = ["--advertise", "cl_khr_fp64", "--advertise", "cl_khr_subgroups"]
    ran = clcompat("run", *options, "app.py", env={"CLCOMPAT_ADVERTISE": "cl_khr_subgroup_ballot"})
    wanted = {"cl_khr_fp16", "cl_khr_fp64", "cl_khr_subgroups", "cl_khr_subgroup_ballot"}
    assert wanted <= set(ran.out.split())


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("fp64", "cannot emulate 'fp64'. Did you mean 'cl_khr_fp64'?"),
        ("cl_khr_gl_sharing", "cannot emulate 'cl_khr_gl_sharing'. Choose from: "),
        ("cl_khr_fp16", "needs the workaround emulate-half, which is disabled"),
    ],
)
def test_what_cannot_be_advertised_is_an_error(here, folder, name, said):
    (folder / "project").mkdir()
    (folder / "project/clcompat.toml").write_text('disable = ["emulate-half"]')
    (folder / "project/app.py").touch()
    ran = here("run", "--advertise", name, "project/app.py")
    assert ran.status == 2 and said in ran.err


@on_oclgrind
def test_verbose_lists_all_processes_after_a_crash_cold_and_warm(clcompat, folder):
    (folder / "app.py").write_text(START + BUSY)
    for _ in ("cold", "warm"):
        ran = clcompat("run", "-v", "app.py", env={"CLCOMPAT_CACHE_DIR": folder / "cache"})
        text = " ".join(ran.err.split())
        assert (ran.status, ran.out) == (1, "2047\n")
        assert "3 builds for Oclgrind Simulator" in text and "in 2 processes" in text
        assert "built app.py:8: forked, wide (2 builds, " in text
        assert ", in forked, wide (2 builds): " in text.partition(" repaired ")[2]
        assert "emulated emulate-half, in halves: " in text
        assert "fitted wide: groups of (2048" in text


def test_hundreds_of_programs_take_a_few_lines():
    common = {"event": "built", "step": "build", "pid": 1, "devices": ["D"], "has_failed": False}
    entries = [
        {**common, "at": f"a.py:{n % 50}", "kernels": [f"k{n}"], "seconds": n, "reasons": {"x": ""}}
        for n in range(500)
    ]
    lines = list(summary([{"event": "building"}, *entries], False, is_verbose=True))
    assert len(lines) < 20 and "500 builds" in lines[0] and "a.py:49: " in lines[1]


def test_run_says_when_nothing_went_through_pyopencl(here, folder):
    (folder / "app.py").write_text("import ctypes")
    ran = here("run", "app.py")
    assert (ran.status, ran.out) == (0, "") and "nothing went through pyopencl" in ran.err


@on_oclgrind
@pytest.mark.parametrize("disabled", ["", "all"])
def test_run_says_nothing_of_a_program_that_builds(clcompat, folder, disabled):
    (folder / "app.py").write_text(START + "cl.Program(context, 'kernel void k() {}').build()")
    ran = clcompat("run", "app.py", env={"CLCOMPAT_DISABLE": disabled})
    assert (ran.status, ran.err) == (0, "")


@on_oclgrind
def test_a_program_may_clear_its_environment_and_remove_its_folder(driver, folder):
    (folder / "app.py").write_text(UNTIDY)
    (folder / "gone").mkdir()
    ran = driver.run(["-m", "clcompat", "run", "-v", folder / "app.py"], cwd=folder / "gone")
    assert ran.returncode == 0 and "1 build for Oclgrind" in ran.stderr, ran.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_the_status_and_the_output_stand_without_standard_error(folder, redirection):
    (folder / "app.py").write_text("print('done'); raise SystemExit(3)")
    command = ["sh", "-c", f'"$0" -m clcompat run app.py {redirection}', sys.executable]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (3, "done\n")


def test_a_program_runs_where_there_is_no_temporary_folder(here, folder, monkeypatch):
    (folder / "app.py").write_text("raise SystemExit(3)")
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "absent"))
    ran = here("run", "-v", "app.py")
    assert ran.status == 3 and "set TMPDIR" in ran.err


@on_oclgrind
def test_each_step_that_may_compile_is_noted_and_no_later_launch(driver, folder):
    _, entries = journalled(driver, folder, LAUNCHES, shows_progress=True)
    steps = [entry for entry in entries if entry["event"] in ("begin", "end")]
    assert [entry["event"] for entry in steps] == ["begin", "end"] * (len(steps) // 2)
    assert all("app.py:" in entry["at"] for entry in steps[::2])
    assert [" ".join([entry["step"], *entry.get("kernels", ())]) for entry in steps[::2]] == [
        *("build", "create", "create", "launch one", "launch one"),
        *("create", "launch other", "launch other", "create"),
    ]


def test_a_step_is_told_once_after_ten_seconds_unless_it_has_ended(folder, capsys):
    (folder / "journal").touch()
    journal = Journal(str(folder / "journal"), False, True)
    watcher = progress.Progress(journal)
    journal.write("begin", number=0, step="build", at="a.py:1", device="D")
    for number in (1, 2):
        journal.write("begin", number=number, step="launch", at="a.py:2", device="D", kernels=["k"])
    watcher.update()
    build, *launches = watcher._timers.values()
    journal.write("end", number=0)
    watcher.update()
    assert [timer.finished.is_set() for timer in (build, *launches)] == [True, False, False]
    watcher.stop()
    for timer in launches:
        timer.function()
    [said] = capsys.readouterr().err.splitlines()
    assert "after 10 s, still waiting at a.py:2 for the first launch of k on D" in said


@on_oclgrind
def test_a_slow_cold_build_says_so_without_run(driver, folder):
    (folder / "app.py").write_text(ALONE)
    env = {"CLCOMPAT_CACHE_DIR": folder / "cache"}
    cold, warm = (driver.run(["app.py"], env=env) for _ in range(2))
    [said] = cold.stderr.splitlines()
    assert "still building the program at " in said and "app.py:17 for Oclgrind" in said
    assert (cold.stdout, warm.stdout, warm.stderr) == ("1\n", "1\n", "")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_only_on_a_terminal(here, folder, monkeypatch, is_terminal):
    (folder / "app.py").write_text(f"""
import json, os, time
path, _, shows_progress = json.loads(os.environ["{VARIABLE}"])
entry = dict(event="begin", pid=os.getpid(), number=0, step="create", at="here")
with open(path, "a") as file:
    print(json.dumps(entry), file=file)
while shows_progress and not os.path.exists("told"):
    time.sleep(0.01)
""")
    remind_of = slow_steps.remind_of

    def remind_at_once(*args):
        timer = remind_of(*args)
        timer.join()
        os.mkdir("told")
        return timer

    monkeypatch.setattr(slow_steps, "remind_of", remind_at_once)
    monkeypatch.setattr(slow_steps, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    ran = here("run", "--timeout", 60, "app.py")
    assert ran.out == "" and ("still creating a kernel at here" in ran.err) == is_terminal
