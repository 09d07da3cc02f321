"""Rewrites about extensions: their macros and their pragmas."""

from __future__ import annotations

import re

from ..._catalogue.profile import offers
from .. import prelude
from ..draft import Draft, Job
from ..plan import Refusal

_IMAGE_WRITES = "cl_khr_3d_image_writes"
_WRITABLE_3D = re.compile(
    r"\b(?:__)?(?:write_only|read_write)\s+(?:const\s+)?image3d_t\b"
    r"|\bimage3d_t\s+(?:__)?(?:write_only|read_write)\b"
)
# No driver is known to list this one and leave its macro undefined, and many programs test it.
_ALWAYS_DEFINED = ("cl_khr_fp64",)


def driver_macros(draft: Draft, job: Job) -> bool:
    draft.generated[job.workaround.id] = prelude.definitions(draft.profiles, " ".join(job.names))
    return True


def extension_macros(draft: Draft, job: Job) -> bool:
    """Make each extension macro that the program tests agree with the device's list."""
    own = {option.macro for option in draft.moved + draft.options}
    lines = []
    for name in sorted(job.names - own - {"image3d_t"}):
        offered = {offers(profile, name) for profile in draft.profiles}
        if offered == {False}:
            lines.append(f"#undef {name}\n")
        elif offered == {True} and name not in _ALWAYS_DEFINED and not draft.cautious:
            # The language version in use may lack the extension's functions.
            draft.ventured = True
            lines.append(f"#ifndef {name}\n#define {name} 1\n#endif\n")
    if lines:
        draft.generated[job.workaround.id] = "".join(lines)
    if "image3d_t" in job.names and re.search("write_only|read_write", draft.usage.code):
        lines += _image_writes(draft)
    if lines:
        draft.generated[job.workaround.id] = "".join(lines)
    return bool(lines)


def _image_writes(draft: Draft) -> list[str]:
    offered = {offers(profile, _IMAGE_WRITES) for profile in draft.profiles}
    if offered == {True}:
        enabled = re.search(rf"{_IMAGE_WRITES}\s*:\s*enable", draft.usage.text)
        needed = _WRITABLE_3D.search(draft.usage.code) and not enabled
        return [f"#pragma OPENCL EXTENSION {_IMAGE_WRITES} : enable\n"] if needed else []
    tokens = (draft.try_expanded() or []) if False in offered else []
    for index, token in enumerate(tokens):
        if token.text == "image3d_t":
            around = " ".join(near.text for near in tokens[max(0, index - 2) : index + 2])
            if _WRITABLE_3D.search(around):
                raise Refusal(
                    f"{token.place}: error: this device cannot write to a 3D image: it does not "
                    f"list {_IMAGE_WRITES}. Write to a buffer, or guard the code with "
                    f"#ifdef {_IMAGE_WRITES}."
                )
    return []


def drop_pragmas(draft: Draft, job: Job) -> bool:
    """Remove the pragmas that the compiler complained of, except a misspelt Khronos one.

    By rule, remove those of the extensions that the rule says the device lacks.
    """
    unknown = " ".join(item.message for item in job.diagnostics if "unknown" in item.message)
    names = {
        name
        for name in job.names
        if not name.startswith("cl_khr_") or name not in unknown or offers(draft.profiles[0], name)
    }
    if not job.diagnostics:
        names |= {name for rule in job.workaround.when for name in rule.lacks}
    tokens = draft.expanded() or []
    pragma = re.compile(r"#pragma OPENCL EXTENSION (\w+)")
    kept = [t for t in tokens if not ((found := pragma.match(t.text)) and found[1] in names)]
    if len(kept) < len(tokens):
        draft.tokens = kept
    return len(kept) < len(tokens)
