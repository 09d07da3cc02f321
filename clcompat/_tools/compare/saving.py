"""`--save`: a finding as a script with its data."""

from __future__ import annotations

import itertools
import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._pyopencl.programs import as_bytes
from ..._system.errors import ConfigError
from . import report
from .bench import Bench
from .devices import Device
from .findings import Cause, Finding
from .recording.archive import Build
from .recording.contents import CHUNK, Content, Memory, chunks
from .replay import building, standalone
from .replay.differences import Mismatch, Piece, unpacked
from .replay.parts import Part

_MOST_CHECKED = 100_000  # values of each field


def prepared(name: str) -> Path:
    """Make the folder and check that it can be written, before a program that may run long."""
    try:
        Path(name).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=name).close()
    except OSError as error:
        raise ConfigError(f"--save {name}: {error.strerror}. Name a folder to write in.") from None
    return Path(name)


def _new_folder(parent: Path, name: str) -> Path:
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := parent / f"{name[:100]}-{number}").mkdir()
            break
    return folder


def _recipes(folder: Path, build: Build, devices: Sequence[Device]) -> Iterator[dict[str, Any]]:
    """The program as it was written, and then as each driver got it from the workarounds."""
    each: list[tuple[str, object, Build, object]] = [("kernel", None, build, {})]
    for number, device in enumerate(devices):
        built, profile = device.build(build), device.target.profile
        if built.compiled:
            driver = [
                (text or "").strip() for text in (profile.platform_name, profile.driver_version)
            ]
            changed = replace(build, sources=[built.compiled])
            each.append((f"for-{profile.driver}-{number}", driver, changed, built.environment))
    for stem, driver_names, recipe, environment in each:
        sources, headers = building.copied_to(recipe, "headers")
        names = [f"{stem}.cl", *(f"{stem}-{number}.cl" for number in range(1, len(sources)))]
        named = list(zip(names, sources, strict=True))
        building.write_files(
            headers | {name: as_bytes(source.text) for name, source in named}, folder
        )
        yield {
            "driver": driver_names,
            "environment": environment,
            "sources": [[name, source.options, source.headers] for name, source in named],
            "link_options": recipe.link_options,
        }


def _write_arrays(path: Path, arrays: Mapping[str, Content | NDArray[Any]]) -> None:
    """Write a file for np.load(), without having a whole content in memory."""
    with zipfile.ZipFile(path, "w", compresslevel=1) as file:
        for name, array in arrays.items():
            file.compression = zipfile.ZIP_DEFLATED if _shrinks(array) else zipfile.ZIP_STORED
            with file.open(f"{name}.npy", "w", force_zip64=True) as entry:
                if isinstance(array, np.ndarray):
                    np.save(entry, array)
                    continue
                header = {"descr": "|u1", "fortran_order": False, "shape": (array.size,)}
                np.lib.format.write_array_header_1_0(entry, header)
                for chunk in chunks(array):
                    entry.write(chunk.data)


def _shrinks(array: Content | NDArray[Any]) -> bool:
    """Whether it is worth compressing. Noisy floats take seconds, and lose a tenth."""
    if isinstance(array, np.ndarray):
        return True
    sample = array.read(array.size // 2, array.size // 2 + CHUNK // 16)
    return len(zlib.compress(sample.data, 1)) < sample.size / 2


def _first_values(mismatch: Mismatch) -> Iterator[tuple[str, tuple[NDArray[Any], ...]]]:
    """By the path of a field: the offsets, expected values and tolerances of its first values."""
    wanted = dict.fromkeys(mismatch.part.fields, _MOST_CHECKED)
    readers = mismatch.pair.readers()
    for block, packed in mismatch.packed.items():
        if wanted[block.field]:
            piece = Piece(mismatch.pair, block, readers)
            where = tuple(
                axis[: wanted[block.field]] for axis in unpacked(packed, block).T.nonzero()
            )
            wanted[block.field] -= len(where[0])
            offsets = block.offsets(where) + mismatch.part.offset
            yield block.field.path, (offsets, piece.expected.T[where], piece.allowed.T[where])


def _save(
    parent: Path,
    finding: Finding,
    build: Build,
    devices: Sequence[Device],
    launch: dict[str, Any],
    data: Mapping[str, Content | NDArray[Any]],
) -> None:
    try:
        folder = _new_folder(parent, finding.kernel or "build")
        case = {"finding": report.written(finding), **launch}
        case["builds"] = list(_recipes(folder, build, devices))
        (folder / "launch.json").write_text(json.dumps(case, indent=1), encoding="ascii")
        shutil.copyfile(standalone.__file__, folder / "reproduce.py")
        if launch["call"]:
            _write_arrays(folder / "data.npz", data)
    except OSError as error:  # the finding is still worth printing
        finding.causes = [*finding.causes, Cause("not-saved", f"it could not be saved: {error}")]
    else:
        finding.saved = str(folder)


def save_build(parent: Path, finding: Finding, build: Build, devices: Sequence[Device]) -> None:
    _save(parent, finding, build, devices, {"call": None}, {})


def save_launch(
    parent: Path,
    finding: Finding,
    bench: Bench,
    devices: Sequence[Device],
    mismatches: Sequence[Mismatch],
    contents: Memory,
) -> None:
    data: dict[str, Any] = {f"memory{index}": content for index, content in enumerate(contents)}
    fields: dict[tuple[Part, str], list[tuple[NDArray[Any], ...]]] = {}
    for mismatch in mismatches:
        for path, values in _first_values(mismatch):
            fields.setdefault((mismatch.part, path), []).append(values)
    checks = []
    for number, (part, path) in enumerate(list(fields)):
        offsets, expected, allowed = map(
            np.concatenate, zip(*fields.pop((part, path)), strict=True)
        )
        kept = np.unique(offsets, return_index=True)[1][:_MOST_CHECKED]
        for name, joined in ("offsets", offsets), ("expected", expected), ("allowed", allowed):
            data[f"{name}{number}"] = joined[kept]
        checks.append({"argument": part.name, "memory": part.memory, "offset": part.offset})
        checks[-1]["dtype"] = expected.dtype.str
    launch = {"call": bench.launch.call, "memories": len(contents), "checks": checks}
    _save(parent, finding, bench.build, devices, launch, data)
