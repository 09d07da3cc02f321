"""Rewrites that add, remove or respell a word of a declaration."""

from __future__ import annotations

import re

from ..draft import Draft, Job, Unsound
from ..edits import Edits
from ..syntax import ACCESS, INLINE, Function, Syntax
from .editing import edit

_INTERNAL = "__attribute__((__internal_linkage__))"
_SAMPLER_ELSEWHERE = (
    "error: this driver crashes on a sampler that is passed to another unit. "
    "Define the function in this one."
)
_SIZE_TYPES = {
    f"{name}_t": f"__{name.upper()}_TYPE__" for name in ("size", "ptrdiff", "intptr", "uintptr")
}


def drop_access_qualifiers(draft: Draft, job: Job) -> bool:
    def change(syntax: Syntax, edits: Edits) -> None:
        for variable in syntax.variables:
            declaration = variable.declaration
            if "pipe" not in declaration.words and not re.match(r"image\d", declaration.base_type):
                span = range(declaration.start, variable.end)
                edits.remove(index for index in span if syntax.texts[index] in ACCESS)

    return edit(draft, change)


def plain_size_arguments(draft: Draft, job: Job) -> bool:
    """Spell a kernel's size_t argument as the integer type that it is on this device."""

    def change(syntax: Syntax, edits: Edits) -> None:
        for function in syntax.functions:
            for parameter in function.parameters if function.is_kernel else ():
                declaration = parameter.declaration
                plain = _SIZE_TYPES.get(declaration.base_type)
                if plain and declaration.type_at and not parameter.stars + parameter.dimensions:
                    edits.rename(declaration.type_at, plain)

    return edit(draft, change)


def _make_static(functions: list[Function], edits: Edits, word: str = "static") -> None:
    if any(it.body for it in functions) and not any(it.is_kernel for it in functions):
        for function in functions:
            words = function.head.declaration.words
            if "static" not in words:
                edits.before(function.span.start, word)
                edits.remove([words["extern"]] if "extern" in words else [])


def static_inline(draft: Draft, job: Job) -> bool:
    """Compilers disagree on whether `inline` or `extern inline` leaves a body to link to."""

    def change(syntax: Syntax, edits: Edits) -> None:
        bare = [
            functions
            for functions in syntax.named.values()
            if all(it.has(*INLINE) and not it.has("static") for it in functions)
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
            if "sampler_t" not in types:
                continue
            if draft.request.separate and not any(it.body for it in functions):
                for index in syntax.calls():
                    if syntax.texts[index] == functions[0].name:
                        raise Unsound(syntax.tokens[index], _SAMPLER_ELSEWHERE)
            old = draft.std in ("1.0", "1.1")  # these have no `static`
            _make_static(functions, edits, _INTERNAL if old else "static")

    return edit(draft, change)


def separate_unit(draft: Draft) -> str:
    return draft.request.name if draft.request.separate else ""
