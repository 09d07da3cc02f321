"""A worker and a lock last as long as the program that has them, whatever that does meanwhile."""

import os
import signal
import subprocess
import sys

import pytest

from clcompat._system import locks, store

START = """
import os, signal, sys, time
from clcompat._system import locks, workers
worker = workers.Worker(60, None)
first = worker.call(os.getpid)
"""


def started(script, folder):
    return subprocess.Popen(
        [sys.executable, "-c", START + script, str(folder / "lock")],
        env={**os.environ, "TMPDIR": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def output(script, folder):
    return started(script, folder).communicate(timeout=120)[0]


def test_a_program_that_handles_ctrl_c_keeps_its_worker(tmp_path):
    script = """
signal.signal(signal.SIGINT, lambda *_: None)
os.killpg(0, signal.SIGINT)
worker.call(time.sleep, 0.1)
print(worker.call(os.getpid) == first)"""
    assert output(script, tmp_path) == "True\n"


def test_a_fork_that_exits_leaves_the_worker_its_folder(tmp_path):
    script = """
if not os.fork():
    sys.exit()
os.wait()
print(worker.folder.exists(), worker.call(os.getpid) == first)"""
    assert output(script, tmp_path) == "True True\n"


def test_a_fork_keeps_neither_the_lock_nor_the_worker_of_a_killed_parent(tmp_path):
    script = """
with locks.held(sys.argv[1]):
    if os.fork():
        os.kill(os.getpid(), signal.SIGKILL)
    for _ in range(600):
        time.sleep(0.1 * worker.folder.exists())
    print(worker.folder.exists(), flush=True)
    sys.stdin.read()
    os._exit(0)"""
    with started(script, tmp_path) as process:
        assert process.stdout.readline() == "False\n"
        with locks.held(str(tmp_path / "lock")):
            assert process.wait() == -signal.SIGKILL


def test_a_worker_starts_although_the_working_directory_is_gone(tmp_path):
    script = """
os.chdir(gone := __import__("tempfile").mkdtemp())
os.rmdir(gone)
worker.stop()
print(worker.call(os.getcwd) == str(worker.folder))"""
    assert output(script, tmp_path) == "True\n"


def test_a_job_that_was_suspended_past_the_time_limit_gets_no_verdict(tmp_path):
    script = """
workers._LAST_GRACE_SECONDS = 0
suspension = '''
import os, signal, time
__import__("faulthandler").cancel_dump_traceback_later()
os.kill(os.getppid(), signal.SIGSTOP)
time.sleep(3.5)
os.kill(os.getppid(), signal.SIGCONT)
os._exit(1)'''
try:
    worker.call_within(3 / 60, exec, suspension)
except workers.DriverFault as fault:
    print(type(fault).__name__, fault)"""
    assert output(script, tmp_path).startswith("DriverFault the job was suspended")


def test_self_tests_do_not_count_against_the_time_limit_of_a_command(tmp_path):
    script = """
waiting = "import time, clcompat._system.workers as w\\nwith w.untimed(): time.sleep(3)\\n"
print(worker.call_within(2 / 60, exec, waiting))
try:
    worker.call_within(2 / 60, exec, waiting.replace("3", "0") + "time.sleep(60)")
except workers.Hang:
    print("hang")"""
    assert output(script, tmp_path).split() == ["None", "hang"]


def test_others_may_read_the_verdicts_in_a_folder_that_they_may_enter(tmp_path, monkeypatch):
    monkeypatch.setenv("CLCOMPAT_CACHE_DIR", str(tmp_path))
    store.write(store.verdicts_folder(), "0" * 64, b"right")
    (tmp_path / "plain").mkdir()
    assert os.stat(store.verdicts_folder()).st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.drivers("oclgrind")
def test_a_reproducer_that_exceeds_a_limit_of_the_device_says_nothing(project):
    project.plant(more='global = [32]\nwithout = ["large-group"]')  # which would fit it
    assert project.run(OCLGRIND_MAX_WGSIZE="16")["value"] == 5
    assert "planted:False" in project.events()
