"""Giving a kernel a last parameter, which the runtime supplies and the user never sees."""

from __future__ import annotations

from ..._analysis.calls import callees_of
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol


def add_hidden_parameter(changes: Changes, kernel: Symbol, parameter: str, in_calls: str) -> None:
    """Add it to each declaration. Where the program itself calls the kernel, it passes `in_calls`.

    The parameter's name must be one of those in `_runtime/hidden_arguments.py`.
    """
    declare_last(changes, kernel, parameter)
    for call in changes.unit.every(tree.Call):
        if kernel in callees_of(call):
            pass_last(changes, call, in_calls)


def declare_last(changes: Changes, function: Symbol, parameter: str) -> None:
    """Add a last parameter to each declaration of a function."""
    for _, declarator in function.declarations:
        if not declarator.parameters:
            reason = f"{function.name} needs one more argument. Declare it with its parameters."
            raise Unsound(changes.unit.token(declarator), reason)
        if declarator.parameters.items:
            changes.after(declarator.parameters.items[-1], f", {parameter}")
        else:
            changes.replace(declarator.parameters, f"({parameter})")


def pass_last(changes: Changes, call: tree.Call, argument: str) -> None:
    if call.arguments:
        changes.after(call.arguments[-1], f", {argument}")
    else:
        changes.replace(call, call.callee, f"({argument})")
