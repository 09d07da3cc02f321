"""Seeded programs agree with a model of warps of 32."""

import numpy as np
import pytest

import clcompat
from clcompat._analysis.target import Target
from clcompat._catalogue.installed import BUNDLED
from clcompat._catalogue.library import Library
from clcompat._features.warps.keep_in_step import keep_in_step
from clcompat._features.warps.lock_step import reliances
from clcompat._features.warps.work_groups import GroupCalls

from ..effort import FULL
from ..language.reading import unit_of
from ..sub_groups.running import built, sampled
from .generating import SIZE, program

IDS = ["lock-step", "divergent-barrier"]
# The longer programs take some compilers many seconds.
SEEDS = [seed for seed in range(300 if FULL else 40) if FULL or len(program(seed)[0]) < 2000]


def output(queue, source, given, **config):
    made = built(queue, source, **config)
    out = made.run("k", (SIZE,), (SIZE,), np.zeros(SIZE, np.uint32), given)
    return out, clcompat.explain(made.program).applied


def test_programs_for_warps_agree_with_the_model(queue):
    for seed in sampled(queue, SEEDS, 2):
        source, given, want = program(seed)
        np.testing.assert_array_equal(output(queue, source, given, enable=IDS)[0], want, source)


def test_programs_without_races_keep_their_bits(queue):
    for seed in SEEDS if FULL else [7]:
        source, given, want = program(seed, has_races=False)
        forced, applied = output(queue, source, given, enable=IDS)
        assert FULL or "lock-step" in applied
        np.testing.assert_array_equal(forced, want, source)
        np.testing.assert_array_equal(output(queue, source, given, disable=IDS)[0], want, source)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5, 6, 7, 8])
def test_no_barrier_is_divergent_afterwards(seed):
    support = (BUNDLED / "polyfill.cl").read_text()
    library = Library.read(support, [BUNDLED / "divergent-barrier/votes.cl"], {})
    unit = unit_of(program(seed)[0])
    assert list(reliances(unit, separate=False))
    assert GroupCalls(keep_in_step(unit, Target(library=library))).divergent(False) == []
