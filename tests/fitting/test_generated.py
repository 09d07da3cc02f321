"""Generated kernels give the same bits folded as unfolded.

To see one: python -c "from tests.fitting.generator import program; print(program(7).source)"
"""

import math

import numpy as np
import pytest

from ..drivers import DRIVERS
from ..effort import FULL
from ..worker import Worker
from .forcing import Subject
from .generator import program

SEEDS = range(200) if FULL else (3, 13)
_WITH_RACE_CHECKS = """
import sys, clcompat
from tests.fitting.test_generated import difference
queue = clcompat.CommandQueue(clcompat.create_some_context(interactive=False))
for seed in range(*map(int, sys.argv[1:])):
    if wrong := difference(queue, seed):
        print(seed, wrong)
"""


def difference(queue, seed):
    """Which folding gives other bits, or "" if none does."""
    made = program(seed)
    subject = Subject(queue, made.source, more=[np.uint32(made.number)])
    wanted, size = subject.as_asked(made.total, made.group), math.prod(made.group)
    for plays in (2, 3, 4, size):
        if subject.fitted(made.total, made.group, -(-size // plays)) != wanted:
            return f"folded by {plays}"
    return ""


def unfolded(queue, seed):
    made = program(seed)
    return Subject(queue, made.source, more=[np.uint32(made.number)]).as_asked(
        made.total, made.group
    )


@pytest.fixture
def wanted(seed):
    """The values on Oclgrind, which takes barriers under any control flow as they are."""
    if why := DRIVERS["oclgrind"].obstacle:
        pytest.skip(f"oclgrind: {why}")
    worker = Worker(DRIVERS["oclgrind"])
    outcome, values = worker.call(unfolded, {"seed": seed})
    worker.stop()
    assert outcome == "passed", values
    return values


@pytest.mark.parametrize("seed", SEEDS)
def test_gives_the_same_bits_folded(queue, seed, wanted):
    made = program(seed)
    subject = Subject(queue, made.source, more=[np.uint32(made.number)])
    assert subject.fitted(made.total, made.group, most=(6, 4, 1)[seed % 3]) == wanted


@pytest.mark.drivers("oclgrind")
@pytest.mark.parametrize("first", range(0, 2000 if FULL else 1, 50))
def test_gives_the_same_bits_however_it_is_folded_and_is_clean_under_the_checks_for_races(
    driver, first, request
):
    arguments = ["-c", _WITH_RACE_CHECKS, first, first + (50 if FULL else 8)]
    process = driver.run(
        arguments, {"OCLGRIND_DATA_RACES": 1}, request.config.rootpath, timeout=900
    )
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")
