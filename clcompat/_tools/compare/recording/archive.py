"""What a recorded program leaves for `clcompat compare`, in a private folder.

Each part is on disk as soon as it is known, and several processes may write at once. So a crash
loses nothing, and the program's memory does not grow with the recording.
"""

from __future__ import annotations

import hashlib
import json
import mmap
import os
import pickle
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...._config.settings import Settings
from ...._system.hashing import fingerprint_of
from ...._system.writing import write_whole
from .contents import Bytes, Stored

_BLOCK = 4096  # a byte of the ledger stands for this many on disk
_SLOTS = 1024  # counters in one file


@dataclass(frozen=True)
class Limits:
    launches: int  # of each kernel
    size: int  # in bytes
    ignored: Sequence[str]  # kernels


@dataclass(frozen=True)
class Source:
    text: str
    options: Sequence[str]
    headers: Mapping[str, str] = field(default_factory=dict)  # given to compile() by name


@dataclass(frozen=True)
class Build:
    key: str
    sources: Sequence[Source]
    link_options: Sequence[str] | None  # None unless the sources were compiled apart and linked
    folder: str  # the current one
    files: Mapping[str, bytes]  # the headers that were read, by absolute path
    settings: Settings
    sites: Sequence[str]
    origins: Sequence[str]  # files that may hold the source
    by_pyopencl: bool
    time: int


@dataclass(frozen=True)
class Launch:
    key: str
    build: str
    number: int  # among those of its kernel
    sites: Sequence[str]
    time: int
    call: Mapping[str, Any]  # as replay/standalone.py reads it
    before: Sequence[str]  # the name of each memory's content
    unwritten: Mapping[int, int]  # for some memories, from which byte nothing had written them
    after: Sequence[str] | None = None  # None if it never ended
    error: str = ""  # why not, if the driver said

    @property
    def kernel(self) -> str:
        return str(self.call["kernel"])


def digest(*parts: object) -> str:
    return fingerprint_of(*parts)[:32]


class Archive:
    def __init__(self, path: str) -> None:
        self.path = Path(path)

    def create(self, limits: Limits) -> None:
        for name in (
            "builds",
            "launches",
            "claims",
            "contents",
            "counters",
            "questions",
            "results",
        ):
            (self.path / name).mkdir()
        (self.path / "ledger").touch()
        self._put("limits", limits)

    @property
    def limits(self) -> Limits:
        limits: Limits = self._get("limits")
        return limits

    def _put(self, name: str, content: object) -> None:
        write_whole(self.path / name, pickle.dumps(content))

    def _get(self, name: str) -> Any:
        return pickle.loads((self.path / name).read_bytes())

    def add(self, entry: Build | Launch) -> None:
        self._put(f"{'builds' if isinstance(entry, Build) else 'launches'}/{entry.key}", entry)

    def _all(self, kind: str) -> list[Any]:
        names = os.listdir(self.path / kind)  # a hidden file was never finished
        entries = [self._get(f"{kind}/{name}") for name in names if not name.startswith(".")]
        return sorted(entries, key=lambda entry: entry.time)

    def builds(self) -> list[Build]:
        return self._all("builds")

    def launches(self) -> list[Launch]:
        return self._all("launches")

    def claim(self, key: str) -> bool:
        """Whether this process is the first to ask for the key."""
        try:
            (self.path / "claims" / key).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def withdraw(self, key: str) -> None:
        for kind in ("launches", "claims"):
            (self.path / kind / key).unlink(missing_ok=True)

    def store(
        self, readers: Sequence[Callable[[], Iterator[Bytes]]], limit: int
    ) -> list[str] | None:
        """Store the contents that these read, each once. Returns their names, or None if too large.

        A content is read to find its name, and once more if it is new.
        """
        names, new = [], {}
        for read in readers:
            hashed, size = hashlib.sha256(), 0
            for chunk in read():
                hashed.update(chunk.data)
                size += chunk.size
            names.append(name := hashed.hexdigest())
            if not (self.path / "contents" / name).exists():
                new[name] = read, size
        blocks = sum(-(-size // _BLOCK) for _, size in new.values())
        with open(self.path / "ledger", "ab") as ledger:
            if (ledger.tell() + blocks) * _BLOCK > limit:
                return None
            ledger.write(bytes(blocks))
        for name, (read, _) in new.items():
            write_whole(self.path / "contents" / name, (chunk.data for chunk in read()))
        return names

    def contents(self, names: Sequence[str]) -> list[Stored]:
        paths = [self.path / "contents" / name for name in names]
        return [Stored(str(path), path.stat().st_size) for path in paths]

    def store_result(self, chunks: Iterator[Bytes]) -> Stored:
        """Store what a replay gave. The caller removes the file when it is done with it."""
        path = self.path / "results" / uuid.uuid4().hex
        write_whole(path, (chunk.data for chunk in chunks))
        return Stored(str(path), path.stat().st_size)

    def note_question(self, topic: str) -> None:
        (self.path / "questions" / topic).touch()

    def questions(self) -> set[str]:
        return set(os.listdir(self.path / "questions"))

    def left_out(self) -> Counter[tuple[str, str]]:
        """How many launches were not recorded, by the reason and the kernel."""
        total: Counter[tuple[str, str]] = Counter()
        for file in (self.path / "counters").glob("*.labels"):
            counts = np.fromfile(file.with_suffix(""), np.uint64).tolist()
            for line, count in zip(file.read_text("ascii").splitlines(), counts, strict=False):
                reason, kernel = json.loads(line)
                total[reason, kernel] += count
        return +total


class Counters:
    """Counts of launches. They are in mapped files, since a pool kills its processes."""

    def __init__(self, archive: Archive) -> None:
        self._folder = archive.path / "counters"
        self._known: dict[tuple[str, str], memoryview] = {}
        self._free = self._slots()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        self._known, self._free = {}, self._slots()

    def _slots(self) -> Iterator[tuple[Path, memoryview]]:
        while True:
            file = self._folder / uuid.uuid4().hex
            file.write_bytes(bytes(8 * _SLOTS))
            with file.open("r+b") as opened:
                counts = memoryview(mmap.mmap(opened.fileno(), 0)).cast("Q")
            for slot in range(_SLOTS):
                yield file.with_suffix(".labels"), counts[slot : slot + 1]

    def get(self, reason: str, kernel: str) -> memoryview:
        if (reason, kernel) not in self._known:
            labels, self._known[reason, kernel] = next(self._free)
            with labels.open("a", encoding="ascii") as file:
                print(json.dumps([reason, kernel]), file=file)
        return self._known[reason, kernel]
