"""What a build took, remembered so that the next process compiles once."""

from __future__ import annotations

import marshal
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .._language.files import read_header
from .._system import store
from .._system.hashing import fingerprint

if TYPE_CHECKING:
    from .._engine.plan import Plan


class Recipe(NamedTuple):
    """All that is needed to build a program again without thinking, and to tell of it.

    It is stored with marshal, since json would take 3 ms to import. So it holds only plain types.
    """

    source: str = ""
    options: tuple[str, ...] = ()
    reasons: Mapping[str, str] = {}  # by the workaround's id
    words: tuple[str, ...] = ()  # the options, and pyopencl's
    logs: tuple[str, ...] = ()  # for each device
    warnings: tuple[str, ...] = ()
    headers: Mapping[str, str] = {}  # each path that was tried, and its hash
    verdicts: Mapping[str, str] = {}  # likewise, the file of each self-test that had a say
    guards: tuple[str, ...] = ()
    emulated: tuple[str, ...] = ()  # the names of types
    # By kernel, the kind and size of sub-groups that are ours. None if we never saw the source.
    sub_groups: Mapping[str, tuple[str, int]] | None = {}
    interface: Mapping[str, Mapping[str, Any]] = {}  # of a unit whose links we must check
    exports_barriers: bool = False  # another unit may call a function of it that has a barrier
    sees_groups: bool = True  # a launch may need a variant of its kernel, and so its arguments
    with_headers: str = ""  # the user's source and its headers as one text, for such a variant
    takes_uneven_groups: bool = False
    launching: Mapping[str, Any] = {}  # of a variant: the fields of fitting.variants.Launching
    binaries: tuple[bytes, ...] = ()

    @property
    def plan(self) -> Plan:
        from .._engine.plan import Plan

        return Plan(self.source, self.options, self.reasons)


def is_edited(headers: Mapping[str, str]) -> bool:
    return any(fingerprint(read_header(path)) != digest for path, digest in headers.items())


def remember(folder: str, key: str, given: str, recipe: Recipe) -> None:
    """Store the recipe for a program whose source, as the user gave it, is `given`."""
    if is_edited(recipe.headers):  # during the build, so we cannot tell which text the driver read
        return
    source = None if recipe.source == given else _plain(recipe.source)
    options, words = (tuple(map(_plain, texts)) for texts in (recipe.options, recipe.words))
    rest = recipe._replace(options=options, words=words)[1:]
    fields: tuple[Any, ...] = (source, *rest)
    store.write(folder, key, marshal.dumps(fields))


def _plain(text: str) -> str:
    """marshal takes no subclass of str, which the user may have given."""
    return str.__str__(text)


def recall(folder: str, key: str, given: str) -> Recipe | None:
    """The stored recipe, or None unless there is one and every header is as it was."""
    content = store.read(folder, key)
    if content is None:
        return None
    source, *rest = marshal.loads(content)
    recipe = Recipe(given if source is None else source, *rest)
    return None if is_edited(recipe.headers) or is_edited(recipe.verdicts) else recipe
