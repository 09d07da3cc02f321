"""Running a function in a new process, whose memory and processor time are capped."""

import multiprocessing
import os
import resource
import signal
from concurrent.futures import ProcessPoolExecutor

import pytest

SECONDS = 20  # of processor time, so a busy machine changes nothing
_BYTES = 2**30


def _cap_memory():
    import clcompat  # noqa: F401 (numpy reserves address space for each core)

    with open("/proc/self/statm") as file:
        most = int(file.read().split()[0]) * os.sysconf("SC_PAGE_SIZE") + _BYTES
    resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _give_up(*_):
    raise TimeoutError(f"over {SECONDS} s of processor time")


def _call(function, arguments, environment):
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        return function(*arguments)


class Capped(ProcessPoolExecutor):
    def __init__(self):
        super().__init__(1, multiprocessing.get_context("spawn"), _cap_memory)

    def __call__(self, function, *arguments, **environment):
        return self.submit(_call, function, arguments, environment).result()
