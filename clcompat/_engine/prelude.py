"""The text that workarounds put before a program."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from .._catalogue import sections
from .._catalogue.workaround import Names, Text
from .._devices import device_macros
from .._devices.profile import DeviceProfile
from .._language import options
from .._language.errors import Refusal
from .._language.source import SourceFile
from . import verdicts
from .draft import Draft, Insert
from .sourcemap import Output

_HAS = "CLCOMPAT_HAS_"
_OUR_MACRO = re.compile(r"\bCLCOMPAT_\w+")
_WORD = re.compile(r"[A-Za-z_]\w*")
# The user's -D of one of these is meant for the preludes too.
_SHARED = ("CLCOMPAT_", "cl_", "__")

Part = tuple[SourceFile, int, int]


@lru_cache(maxsize=256)
def source_file(text: Text) -> SourceFile:
    file = SourceFile(text.name, text.body, text.folder, ours=text.ours, lines=text.lines)
    if not text.ours and file.ends_in_comment:
        raise Refusal(f"{text.name}: a /* comment is not closed, and would hide the program.")
    return file


@lru_cache(maxsize=64)
def stretches(insert: Insert) -> Sequence[tuple[int, int]]:
    """The start and end of the prelude's head, and of each section that a used name selects."""
    head_end, found = sections.split(insert.file.text)
    chosen = [(0, head_end)] if head_end else []
    for section in found:
        if Names(tuple(section.label.split())).among(insert.names):
            chosen.append((section.start, section.end))
    return chosen


def macro_definitions(insert: Insert) -> list[str]:
    """What follows each #define in the stretches that the program gets."""
    return _defined_in([(insert.file, start, end) for start, end in stretches(insert)])


def _defined_in(chosen: Sequence[Part]) -> list[str]:
    return [
        directive.rest
        for file, start, end in chosen
        for directive in file.directives
        if directive.name == "define" and start <= directive.start < end
    ]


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


def parts(draft: Draft) -> list[Part]:
    """The stretches of the workarounds' preludes that the program needs, in their order."""
    catalogue = draft.given.catalogue
    chosen = [draft.inserts[name] for name in catalogue.known if name in draft.inserts]
    found = [(insert.file, start, end) for insert in chosen for start, end in stretches(insert)]
    if any("CLCOMPAT_FUNCTION" in file.text[start:end] for file, start, end in found):
        support = source_file(catalogue.polyfill_support)
        found.insert(0, (support, 0, len(support.text)))
    return found


def words(chosen: Sequence[Part]) -> set[str]:
    return {word for file, start, end in chosen for word in _WORD.findall(file.bare, start, end)}


def macros(draft: Draft) -> set[str]:
    """The names that the workarounds' preludes define."""
    return {re.split(r"\W", definition)[0] for definition in _defined_in(parts(draft))}


def moved_for_preludes(draft: Draft) -> list[options.Option]:
    """The options that have moved into the source, less the -D that an expanded program has spent.

    To define such a macro again would cost our routines the driver's own, as `min` is on PoCL.
    """
    has_foreign = any(not insert.file.ours for insert in draft.inserts.values())
    return [
        option
        for option in draft.moved
        if has_foreign or option.flag != "-D" or option.macro.startswith(_SHARED)
    ]


def write(
    draft: Draft,
    output: Output,
    *,
    expanded: bool = True,
    tested: str = "",
    profiles: Sequence[DeviceProfile] = (),
) -> None:
    """Write all that precedes the program. `tested` has more names whose macros are wanted."""
    chosen = parts(draft)
    text = "".join(file.text[start:end] for file, start, end in chosen)
    if any(step.describes_device for step in draft.journal):
        text += tested
    # The user's macros must not change what our own text means, as -Ddouble=float would.
    our_parts = [(file, start, end) for file, start, end in chosen if file.ours]
    ours = {word for word in words(our_parts) if not word.startswith(_SHARED)}
    late = [option for option in draft.moved if option.macro in ours]
    hidden = dict.fromkeys(
        option.macro for option in draft.options if option.flag == "-D" and option.macro in ours
    )
    moved = moved_for_preludes(draft) if expanded else draft.moved
    given = [option.macro for option in draft.options]
    _write(output, "--like", device_macros.hiding(draft.given.profiles, given))
    _write_moved(output, [option for option in moved if option not in late])
    _write(output, "device", definitions(profiles or draft.given.profiles, text))
    failed = verdicts.macros(draft, text)
    _write(output, "self-tests", "".join(f"#define {macro} 1\n" for macro in failed))
    for name, generated in draft.generated.items():
        _write(output, name, generated)
    _write(
        output,
        "options",
        "".join(f'#pragma push_macro("{macro}")\n#undef {macro}\n' for macro in hidden),
    )
    for file, start, end in chosen:
        if "include" in file.text[start:end]:
            output.add_with_includes(file, span=(start, end))
        else:
            output.add(file, start, end)
    _write(output, "options", "".join(f'#pragma pop_macro("{name}")\n' for name in hidden))
    if not expanded:
        _write_moved(output, late)


def _write(output: Output, name: str, text: str) -> None:
    if text:
        output.add(SourceFile(f"<clcompat {name}>", text, ours=True))


def _write_moved(output: Output, moved: Sequence[options.Option]) -> None:
    # PoCL and others define their own macros after those of the command line.
    _write(
        output,
        "options",
        "".join(f"#undef {option.macro}\n" for option in moved if option.flag == "-D"),
    )
    if (file := options.as_source(moved, "-D", "-U")).text:
        output.add(file)
