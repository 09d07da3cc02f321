"""A launch that varies from run to run on one device."""

from types import SimpleNamespace

import pytest

from clcompat._tools.compare import bench, sanitizing
from clcompat._tools.compare.replay import signatures
from clcompat._tools.compare.replay.building import Variant
from clcompat._tools.compare.replays import Inputs
from clcompat._tools.sanitize.violations import Violation

from ..language.reading import unit_of
from .command import PROGRAMS, causes, compare, findings
from .scripted import always, compared, in_run


def test_variation_is_a_finding_and_atomics_have_their_own_word():
    ran = compare("pocl7 oclgrind", "--json", PROGRAMS / "varying.py")
    found = findings(ran)
    assert {name: (it["kind"], causes(it) - {"clean"}) for name, it in found.items()} == {
        "last_digits": ("varies", set()),
        "ticket": ("differs", {"varies", "atomic-order"}),
    }
    (remark,) = ran.report["remarks"]
    assert remark.startswith("atomic_sum varies slightly") and "order of its atomics" in remark


@pytest.fixture
def races(monkeypatch):
    """The messages of the races that Oclgrind is to find in any launch."""
    messages = []

    def run(*_, **__):
        place = SimpleNamespace(line=1, excerpt="")
        return sanitizing._Check([Violation("data-race", text, "k", place) for text in messages])

    monkeypatch.setattr(sanitizing, "_run", run)
    return messages


@pytest.fixture
def outcome(tmp_path, races):
    return lambda *scripts, **keywords: compared(tmp_path, scripts, **keywords)[0]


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
        (always(1), {"body": ATOMIC}),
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


@pytest.mark.parametrize(
    ("statement", "shows"),
    [
        ("atomic_inc(n);", False),
        ("local int own[4]; atom_max(own, 2);", False),
        ("atomic_fetch_add_explicit(&a[1], 1, memory_order_relaxed);", False),
        ("n[1] = atomic_inc(n);", True),
        ("atomic_xchg(n, 1);", True),
        ("atomic_add(x, 1);", True),
        ("atomic_fetch_add(sum, 1);", True),
    ],
)
def test_a_plain_count_hides_the_order_of_its_atomics(statement, shows):
    parameters = "global int *n, global float *x, global atomic_int *a, global atomic_float *sum"
    unit = unit_of(f"kernel void k({parameters}) {{ {statement} }}")
    assert signatures.read(unit, "k").shows_atomic_order == shows


def test_a_count_by_atomics_excuses_no_race(outcome):
    body = "atomic_inc((global int *)x + 3); x[0] += 1;"
    assert outcome(in_run(2, 1.001), always(1), body=body) == [("varies", "a")]


@pytest.mark.parametrize(
    ("race", "found"),
    [("write-write", [("varies", "a", "atomic-order", "data-race")]), ("read-write", [])],
)
def test_a_lost_update_is_not_taken_for_the_order_of_a_sum(outcome, races, race, found):
    races.append(f"{race} data race in global memory")
    assert outcome(in_run(2, 1.001), always(1), body=ATOMIC) == found


def test_a_lost_update_is_not_taken_for_contraction(outcome, races):
    races.append("write-write data race in global memory")
    found = outcome(always(1), lambda run, variant, inputs: 1.001 if variant == Variant() else 1)
    assert found == [("differs", "b", "contraction", "data-race")]


def test_a_sum_that_varies_excuses_no_value_beside_it(outcome):
    found = outcome(in_run(2, 1.001), always([1, 1.001]), body=ATOMIC)
    assert found == [("differs", "b", "atomic-order")]


def test_a_value_beside_a_sum_that_varies_may_differ_by_cancellation(outcome):
    def first(run, variant, inputs):
        is_far = inputs.shaken and not inputs.shaken.is_slight
        return [1 + run / 10_000, 1.1 if is_far else 1]

    assert outcome(first, always([1, 1.001]), body=ATOMIC) == []


@pytest.fixture
def large(tmp_path, races, monkeypatch):
    """Compare a launch as if it had much memory, and many work-items."""
    monkeypatch.setattr(bench, "_LARGE", 0)
    monkeypatch.setattr(bench, "_REPEATED_BYTES", 0)
    return lambda *scripts, **keywords: compared(tmp_path, scripts, work_items=2**20, **keywords)


def test_a_large_launch_that_repeats_its_recording_is_made_once(large):
    assert large(always(1), always(1)) == ([], [1, 1])


def test_a_large_launch_that_departs_from_its_recording_is_made_again(large):
    assert large(lambda run, *_: 1 + run * 2**-22, always(1))[0] == [("varies", "a", "unchecked")]


@pytest.mark.parametrize(("other", "before", "shakes"), [(2, 0, 0), (1.01, 0.5, 12), (2, 99, 12)])
def test_only_a_gross_difference_in_a_large_launch_gets_no_trial(large, other, before, shakes):
    found, runs = large(always(1), always(other), before=before)
    assert found == [("differs", "b", "unchecked")]
    assert runs[0] == 3 + shakes  # a repeat, and one each without contraction and the optimiser


def test_whole_numbers_get_their_own_trial_only_if_there_are_any(large):
    assert large(always(1), always(1.01), before=[0.5, 0, 0.5, 0.5])[1][0] == 3 + 6
