"""Has each function inlined that takes an image."""

from __future__ import annotations

from .._analysis.target import Target
from .._analysis.uses import names_of
from .._language import types
from .._language.printer import Changes
from .._language.unit import Unit
from .editing.parameters import force_inlining


def inline_image_helpers(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for function in unit.definitions:
        assert isinstance(function.type, types.Function)
        is_called = target.separate or any(names_of(function))
        takes_image = any(
            isinstance(type_, types.Opaque) and type_.is_image for type_ in function.type.parameters
        )
        if is_called and takes_image and not function.is_kernel:
            force_inlining(changes, function)
    return changes.result()
