"""Generated kernels give the same bits folded as unfolded.

To see one: python -c "from tests.fitting.generator import program; print(program(7).source)"
"""

import math

import numpy as np
import pytest

from ..effort import FULL
from .forcing import Subject
from .generator import program

SEEDS = range(2000 if FULL else 3)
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


@pytest.mark.parametrize("seed", SEEDS)
def test_gives_the_same_bits_however_it_is_folded(queue, seed):
    assert difference(queue, seed) == ""


@pytest.mark.drivers("oclgrind")
@pytest.mark.parametrize("first", range(0, 2000 if FULL else 1, 50))
def test_is_clean_under_the_checks_for_races(driver, first, request):
    arguments = ["-c", _WITH_RACE_CHECKS, first, first + (50 if FULL else 8)]
    process = driver.run(
        arguments, {"OCLGRIND_DATA_RACES": 1}, request.config.rootpath, timeout=900
    )
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")
