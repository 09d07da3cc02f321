"""Turns asynchronous copies into loops, in which each work-item copies its share."""

from __future__ import annotations

from ..._analysis.calls import built_in_name
from ..._language import tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import BuiltIn
from ..._language.unit import Unit
from ..._passes.editing.routines import Routines
from ..._passes.editing.statements import enclosed, joined

FULL_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"

_COPIES = ("async_work_group_copy", "async_work_group_strided_copy")
_LOOP = """
    size_t step = get_local_size(0) * get_local_size(1) * get_local_size(2);
    for (size_t at = get_local_linear_id(); at < c; at += step) {copy};
"""
_EXTENSIONS = {types.HALF: "cl_khr_fp16", types.DOUBLE: "cl_khr_fp64"}


def copy_by_loops(unit: Unit) -> Unit:
    """An event becomes an int, and waiting for one is a barrier."""
    changes, routines = Changes(unit), Routines()
    for call in unit.every(tree.Call):
        if built_in_name(call) in _COPIES:
            *arguments, event = call.arguments
            if len(arguments) == 3:
                listed = joined(*(joined(argument, ",") for argument in arguments), "1")
            else:
                listed = joined(*(joined(argument, ",") for argument in arguments))[:-1]
            routine = _routine(unit, routines, call)
            changes.replace(
                call, *enclosed(joined(routine, enclosed(listed), ", (int)", enclosed(event)))
            )
        elif built_in_name(call) == "wait_group_events":
            effects = [joined("(void)", enclosed(argument), ",") for argument in call.arguments]
            changes.replace(call, *enclosed(joined(*effects, FULL_BARRIER)))
    for name in unit.every(tree.TypeName):
        if name.text == "event_t" and not (name.symbol and name.symbol.is_declared):
            changes.rename(name, "int")
    return routines.put_before(changes.result()) if changes.are_made else unit


def _routine(unit: Unit, routines: Routines, call: tree.Call) -> str:
    """The routine for one call. Its last argument is the stride in the memory that is not local."""
    to, source = (tree.as_written(argument).type for argument in call.arguments[:2])
    declared = call.function.type.parameters[0] if isinstance(call.function, BuiltIn) else None
    if not isinstance(declared, types.Pointer) or not (item := types.element_of(declared.target)):
        reason = f"we cannot tell what is copied from {source} to {to}. Cast the pointers."
        raise Unsound(unit.token(call), reason)
    type_ = types.vector(item, types.width_of(declared.target))
    if item in _EXTENSIONS:
        routines.prepare(f"#pragma OPENCL EXTENSION {_EXTENSIONS[item]} : enable")
    if declared.qualifiers.space == "local":
        name, pointers = "in", [f"__local {type_} *", f"const __global {type_} *"]
        copy = "a[at] = b[at * d]"
    else:
        name, pointers = "out", [f"__global {type_} *", f"const __local {type_} *"]
        copy = "a[at * d] = b[at]"
    return routines.define(
        f"clcompat_copy_{name}_{type_}",
        "void",
        [*pointers, "size_t", "size_t"],
        _LOOP.format(copy=copy),
        "__attribute__((__always_inline__))",
    )
