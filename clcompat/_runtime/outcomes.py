"""What a build took, remembered so that the next process compiles once."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._catalogue import store
from .._engine.plan import Plan
from .._language.files import fingerprint, fingerprint_of, read_header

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


def key(source: bytes, *rest: object) -> str:
    return fingerprint(source, fingerprint_of(*rest))


def _edited(headers: Mapping[str, str]) -> bool:
    return any(fingerprint(read_header(path)) != digest for path, digest in headers.items())


def remember(folder: str, key: str, source: str, recipe: Recipe) -> None:
    if _edited(recipe.headers):  # during the build, so we cannot tell which text the driver read
        return
    plan = recipe.plan
    head = [
        [None if plan.source == source else plan.source, plan.options, plan._reasons],
        [recipe.words, recipe.logs, recipe.warnings, recipe.headers, recipe.guards],
        [len(binary) for binary in recipe.binaries],
    ]
    store.write(folder, key, b"".join([json.dumps(head).encode(), b"\n", *recipe.binaries]))


def recall(folder: str, key: str, source: str) -> Recipe | None:
    """None unless every header is as it was."""
    content = store.read(folder, key)
    if content is None:
        return None
    start = content.index(b"\n") + 1
    head, _ = _JSON.raw_decode(content[:start].decode())
    (text, options, reasons), (words, logs, warnings, headers, guards), sizes = head
    if headers and _edited(headers):
        return None
    binaries = [content[start : (start := start + size)] for size in sizes]
    plan = Plan(source if text is None else text, tuple(options), reasons)
    return Recipe(plan, words, logs, warnings, headers, guards, binaries)
