"""A launch that varies from run to run on one device."""

from types import SimpleNamespace

import numpy as np
import pytest

from clcompat._tools.compare import comparison, replays, sanitizing
from clcompat._tools.compare.bench import Bench, Options
from clcompat._tools.compare.recording.archive import Archive, Build, Launch, Limits
from clcompat._tools.compare.replay import signatures
from clcompat._tools.compare.replay.building import Built, Variant
from clcompat._tools.compare.replays import Inputs, Result

from ..language.reading import unit_of
from .command import PROGRAMS, causes, compare, findings


def test_variation_is_a_finding_and_atomics_have_their_own_word():
    ran = compare("pocl7 oclgrind", "--json", PROGRAMS / "varying.py")
    found = findings(ran)
    assert {name: (it["kind"], causes(it) - {"clean"}) for name, it in found.items()} == {
        "last_digits": ("varies", set()),
        "ticket": ("differs", {"varies", "atomic-order"}),
    }
    (remark,) = ran.report["remarks"]
    assert remark.startswith("atomic_sum varies slightly") and "order of its atomics" in remark


class Scripted:
    """A device whose results come from a function of the run's number, variant and inputs."""

    is_compiler = is_simulator = False

    def __init__(self, label, script, body):
        self.label, self.script, self.body, self.runs = label, script, body, 0
        self.target = SimpleNamespace(address=None, profile=SimpleNamespace(driver=label))
        self.worker = SimpleNamespace(stop=lambda: None)

    def build(self, build, variant=None):
        return Built()

    def signature(self, build, kernel):
        source = f"global int state; kernel void k(global float *x) {{ {self.body} }}"
        return signatures.read(unit_of(source), "k")

    def call(self, function, address, *given):
        if function is not replays.run:
            return []
        archive, _, _, variant, inputs, _ = given
        self.runs += 1
        value = self.script(self.runs, variant, inputs)
        if isinstance(value, str):
            return Result(fault=value, message="so it was scripted")
        return Result([archive.store_result(iter([content(value)]))])


def content(value):
    return np.float32([value, 1, 1, 1]).view(np.uint8)


def always(value):
    return lambda *_: value


def in_run(number, value):
    return lambda run, *_: value if run == number else 1


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    """Compare a launch that gave 1 when it was recorded."""
    monkeypatch.setattr(sanitizing, "_check", lambda bench: sanitizing._Check())

    def compared(*scripts, body="", unwritten=None, rtol=None):
        archive = Archive(tmp_path)
        archive.create(Limits(3, 2**20, ()))
        before, after = (archive.store([lambda it=it: [content(it)]], 2**20) for it in (0, 1))
        argument = {"kind": "buffer", "memory": 0, "offset": 0, "size": 16}
        call = {"kernel": "k", "global": [4], "local": [4], "arguments": [argument]}
        launch = Launch("l", "b", 1, ["app.py:1"], 0, call, before, unwritten or {}, after)
        build = Build("b", [], None, "", {}, None, [], [], False, 0)
        devices = [Scripted(*named, body) for named in zip("ab", scripts, strict=False)]
        options = Options(rtol, None, [], 9, None)
        comparer = comparison._Comparer(archive, devices, options)
        comparer.launch(Bench(archive, build, launch, devices[0], options))
        return [
            (it.kind, *it.devices, *(cause.id for cause in it.causes if cause.id != "clean"))
            for it in comparer.outcome.findings
        ]

    return compared


ATOMIC = "atomic_xchg(x, 1);"


@pytest.mark.parametrize("value", [2, 1 + 2**-22, "crashes"])
@pytest.mark.parametrize("others", [[always(1)], []])
def test_the_first_device_is_held_against_itself(outcome, others, value):
    assert outcome(in_run(3, value), *others) == [("varies", "a")]


def test_the_order_of_atomics_is_named(outcome):
    assert outcome(in_run(2, 2), always(1), body=ATOMIC) == [("varies", "a", "atomic-order")]


@pytest.mark.parametrize(
    ("first", "keywords"),
    [
        (always(1 + 2**-22), {}),  # the program's own process may round otherwise
        (in_run(2, 1 + 2**-22), {"body": ATOMIC}),
        (in_run(2, 1.001), {"body": ATOMIC}),
        (in_run(2, 1.001), {"rtol": 0.01}),
        (in_run(2, 2), {"body": "x[0] = state++;"}),
        (always("hangs"), {}),  # the recording had no time limit
    ],
)
def test_a_sound_launch_is_no_finding(outcome, first, keywords):
    assert outcome(first, always(1), **keywords) == []


@pytest.mark.parametrize(("other", "kinds"), [(1.0005, []), (1.003, ["differs"])])
def test_the_rounding_of_atomics_excuses_only_a_difference_of_its_size(outcome, other, kinds):
    found = outcome(in_run(2, 1.0001), always(other), body=ATOMIC)
    assert [kind for kind, *_ in found] == kinds


def test_variation_is_not_taken_for_the_effect_of_shaken_inputs(outcome):
    found = outcome(lambda run, *_: 9 if run in (2, 3) else 1, always(1.5))
    assert found == [("differs", "b", "varies")]


def test_one_lucky_run_without_contraction_excuses_nothing(outcome):
    def other(run, variant, inputs):
        return 1 if variant != Variant() else 1 + run / 1000

    assert outcome(always(1), other) == [("varies", "b")]


def test_variation_that_shows_only_with_other_bytes_is_not_dropped(outcome):
    assert outcome(always(1), in_run(2, 5), unwritten={0: 0}) == [("varies", "b")]


def test_unwritten_memory_is_found_without_a_second_device(outcome):
    found = outcome(lambda run, variant, inputs: 1 if inputs == Inputs() else 7, unwritten={0: 0})
    assert found == [("unwritten", "a", "unwritten")]
