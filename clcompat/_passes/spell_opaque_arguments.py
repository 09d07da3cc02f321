"""Spells the type of a kernel's image or sampler by its own name, and not through a typedef."""

from __future__ import annotations

from .._analysis.target import Target
from .._language import keywords, tree, types
from .._language.printer import Changes
from .._language.unit import Unit


def spell_opaque_arguments(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    kernels = [function for function in unit.definitions if function.is_kernel]
    for kernel in kernels:
        for parameter in unit.definitions[kernel].declarators[0].parameter_list:
            type_, specifiers = parameter.type, parameter.specifiers
            if isinstance(type_, types.Opaque) and (type_.is_image or type_ == types.SAMPLER):
                named = specifiers.part(tree.TypeName) or specifiers.part(tree.TypeOf)
                if named and unit.token(named).text != type_.name:
                    has_access = specifiers.words(*keywords.ACCESS)
                    access = f"__{type_.access} " if type_.access and not has_access else ""
                    changes.replace(named, access + type_.name)
    return changes.result()
