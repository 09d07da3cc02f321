"""The experiments of `compare`, on a device whose results are scripted."""

from types import SimpleNamespace

import pytest

from clcompat._tools.compare.bench import SAME_INPUTS
from clcompat._tools.compare.causes import follows_the_filling
from clcompat._tools.compare.replays import Result


class ScriptedBench:
    def __init__(self, usual, filled):
        self.values = {False: iter(usual), True: iter(filled)}

    def run(self, device, inputs=SAME_INPUTS):
        return Result([next(self.values[inputs.filled])])

    def repeats(self, one, other):
        return one.memory == other.memory


@pytest.mark.parametrize(
    ("usual", "filled", "is_blamed"),
    [
        ([1, 1, 1], [2, 2, 2], True),
        ([1, 1, 1], [1, 1, 1], False),  # the first difference was chance
        ([1, 1, 1], [2, 3, 2], False),
        ([1, 1, 2], [2, 2, 2], False),
    ],
)
def test_unwritten_bytes_are_blamed_only_if_both_results_repeat(usual, filled, is_blamed):
    bench, device = ScriptedBench(usual, filled), SimpleNamespace(is_simulator=False)
    assert follows_the_filling(bench, device, Result([1]), Result([2])) == is_blamed
