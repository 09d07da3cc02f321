"""What a build took, remembered so that the next process compiles once."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from .._catalogue.sets import folder_digest
from .._engine.plan import Plan, SubGroups
from . import store

_JSON = json.JSONDecoder()


@dataclass(frozen=True)
class Recipe:
    """All that is needed to build a program again without thinking, and to tell of it."""

    plan: Plan
    words: Sequence[str]  # the plan's options, and pyopencl's
    logs: Sequence[str]  # for each device
    warnings: Sequence[str] = ()
    headers: Mapping[str, str] = field(default_factory=dict)  # each path tried, and its hash
    guards: Sequence[str] = ()
    binaries: Sequence[bytes] = ()
    sub_groups: Mapping[str, SubGroups] = field(default_factory=dict)  # by kernel, where ours


@cache
def _code_digest() -> str:
    package = Path(__file__).parent.parent
    names = ("_language", "_catalogue", "_engine", "_runtime")
    return "".join(folder_digest(package / name)[:16] for name in names)


def key(source: bytes, *rest: object) -> str:
    content = ascii((_code_digest(), *rest)).encode() + source
    return hashlib.blake2b(content, digest_size=32).hexdigest()


def _edited(headers: Mapping[str, str]) -> bool:
    from .._language.includes import fingerprint, read_header

    return any(fingerprint(read_header(path)) != digest for path, digest in headers.items())


def remember(folder: str, key: str, source: str, recipe: Recipe) -> None:
    if _edited(recipe.headers):  # during the build, so we cannot tell which text the driver read
        return
    plan = recipe.plan
    head = [
        [None if plan.source == source else plan.source, plan.options, plan._reasons],
        [recipe.words, recipe.logs, recipe.warnings, recipe.headers, recipe.guards],
        [len(binary) for binary in recipe.binaries],
        recipe.sub_groups,
    ]
    store.write(folder, key, b"".join([json.dumps(head).encode(), b"\n", *recipe.binaries]))


def recall(folder: str, key: str, source: str) -> Recipe | None:
    """None unless every header is as it was."""
    content = store.read(folder, key)
    if content is None:
        return None
    start = content.index(b"\n") + 1
    head, _ = _JSON.raw_decode(content[:start].decode())
    (text, options, reasons), (words, logs, warnings, headers, guards), sizes, kernels = head
    if headers and _edited(headers):
        return None
    binaries = [content[start : (start := start + size)] for size in sizes]
    plan = Plan(source if text is None else text, tuple(options), reasons)
    sub_groups = {name: SubGroups(*fields) for name, fields in kernels.items()}
    return Recipe(plan, words, logs, warnings, headers, guards, binaries, sub_groups)
