"""The text that workarounds put before a program."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from fnmatch import filter as matching

from .._catalogue.workaround import Text
from .plan import Refusal
from .source import SourceFile

_SECTION = re.compile(r"^//@(.*)\n", re.MULTILINE)
_OUR_MACRO = re.compile(r"\bCLCOMPAT_\w+")


def source_file(text: Text) -> SourceFile:
    file = SourceFile(text.name, text.body, text.folder, ours=text.ours, lines=text.lines)
    if not text.ours and file.ends_in_comment:
        raise Refusal(f"{text.name}: a /* comment is not closed, and would hide the program.")
    return file


def sections(file: SourceFile, used: Collection[str]) -> Iterator[tuple[int, int]]:
    """The stretches to emit: the head, and each `//@ name ...` section that a used name selects."""
    marks = list(_SECTION.finditer(file.text))
    ends = [*(mark.start() for mark in marks), len(file.text)]
    if ends[0]:
        yield 0, ends[0]
    for mark, end in zip(marks, ends[1:], strict=True):
        if any(name in used or ("*" in name and matching(used, name)) for name in mark[1].split()):
            yield mark.end(), end


def definitions(macros: Mapping[str, int], text: str) -> str:
    """#define lines for those of our macros that the text names, or starts for token pasting."""
    named = set(_OUR_MACRO.findall(text))
    starts = tuple(name for name in named if name.endswith("_"))
    return "".join(
        f"#ifndef {name}\n#define {name} {value}\n#endif\n"
        for name, value in macros.items()
        if name.isidentifier() and (name in named or name.startswith(starts))
    )
