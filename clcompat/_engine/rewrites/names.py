"""Rewrites that let the user's own names win over the built-in ones."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .. import probes, values
from ..draft import Draft, Job
from ..edits import Edits
from ..probes import Type
from ..syntax import Function, Syntax, Variable
from .editing import edit, expand, parse

_OWN = "clcompat_own_"


def expand_macros(draft: Draft, job: Job) -> bool:
    return expand(draft)


def own_macros(draft: Draft, job: Job) -> bool:
    """Once we have expanded the user's macros, none is left to clash with the driver's."""
    twice = {token.text for token in draft.expanded() or () if token.kind == "directive"}
    return any(f"#warning '{n}' macro redefined" not in twice for n in job.names) and expand(draft)


def keep_kernel_names(draft: Draft, job: Job) -> bool:
    """Hide a driver's macro from a kernel's name, which the host asks for as it was written."""
    declares = job.workaround.trigger.declares
    if not declares.among(re.findall(r"\bvoid\s+(\w+)\s*\(", draft.usage.code)):
        return False

    def change(syntax: Syntax, edits: Edits) -> None:
        for name in declares.among(syntax.named):
            for function in syntax.named[name]:
                if function.is_kernel:
                    at = syntax.tokens[function.head.at]
                    lines = [f'#pragma push_macro("{name}")', f"#undef {name}"]
                    edits.before(function.head.at, [at.respelled(t, "directive") for t in lines])
                    restore = at.respelled(f'#pragma pop_macro("{name}")', "directive")
                    edits.after(function.head.at, [restore])

    return edit(draft, change)


def own_names(draft: Draft, job: Job) -> bool:
    """Give a private name to what the user declared under a built-in one."""
    told = [item for diagnostic in job.diagnostics for item in (diagnostic, *diagnostic.notes)]
    text = " ".join(f"{item.message} {item.place.excerpt if item.place else ''}" for item in told)
    blamed = job.workaround.trigger.declares.among(re.findall(r"\w+", text)) if told else job.names
    functions: set[str] = set()

    def change(syntax: Syntax, edits: Edits) -> None:
        for name in blamed:
            declared = syntax.named.get(name, [])
            exists = any(it.body for it in declared) or (declared and draft.request.separate)
            wanted = told or any(it.has("overloadable") for it in declared)
            if exists and wanted and not any(it.is_kernel for it in declared):
                functions.add(name)
        indices = [it.head.at for name in functions for it in syntax.named[name]]
        indices += [index for index in syntax.calls() if syntax.texts[index] in functions]
        for variable in syntax.variables if told else ():
            # A local may hide a built-in function, but not a macro or a keyword.
            may_hide = variable.name.islower() and variable.name not in ("pipe", "generic")
            if variable.name not in blamed or (
                may_hide and (variable.owner or variable.role == "field")
            ):
                continue
            if variable.role == "field":
                uses = [i for i, word in enumerate(syntax.texts) if word == variable.name]
                uses = [index for index in uses if syntax.texts[index - 1] in (".", "->")]
            else:
                uses = [index for index in syntax.uses(variable) if syntax.texts[index + 1] != "("]
            indices += [variable.at, *uses]
        for index in indices:
            edits.rename(index, _OWN + syntax.texts[index])

    if not blamed or not edit(draft, change):
        return False
    while functions and _return_calls_to_built_ins(draft, functions):
        pass
    return True


def _return_calls_to_built_ins(draft: Draft, names: set[str]) -> bool:
    """A call that none of the user's overloads fits was meant for the built-in, if that fits."""
    syntax = parse(draft)
    if syntax is None:
        return False
    own = {_OWN + name for name in names}
    calls = [index for index in syntax.calls() if syntax.texts[index] in own]
    questions = []
    for index in calls:
        whole = range(index, syntax.skip(index + 1))
        built_in = syntax.tokens[index].respelled(syntax.texts[index].removeprefix(_OWN))
        arguments = [syntax.tokens[item.start : item.stop] for item in syntax.items(index + 1)]
        questions.append((whole, [[built_in, *syntax.tokens[index + 1 : whole.stop]], *arguments]))
    edits = syntax.edits()
    answers = probes.types(draft, syntax, questions)
    for index, (result, *given) in zip(calls, answers, strict=True):
        declared = [it for it in syntax.named[syntax.texts[index]] if it.head.at < index]
        fits = any(_wins(function, given, result) for function in declared)
        if not fits and (result or not draft.compiler):
            edits.rename(index, syntax.texts[index].removeprefix(_OWN))
    draft.tokens = edits.result()
    return bool(edits)


def _wins(function: Function, given: Sequence[Type | None], built_in: Type | None) -> bool:
    """Whether a compiler that sees both prefers this function to the built-in of that result."""
    if len(given) != len(function.parameters):
        return False
    converted = []
    for position, (parameter, argument) in enumerate(zip(function.parameters, given, strict=True)):
        wanted = _declared_type(parameter)
        if argument is None or argument == wanted or not (argument.is_number or wanted.is_number):
            continue
        if not (argument.is_number and wanted.is_number) or argument.width > 1:
            return False
        converted.append((position, argument, wanted))
    if not function.has("overloadable") and all(wanted.width == 1 for *_, wanted in converted):
        return True  # whoever wrote a plain function knew of no built-in
    name = function.name.removeprefix(_OWN)
    return not built_in or not any(
        _takes_as_it_is(name, built_in, position, argument) for position, argument, _ in converted
    )


def _takes_as_it_is(name: str, result: Type, position: int, argument: Type) -> bool:
    if position == 1 and name in ("ldexp", "pown", "rootn"):
        return argument.base == "int"
    if result.is_integer and not argument.is_integer:  # as isnan does
        return True
    return argument.base.removeprefix("u") == result.base.removeprefix("u")


def _declared_type(parameter: Variable) -> Type:
    name = parameter.declaration.base_type
    if parameter.stars + parameter.dimensions:
        return Type("pointer")
    value = values.named("int" if name.startswith("enum") else name)
    return Type(value.base, value.width)
