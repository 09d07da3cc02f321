import os
import signal

import pytest

from clcompat._cli.workers import DriverFault, Worker


def test_a_crash_is_reported_and_the_next_call_gets_a_new_process():
    with Worker(60, None) as worker:
        first = worker.call(os.getpid)
        with pytest.raises(DriverFault, match=r"crashed \(SIGKILL\)"):
            worker.call(signal.raise_signal, signal.SIGKILL)
        assert worker.call(os.getpid) not in (first, os.getpid())


def test_a_hang_is_reported():
    with Worker(0.2, None) as worker, pytest.raises(DriverFault, match="hung"):
        worker.call(signal.pause)
