"""Rewrites that move a variable to a scope or an address space that every driver allows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from .. import expressions
from ..draft import Draft, Job, Unsound
from ..edits import Edits
from ..source import Place
from ..syntax import SPACES, Function, Syntax, Variable
from ..tokens import Token, written
from ..values import Values
from .editing import edit, parse


def _is_const(variable: Variable) -> bool:
    alias = variable.declaration.alias
    return "const" in variable.declaration.words or bool(alias and _is_const(alias))


def _lives_forever(variable: Variable) -> bool:
    words = variable.declaration.words
    return variable.role == "global" or (variable.role == "local" and "static" in words)


def _own_space(syntax: Syntax, variable: Variable) -> str:
    """Where the variable itself is kept, and not what it points to."""
    if not variable.stars:
        return variable.declaration.space
    return next((SPACES[t] for t in syntax.texts[variable.start : variable.at] if t in SPACES), "")


def _is_mutable(syntax: Syntax, variable: Variable, *, through_pointers: bool = True) -> bool:
    if _own_space(syntax, variable) == "constant" or (_is_const(variable) and not variable.stars):
        return False
    if variable.declaration.base_type == "sampler_t":
        return False
    uses = syntax.uses(variable)
    if not variable.initialiser or any(expressions.is_written(syntax, use) for use in uses):
        return True
    return through_pointers and not _is_const(variable) and any(_is_pointed_at(syntax, uses))


def _is_pointed_at(syntax: Syntax, uses: Sequence[int]) -> Iterator[bool]:
    values = Values(syntax)
    for span in (expressions.access(syntax, use) for use in uses):
        before = span.start - 1
        taken = syntax.texts[before] == "&" and expressions.precedence(syntax, before) is None
        measured = "sizeof" in syntax.texts[before - 1 : span.start]
        yield (taken or values.of(span).depth > 0) and not measured


def _may_become_constant(draft: Draft, syntax: Syntax, variable: Variable) -> bool:
    if not _is_mutable(syntax, variable):
        return True
    # If it is written through a pointer after all, the compiler rejects that.
    hopeful = not draft.cautious and not _is_mutable(syntax, variable, through_pointers=False)
    draft.ventured |= hopeful
    return hopeful


def global_pointers(draft: Draft) -> Place | None:
    if syntax := parse(draft):
        for variable in syntax.variables:
            if _lives_forever(variable) and variable.stars and syntax.uses(variable):
                return syntax.tokens[variable.at].place
    return None


def mutable_globals(draft: Draft) -> Place | None:
    if syntax := parse(draft):
        for variable in syntax.variables:
            if _lives_forever(variable) and _is_mutable(syntax, variable):
                return syntax.tokens[variable.at].place
    return None


def _detached(syntax: Syntax, span: Sequence[int], floor: int) -> list[Token]:
    """A copy that can stand before `floor`, with later constants replaced by their values."""
    copy: list[Token] = []
    for index in span:
        token, used = syntax.tokens[index], syntax.lookup(index)
        if _is_tag_from(syntax, index, floor):
            raise Unsound(token, f"define the type {token.text!r} before the function.")
        if not used or used.at < floor or used.at == index or _lives_forever(used):
            copy.append(token.respelled(token.text))
        elif used.role == "enumerator" and (number := _number(syntax, index)) is not None:
            copy += written(f"({number})", token)
        elif used.role == "typedef" and not used.stars + used.dimensions:
            copy += _detached(syntax, _specifiers(syntax, used, "typedef"), floor)
        elif _is_const(used) and used.initialiser and not used.dimensions:
            value = _detached(syntax, used.initialiser, floor)
            cast = written(f"(({used.declaration.base_type})(", token)
            copy += [*cast, *value, *written("))", token)]
        else:
            raise Unsound(token, f"a declaration cannot be moved away from {token.text!r}.")
    return copy


def _number(syntax: Syntax, index: int) -> int | None:
    return Values(syntax).of(range(index, index + 1)).number


def _is_tag_from(syntax: Syntax, index: int, floor: int) -> bool:
    """Whether this names a struct or union whose members are declared after `floor`."""
    fields = syntax.fields.get(f"{syntax.texts[index - 1]} {syntax.texts[index]}")
    return bool(fields and fields[0].at >= floor and syntax.texts[index + 1] != "{")


def _specifiers(syntax: Syntax, variable: Variable, *dropped: str) -> list[int]:
    span = range(variable.declaration.start, variable.declaration.specifiers_end)
    return [index for index in span if syntax.texts[index] not in dropped]


def _take_out(edits: Edits, variable: Variable) -> None:
    """Remove a variable from its declaration, which may declare others."""
    declaration = variable.declaration
    if len(declaration.variables) == 1:
        edits.remove(range(declaration.start, variable.stop))
    else:
        last = variable is declaration.variables[-1]
        edits.remove(range(variable.start - last, variable.stop + (not last)))


def _private_name(syntax: Syntax, variable: Variable) -> str:
    return f"clcompat_{len(syntax.tokens)}_{variable.at}_{variable.name}"


def _declarator(syntax: Syntax, variable: Variable, name: str, floor: int) -> list[Token]:
    before = _detached(syntax, range(variable.start, variable.at), floor)
    after = _detached(syntax, range(variable.at + 1, variable.end), floor)
    return [*before, *written(name, syntax.tokens[variable.at]), *after]


def constant_globals(draft: Draft, job: Job) -> bool:
    """Put what is never written in the constant address space, at program scope."""

    def in_place(syntax: Syntax, edits: Edits) -> None:
        done = set()
        for variable in syntax.variables:
            declaration = variable.declaration
            if variable.role != "global" or _own_space(syntax, variable) == "constant":
                continue
            if declaration.base_type == "sampler_t":
                if not _is_const(variable) and declaration not in done:
                    edits.before(declaration.start, "const")
            elif not all(_may_become_constant(draft, syntax, it) for it in declaration.variables):
                continue
            else:
                if variable.stars:
                    edits.before(variable.at, "__constant")
                if declaration not in done and declaration.space != "constant":
                    edits.remove([] if declaration.space_at is None else [declaration.space_at])
                    edits.before(declaration.start, "__constant")
            done.add(declaration)

    def give_zeros(syntax: Syntax, edits: Edits) -> None:
        constants = [it for it in syntax.variables if it.role == "global"]
        valued = {variable.name for variable in constants if variable.initialiser}
        for variable in constants:
            declaration = variable.declaration
            bare = variable.name not in valued and "extern" not in declaration.words
            if bare and variable.name and _own_space(syntax, variable) == "constant":
                members = declaration.base_type in syntax.fields and not variable.stars
                edits.after(variable.end - 1, "= {}" if members or variable.dimensions else "= 0")

    def lift_one(syntax: Syntax, edits: Edits) -> None:
        for function in syntax.functions:
            for variable in function.locals:
                constant = _own_space(syntax, variable) == "constant"
                misplaced = constant and (variable.nested or not function.is_kernel)
                movable = misplaced or _lives_forever(variable)
                if movable and _may_become_constant(draft, syntax, variable):
                    _lift(syntax, edits, function, variable)
                    return

    changed = False
    while edit(draft, lift_one):
        changed = True
    changed |= edit(draft, in_place)
    return edit(draft, give_zeros) or changed


def _lift(syntax: Syntax, edits: Edits, function: Function, variable: Variable) -> None:
    name, floor = _private_name(syntax, variable), function.span.start
    specifiers = _detached(syntax, _specifiers(syntax, variable, "static"), floor)
    value = _detached(syntax, range(variable.end, variable.stop), floor)
    edits.ahead_of(floor, specifiers, _declarator(syntax, variable, name, floor), value, ";")
    _take_out(edits, variable)
    for use in syntax.uses(variable):
        edits.rename(use, name)


def hoist_locals(draft: Draft, job: Job) -> bool:
    """Declare each __local variable in the outermost block of the kernels that reach it."""

    def hoist_one(syntax: Syntax, edits: Edits) -> None:
        for function in syntax.functions:
            for variable in function.locals:
                if variable.role != "local" or _own_space(syntax, variable) != "local":
                    continue
                if not function.is_kernel:
                    return _hoist_from_helper(draft, syntax, edits, function, variable)
                if variable.nested:
                    return _hoist_in_kernel(syntax, edits, function, variable)
        return None

    changed = False
    while edit(draft, hoist_one):
        changed = True
    return changed


def _hoist_in_kernel(syntax: Syntax, edits: Edits, kernel: Function, variable: Variable) -> None:
    earlier = [it for it in kernel.locals if not it.nested and it.at < variable.at]
    after = earlier[-1].declaration.end if earlier else kernel.head.end
    name = _private_name(syntax, variable)
    edits.after(after, _local_declaration(syntax, variable, name, after))
    _take_out(edits, variable)
    for use in syntax.uses(variable):
        edits.rename(use, name)


def _local_declaration(syntax: Syntax, variable: Variable, name: str, floor: int) -> list[Token]:
    at = syntax.tokens[variable.at]
    if variable.initialiser:
        raise Unsound(at, "a __local variable cannot have an initialiser. Assign to it.")
    specifiers = _detached(syntax, _specifiers(syntax, variable, "static"), floor)
    return [*specifiers, *_declarator(syntax, variable, name, floor), *written(";", at)]


def _hoist_from_helper(
    draft: Draft, syntax: Syntax, edits: Edits, helper: Function, variable: Variable
) -> None:
    name, at = _private_name(syntax, variable), syntax.tokens[variable.at]
    storage = _local_declaration(syntax, variable, f"clcompat_0_{name}", helper.span.start)
    storage += written(f"__local void *{name} = (__local void *)&clcompat_0_{name};", at)
    # Only this helper needs the type, which others may come too early to know.
    edits.before(variable.at, "(*")
    edits.after(variable.at, ")")
    edits.after(variable.end - 1, f"= {name}")
    edits.remove(i for word, i in variable.declaration.words.items() if word == "static")
    for use in syntax.uses(variable):
        edits.wrap(range(use, use + 1), "(*", ")")
    _pass_down(draft, syntax, edits, {helper.name}, storage, "__local void *", name)


def pass_scratch(draft: Draft, job: Job) -> bool:
    """Give the polyfills that need local memory some, from each kernel that reaches one."""
    return edit(draft, partial(_pass_scratch, draft, job))


def _pass_scratch(draft: Draft, job: Job, syntax: Syntax, edits: Edits) -> None:
    if "clcompat_scratch" in syntax.texts or not syntax.tokens:
        return
    wanted = job.workaround.trigger.names.literal - set(syntax.named)
    users = {it.name for it in syntax.functions if _called_by(syntax, it) & wanted}
    text = "__local clcompat_scratch_t clcompat_scratch[CLCOMPAT_SCRATCH_SLOTS];"
    _pass_down(
        draft, syntax, edits, users, text, "__local clcompat_scratch_t *", "clcompat_scratch"
    )


def _called_by(syntax: Syntax, function: Function) -> set[str]:
    return {syntax.texts[index] for index in syntax.calls(function.body or range(0))}


def _pass_down(
    draft: Draft,
    syntax: Syntax,
    edits: Edits,
    users: Collection[str],
    storage: str | list[Token],
    type_: str,
    name: str,
) -> None:
    """Declare storage in every kernel that reaches the users, and hand it down as an argument."""
    callees = {function: _called_by(syntax, function) for function in syntax.functions}
    reach = set(users)
    while more := {it.name for it, called in callees.items() if called & reach} - reach:
        reach |= more
    called = set().union(*callees.values())
    for function in syntax.functions:
        if function.name not in reach:
            continue
        at = syntax.tokens[function.head.at]
        if function.is_kernel and function.name in called:
            raise Unsound(at, f"{function.name} needs local memory, and another kernel calls it.")
        if function.is_kernel:
            if function.body:
                copy = (
                    storage if isinstance(storage, str) else [t.respelled(t.text) for t in storage]
                )
                edits.after(function.body.start, copy)
            continue
        if draft.request.separate and not function.has("static"):
            if function.name not in called:
                problem = f"{function.name} needs local memory from a kernel in the same program."
                raise Unsound(at, f"{problem} Build them together, or pass it a __local pointer.")
            # Another program's call must fail to link, not run with an argument too few.
            edits.before(function.span.start, "static")
        if not function.parameters:
            edits.remove(range(function.opening + 1, syntax.partner[function.opening]))
        edits.after(function.opening, type_ + name + "," * bool(function.parameters))
    for index in syntax.calls():
        if syntax.texts[index] in reach:
            edits.after(index + 1, name + "," * (syntax.texts[index + 2] != ")"))
