"""What a build took, remembered so that the next process compiles once."""

from __future__ import annotations

import marshal
from collections.abc import Mapping, Sequence
from dataclasses import field

from .._catalogue import store
from .._engine.plan import Plan, SubGroups
from .._language.files import fingerprint, fingerprint_of, read_header
from .._language.records import frozen


@frozen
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


def key(source: bytes, *rest: object) -> str:
    return fingerprint(source, fingerprint_of(*rest))


def _edited(headers: Mapping[str, str]) -> bool:
    return any(fingerprint(read_header(path)) != digest for path, digest in headers.items())


def remember(folder: str, key: str, source: str, recipe: Recipe) -> None:
    if _edited(recipe.headers):  # during the build, so we cannot tell which text the driver read
        return
    plan = recipe.plan
    text = None if plan.source == source else str(plan.source)
    lists = plan.options, recipe.words, recipe.logs, recipe.warnings, recipe.guards
    # marshal takes no subclass of str. It is used since json would take 3 ms to import.
    entry = text, dict(plan._reasons), dict(recipe.headers), *([*map(str, it)] for it in lists)
    kernels = {name: tuple(it) for name, it in recipe.sub_groups.items()}
    store.write(folder, key, marshal.dumps((*entry, list(recipe.binaries), kernels)))


def recall(folder: str, key: str, source: str) -> Recipe | None:
    """None unless every header is as it was."""
    content = store.read(folder, key)
    if content is None:
        return None
    text, reasons, headers, options, words, logs, warnings, guards, binaries, kernels = (
        marshal.loads(content)
    )
    if headers and _edited(headers):
        return None
    plan = Plan(source if text is None else text, tuple(options), reasons)
    sub_groups = {name: SubGroups(*fields) for name, fields in kernels.items()}
    return Recipe(plan, words, logs, warnings, headers, guards, binaries, sub_groups)
