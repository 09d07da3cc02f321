"""The text that workarounds put before a program."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from .._catalogue.profile import DeviceProfile
from .._catalogue.workaround import SECTION, Names, Text
from . import device_macros
from .plan import Refusal
from .source import SourceFile

_HAS = "CLCOMPAT_HAS_"
_OUR_MACRO = re.compile(r"\bCLCOMPAT_\w+")


def source_file(text: Text) -> SourceFile:
    file = SourceFile(text.name, text.body, text.folder, ours=text.ours, lines=text.lines)
    if not text.ours and file.ends_in_comment:
        raise Refusal(f"{text.name}: a /* comment is not closed, and would hide the program.")
    return file


def sections(file: SourceFile, used: Collection[str]) -> Iterator[tuple[int, int]]:
    """The stretches to emit: the head, and each `//@ name ...` section that a used name selects."""
    marks = list(SECTION.finditer(file.text))
    ends = [*(mark.start() for mark in marks), len(file.text)]
    if ends[0]:
        yield 0, ends[0]
    for mark, end in zip(marks, ends[1:], strict=True):
        if Names(tuple(mark[1].split())).among(used):
            yield mark.end(), end


def definitions(profiles: Sequence[DeviceProfile], text: str) -> str:
    """#define lines for those of our macros that the text names, or starts for token pasting."""
    named = set(_OUR_MACRO.findall(text))
    if not named:
        return ""
    macros = device_macros.ours(profiles)
    # Without a list of extensions, the compiler's macros are all that there is to go by.
    unknown = any(profile.extensions is None for profile in profiles)
    asked = sorted(name for name in named if unknown and name.startswith(f"{_HAS}cl"))
    lines = [f"#ifdef {name.removeprefix(_HAS)}\n#define {name} 1\n#endif\n" for name in asked]
    starts = tuple(name for name in named if name.endswith("_"))
    return "".join(lines) + "".join(
        f"#ifndef {name}\n#define {name} {value}\n#endif\n"
        for name, value in macros.items()
        if name.isidentifier() and (name in named or name.startswith(starts))
    )
