"""Memory is compared a block at a time, with the same results as if it were compared whole."""

import os
import tracemalloc

import numpy as np
import pytest

from benchmarks import comparing
from clcompat._tools.compare import findings, saving
from clcompat._tools.compare.recording.contents import Stored
from clcompat._tools.compare.replay import launching, parts, tolerated

from ..effort import FULL
from .command import PROGRAMS, causes, compare
from .command import findings as findings_of
from .results import Held, names, pair_of

MIB = 2**20


@pytest.mark.parametrize(
    ("kind", "way"),
    [
        (kind, way)
        for kind in comparing.TYPES
        for way in comparing.WAYS
        if FULL or way == "throughout" or kind in ("int", "a padded struct")
    ],
)
def test_a_comparison_takes_less_than_three_times_the_size(kind, way, tmp_path):
    pair = comparing.results(tmp_path, kind, way, 5)
    assert comparing.peak_of(pair) < 3 * 5 * MIB
    counts = [argument.differing["b"] for argument in comparing.summarised(pair)]
    length = pair.baseline.part.length
    by_rounding = [length] if kind in ("uchar", "int") else []
    assert counts == {"throughout": [length], "in one element": [1]}.get(way, by_rounding)


def peak(step):
    tracemalloc.start()
    try:
        step()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_one_huge_element_is_cut_up_too():
    values = np.arange(1, 2 * MIB + 1, dtype=np.float32)
    pair = pair_of("T", values, -values, declarations="typedef struct { float x[1 << 21]; } T;")
    assert comparing.peak_of(pair) < 3 * values.nbytes
    assert comparing.summarised(pair)[0].worst.index == f"out[0].x[{2 * MIB - 1}]"


def test_shaking_takes_no_copy():
    values = np.full(2 * MIB, 1.5, np.float32)
    call = {"arguments": [{"kind": "buffer", "memory": 0, "offset": 0, "size": values.nbytes}]}
    how = launching.Shake([values.dtype], 1, False, True, True)
    assert peak(lambda: launching.shake(call, {0: values.view(np.uint8)}, how)) < values.nbytes
    assert values.min() >= 1.5 and values.max() < 1.501 and values[-100:].max() > 1.5


@pytest.mark.parametrize("is_noise", [False, True])
def test_saved_data_is_written_in_chunks(is_noise, tmp_path):
    content = os.urandom(8 * MIB + 5) if is_noise else bytes(8 * MIB + 5)
    (tmp_path / "content").write_bytes(content)
    arrays = {"memory0": Stored(str(tmp_path / "content"), len(content)), "few": np.arange(3)}
    assert peak(lambda: saving._write_arrays(tmp_path / "data.npz", arrays)) < 4 * MIB
    with np.load(tmp_path / "data.npz") as data:
        assert data["memory0"].tobytes() == content and list(data["few"]) == [0, 1, 2]


@pytest.mark.parametrize(
    "type_",
    [
        "float",
        "half",
        "uchar",
        "float3",
        "double2",
        "struct { char tag; float3 place; float rest[3]; }",
        "union { float4 f; int4 i; }",
        "struct { int count; float2 table[3][23]; }",
    ],
)
def test_where_the_blocks_end_changes_nothing(type_, monkeypatch):
    random = np.random.default_rng(0)
    expected = (random.standard_normal(1400) * 10.0 ** random.integers(-4, 4, 1400)).astype("f4")
    expected[random.integers(1400, size=30)] = np.nan
    expected.view("i4")[3::4] = random.integers(99, size=350)
    found, far, near = (
        (expected * (1 + 10.0 ** random.integers(*digits, 1400))).astype("f4")
        for digits in [(-8, 0), (-4, 1), (-8, -2)]
    )

    def outcome():
        pair = pair_of("T", expected, found, declarations=f"typedef {type_} T;")
        each = {mismatch.tolerated: mismatch for mismatch in tolerated.split(pair)}
        movement = tolerated.Movement(each[""])
        movement.add([[Held(far)]], [[Held(near)]])
        rest, *flags = movement.beyond_rounding()
        summary = list(findings.arguments({"b": [rest]}, {"b": pair.found}))
        return {why: sorted(names(one)) for why, one in each.items()}, flags, summary

    whole = outcome()
    monkeypatch.setattr(parts, "BLOCK", 20)
    monkeypatch.setattr(parts, "CHUNK", 200)
    assert outcome() == whole


def test_large_buffers_and_images_are_recorded_and_replayed_in_chunks(tmp_path):
    ran = compare("pocl7 rusticl", "--json", "--save", tmp_path, PROGRAMS / "large.py")
    found = findings_of(ran)
    assert {name: it["arguments"][0]["first"]["index"] for name, it in found.items()} == {
        "picture": "out[5, 599].s0",
        "shifted": "x[1999999]",
    }
    assert "data-race" in causes(found["shifted"])  # though Oclgrind is given only the start
    with np.load(f"{found['shifted']['saved']}/data.npz") as data:
        assert np.array_equal(data["memory0"].view(np.int32), np.arange(2_000_000))
