"""What the headers of a shared library say: its processor, and the libraries that it needs."""

from __future__ import annotations

import mmap
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_ELF_MACHINES = {3: "x86", 21: "PowerPC", 40: "ARM", 62: "x86", 183: "ARM", 243: "RISC-V"}
_PE_MACHINES = {0x14C: "x86", 0x8664: "x86", 0x1C4: "ARM", 0xAA64: "ARM"}
_PT_LOAD, _PT_DYNAMIC = 1, 2
_DT_NEEDED, _DT_STRTAB, _DT_RPATH, _DT_RUNPATH = 1, 5, 15, 29
_PE32_PLUS = 0x20B
_SECTION_SIZE, _IMPORT_SIZE = 40, 20


class Binary(NamedTuple):
    machine: str  # such as "64-bit x86"
    needs: tuple[str, ...]
    folders: tuple[str, ...]  # where it asks for those to be looked for


class _Region(NamedTuple):
    """A part of the file, and its address in memory."""

    offset: int
    address: int
    size: int


def read(path: Path) -> Binary | None:
    """The headers of an ELF or a PE file. None for any other, or one that is cut short.

    Raises OSError.
    """
    with open(path, "rb") as file:
        try:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                if content[:4] == b"\x7fELF":
                    return _read_elf(content, path)
                return _read_pe(content) if content[:2] == b"MZ" else None
        except (ValueError, IndexError, OverflowError, struct.error):
            return None


def _read_elf(content: mmap.mmap, path: Path) -> Binary:
    is_wide, order = content[4] == 2, "<" if content[5] == 1 else ">"
    header = "H4x8xQ8x6xHH" if is_wide else "H4x4xI4x6xHH"
    machine, table, step, count = struct.unpack_from(order + header, content, 18)
    segment = order + ("I4xQQ8xQ" if is_wide else "III4xI")
    loaded, tags = [], []
    for index in range(count):
        kind, *place = struct.unpack_from(segment, content, table + index * step)
        region = _Region(*place)
        if kind == _PT_LOAD:
            if region.offset + region.size > len(content):
                raise ValueError("the file is cut short")
            loaded.append(region)
        elif kind == _PT_DYNAMIC:
            dynamic = content[region.offset : region.offset + region.size]
            tags = list(struct.iter_unpack(order + ("qQ" if is_wide else "iI"), dynamic))

    def texts(*wanted: int) -> Iterator[str]:
        for tag, value in tags:
            if tag in wanted:
                yield _text_at(content, loaded, dict(tags).get(_DT_STRTAB, 0) + value)

    origin = str(path.parent)
    folders = [
        folder.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)
        for text in texts(_DT_RPATH, _DT_RUNPATH)
        for folder in text.split(":")
    ]
    name = _ELF_MACHINES.get(machine, f"processor {machine}")
    return Binary(f"{64 if is_wide else 32}-bit {name}", tuple(texts(_DT_NEEDED)), tuple(folders))


def _read_pe(content: mmap.mmap) -> Binary:
    [start] = struct.unpack_from("<I", content, 0x3C)
    signature, machine, count, header_size, kind = struct.unpack_from(
        "<4sHH12xH2xH", content, start
    )
    if signature != b"PE\0\0":
        raise ValueError("the file is for DOS")
    header, is_wide = start + 24, kind == _PE32_PLUS
    sections = []
    for index in range(count):
        section = header + header_size + index * _SECTION_SIZE
        address, size, offset = struct.unpack_from("<12xIII", content, section)
        sections.append(_Region(offset, address, size))
    [imports] = struct.unpack_from("<I", content, header + (120 if is_wide else 104))
    needs = []
    while imports:
        [name_address] = struct.unpack_from("<12xI", content, _offset_of(sections, imports))
        if not name_address:
            break
        needs.append(_text_at(content, sections, name_address))
        imports += _IMPORT_SIZE
    name = _PE_MACHINES.get(machine, f"processor {machine}")
    return Binary(f"{64 if is_wide else 32}-bit {name}", tuple(needs), ())


def _offset_of(regions: list[_Region], address: int) -> int:
    for region in regions:
        if region.address <= address < region.address + region.size:
            return address - region.address + region.offset
    raise ValueError("the address is outside the file")


def _text_at(content: mmap.mmap, regions: list[_Region], address: int) -> str:
    start = _offset_of(regions, address)
    return os.fsdecode(content[start : content.find(b"\0", start)])
