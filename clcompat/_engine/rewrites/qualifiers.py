"""Rewrites that add or remove a keyword of a declaration."""

from __future__ import annotations

import re

from ..draft import Draft, Job
from ..edits import Edits
from ..syntax import ACCESS, INLINE, Function, Syntax
from .editing import edit


def drop_access_qualifiers(draft: Draft, job: Job) -> bool:
    def change(syntax: Syntax, edits: Edits) -> None:
        for variable in syntax.variables:
            declaration = variable.declaration
            if "pipe" not in declaration.words and not re.match(r"image\d", declaration.base_type):
                span = range(declaration.start, variable.end)
                edits.remove(index for index in span if syntax.texts[index] in ACCESS)

    return edit(draft, change)


def _make_static(functions: list[Function], edits: Edits) -> None:
    if any(it.body for it in functions) and not any(it.is_kernel for it in functions):
        for function in functions:
            words = function.head.declaration.words
            if "static" not in words:
                edits.before(function.span.start, "static")
                edits.remove([words["extern"]] if "extern" in words else [])


def static_inline(draft: Draft, job: Job) -> bool:
    """In C99 a function that is only ever declared `inline` has no body to link to."""

    def change(syntax: Syntax, edits: Edits) -> None:
        bare = [
            functions
            for functions in syntax.named.values()
            if all(it.has(*INLINE) and not it.has("static", "extern") for it in functions)
        ]
        if any(functions[0].name in job.names for functions in bare) or not job.names:
            for functions in bare:
                if draft.std in ("1.0", "1.1"):  # these have no `static`
                    edits.remove(
                        index
                        for function in functions
                        for word, index in function.head.declaration.words.items()
                        if word in INLINE
                    )
                else:
                    _make_static(functions, edits)

    return edit(draft, change)


def static_sampler_helpers(draft: Draft, job: Job) -> bool:
    def change(syntax: Syntax, edits: Edits) -> None:
        for functions in syntax.named.values():
            types = {it.declaration.base_type for each in functions for it in each.parameters}
            if "sampler_t" in types:
                _make_static(functions, edits)

    return edit(draft, change)
