"""What all rewrites of the expanded program share."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from ..draft import Draft
from ..edits import Edits
from ..macros import Malformed
from ..syntax import Syntax


def parse(draft: Draft) -> Syntax | None:
    """None for a program too broken to read, which the real compiler will report."""
    tokens = draft.expanded()
    try:
        return None if tokens is None else Syntax(tokens)
    except (Malformed, RecursionError):
        return None


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The collector would walk a large program's tokens again and again, and free none."""
    with ExitStack() as stack:
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        yield


@_without_collecting()
def edit(draft: Draft, change: Callable[[Syntax, Edits], object]) -> bool:
    syntax = parse(draft)
    if syntax is None:
        return False
    edits = syntax.edits()
    change(syntax, edits)
    if edits:
        draft.tokens = edits.result()
    return bool(edits)


def expand(draft: Draft) -> bool:
    """Give the compiler the expanded program from now on, so that diagnostics name tokens."""
    if draft.tokens is not None:
        return False
    draft.tokens = draft.expanded()
    return draft.tokens is not None
