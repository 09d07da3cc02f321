"""Turns each sub-group function into a call of our own routine."""

from __future__ import annotations

import math
import re
from collections import defaultdict

from ..._analysis.calls import built_in_name
from ..._analysis.target import Target
from ..._language import builtins, tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import BuiltIn, Symbol
from ..._language.types import UNKNOWN, Opaque, Pointer, Type
from ..._language.unit import Unit
from ..._passes.drop_const_members import drop_const_members
from ..._passes.editing.masked_expressions import spelled
from ..._passes.editing.masking import ENTERED, Masking
from ..._passes.editing.parameters import Storage, pass_down
from ..._passes.editing.regions import ON, Team
from ..._passes.editing.routines import Routines
from ..._passes.editing.statements import Code, enclosed, joined
from ..._passes.hoist_locals import without_called_kernels
from .calls import ANYONE, BALLOT, SubGroupCalls, attributes_of, exchanges, is_for_all
from .kinds import SIZE_ATTRIBUTES, SubGroups

FEW_TURNS = ", few turns"  # follows the kind in the variant, where the driver limits them

_SLOTS = Storage([], "__local clcompat_word_t *clcompat_slots", "clcompat_slots")
_WIDTH = Storage([], "uint clcompat_width", "clcompat_width")
_ENTERED = Storage([], f"int {ENTERED}", ON)
_WIDTHS = {
    "group": "clcompat_group_size()",
    "row": "(uint)get_local_size(0)",
    "own": "get_max_sub_group_size()",
}
_CLUSTER_SIZE = "clcompat_cluster_size"
_EFFECTS = (tree.Assignment, tree.Step, tree.Call, tree.StatementExpression)
_NARROW_SCOPES = ("memory_scope_work_item", "memory_scope_sub_group", "memory_scope_work_group")
_MOVES = re.compile(r".*(?:shuffle|broadcast|rotate).*")
_TYPED = re.compile(rf"{_MOVES.pattern}|.*all_equal|(?!.*(?:logical|ballot)).*(?:reduce|scan)_.*")
_BLOCK = re.compile(r"intel_sub_group_block_(read|write)(?:_u([csil]))?(\d*)")
_EXTENSIONS_OF_TYPES = {"half": "cl_khr_fp16", "double": "cl_khr_fp64"}
_ITEMS = {"c": types.UCHAR, "s": types.USHORT, "l": types.ULONG}
# The routine of the function without these words does as well.
_NEEDLESS = re.compile(r"intel_(?!sub_group_shuffle_(?:up|down))|non_uniform_|scan_(?=..clusive_)")


def emulate_sub_groups(unit: Unit, target: Target) -> Unit:
    kind = target.variant.removesuffix(FEW_TURNS) or "group"
    calls = SubGroupCalls(unit, kind, target.names)
    if not calls.owners:
        return unit
    for call in calls.owners:
        _routine(unit, call)  # which tells of a wrong call while it is as the user wrote it
    _check_kernels(calls, target)
    calls = _read_again(calls, without_called_kernels(calls.graph, calls.users, target), target)
    calls = _read_again(calls, _masked(calls, target), target)
    return _lowered(calls, target)


def _read_again(calls: SubGroupCalls, changed: Unit, target: Target) -> SubGroupCalls:
    """The calls of the unit that a step has made."""
    if changed is calls.unit:
        return calls
    for problem in changed.problems:
        raise problem
    return SubGroupCalls(changed, calls.kind, target.names)


def _check_kernels(calls: SubGroupCalls, target: Target) -> None:
    for kernel in calls.kernels:
        if (size := calls.required_size(kernel)) > BALLOT and calls.uses_masks(kernel):
            reason = f"a ballot has {BALLOT} bits, which is too few for {size} work-items."
            raise Unsound(calls.unit.token(kernel.mentions[0]), f"{reason} Require a smaller size.")
    if target.separate:
        _check_links(calls)


def _check_links(calls: SubGroupCalls) -> None:
    """Refuse what another unit would get wrong.

    It takes the default sub-groups for granted, and sees no calls of this one's.
    """
    unit, graph = calls.unit, calls.graph
    for kernel, sub_groups in calls.sub_groups.items():
        if sub_groups == calls.default:
            continue
        for function in graph.reached_from([kernel]):
            if function not in unit.definitions:
                reason = f"{function.name} cannot be told the size of {kernel.name}'s sub-groups."
                raise Unsound(unit.token(function.mentions[0]), f"{reason} Build them together.")
    for function in graph.entries(True):
        if function.is_kernel or graph.callers[function]:
            continue
        for call in calls.calls_of(function):
            if exchanges(call) and not is_for_all(call):
                reason = f"we cannot tell which work-items call {function.name} from another unit."
                raise Unsound(unit.token(call), f"{reason} Build them together.")


def _masked(calls: SubGroupCalls, target: Target) -> Unit:
    """The unit with every work-item brought to each call that exchanges values."""
    unit = calls.unit
    if not calls.divergent:
        return unit
    changes, flow = Changes(unit), calls.uniformity
    team = Team(ANYONE, calls.uses_memory, target.variant.endswith(FEW_TURNS))
    masking = Masking(changes, calls.convergent_calls, flow, team)
    passing = set(calls.graph.reaching(flow.partial))
    try:
        for call in calls.divergent:
            if _has_varying_cluster(unit, call) and not _has_routine(target, _CLUSTER_SIZE):
                raise Unsound(unit.token(call), "give the cluster a constant size.")
        for function in unit.definitions:
            if function in passing or masking.is_needed(function):
                masking.function(function, function in passing and not function.is_kernel)
    except Unsound as obstacle:
        for call in calls.divergent:
            if not is_for_all(call) or calls.owners[call] in calls.in_lockstep:
                whole = "work-group" if calls.uses_memory else "sub-group"
                raise Unsound(
                    unit.token(call),
                    f"the emulated {built_in_name(call)} needs the whole {whole}, and some "
                    f"work-items may not reach it. To let clcompat bring them here: {obstacle}",
                ) from None
        return unit  # the specification promises that they do
    return drop_const_members(changes.result(), target)  # since a result is now assigned


def _has_varying_cluster(unit: Unit, call: tree.Call) -> bool:
    is_clustered = "clustered" in built_in_name(call)
    return is_clustered and unit.context.folder.integer(call.arguments[-1]) is None


def _has_routine(target: Target, name: str) -> bool:
    """Whether the library has it. That of a set which an earlier release froze may not."""
    return bool(target.library and target.library.text_of(name))


def _lowered(calls: SubGroupCalls, target: Target) -> Unit:
    """Send each call to its routine, and hand the routines what they need from the kernels."""
    unit, changes, routines = calls.unit, Changes(calls.unit), Routines(target.library)
    routines.require("clcompat_group_size")
    width = _common_width(calls, target) or _WIDTH.name
    masked = {symbol.owner for symbol in unit.symbols if symbol.name == ON and symbol.owner}
    needs: dict[Symbol, list[Storage]] = defaultdict(list)
    for function in masked:
        if any(token.text == ENTERED for token in unit.tokens_of(unit.definitions[function])):
            needs[function].append(_ENTERED)
    word = "uint"  # what the slots in local memory hold
    for call, owner in calls.owners.items():
        routine, type_ = _routine(unit, call)
        leading = [width]
        if width == _WIDTH.name:
            needs[owner].append(_WIDTH)
        if exchanges(call):
            if routine != ANYONE:  # whose argument takes this place
                leading.append(ON if owner in masked else "1")
            if calls.uses_memory:
                leading.insert(0, _SLOTS.name)
                needs[owner].append(_SLOTS)
            if (types.element_of(type_) or types.INT).bits * types.width_of(type_) > 32:
                word = "ulong"
        changes.replace(call, *_call_of(routines, routine, ", ".join(leading), unit, call))
    received = pass_down(changes, calls.graph, needs, target.separate)
    for kernel in calls.kernels:
        _prepare(changes, calls, kernel, received.get(kernel, []), target)
    if calls.uses_memory:
        routines.prepare(f"typedef {word} clcompat_word_t;")
        routines.prepare(f"#define CLCOMPAT_WORD {word}")
        if not target.separate and calls.are_few:
            routines.prepare("#define CLCOMPAT_FEW_FOLDS")
    for type_name, extension in _EXTENSIONS_OF_TYPES.items():
        if routines.mention(type_name):
            routines.prepare(f"#pragma OPENCL EXTENSION {extension} : enable")
    return routines.put_before(changes.result())


def _common_width(calls: SubGroupCalls, target: Target) -> str:
    """An expression for the size of a sub-group, or "" if that differs between kernels."""
    kinds = {calls.sub_groups[kernel] for kernel in calls.kernels if kernel in calls.users}
    exports_functions = target.separate and len(calls.graph.entries(True)) > len(calls.kernels)
    if exports_functions or not kinds:
        kinds.add(calls.default)
    return _width(kinds.pop()) if len(kinds) == 1 else ""


def _call_of(routines: Routines, routine: str, leading: str, unit: Unit, call: tree.Call) -> Code:
    """What stands in place of a call. The routine gets the `leading` arguments first."""
    opening = f"{routines.require(routine)}({leading}"
    if routine.endswith("barrier"):
        # Its routine orders all memory, and the names of the scopes may be undeclared here.
        effects = [
            joined("(void)", enclosed(argument), ",")
            for argument in call.arguments
            if any(isinstance(node, _EFFECTS) for node in tree.walk(argument))
        ]
        return enclosed(joined(*effects, opening, f", {int(_may_reach_device(call))})"))
    arguments = [joined(argument) for argument in call.arguments]
    if _has_varying_cluster(unit, call) and ON in leading.split(", "):
        arguments[-1] = joined(f"{routines.require(_CLUSTER_SIZE)}({leading},", arguments[-1], ")")
    return joined(opening, *(joined(",", argument) for argument in arguments), ")")


def _may_reach_device(barrier: tree.Call) -> bool:
    """Whether a barrier is given a scope that may be wider than the work-group."""
    names = [
        node
        for scope in barrier.arguments[1:]
        for node in tree.walk(scope)
        if isinstance(node, tree.Name)
    ]
    return not all(name.text in (ON, *_NARROW_SCOPES) for name in names)


def _width(sub_groups: SubGroups) -> str:
    if sub_groups.kind == "fixed":
        return f"{sub_groups.size}u"
    whole = _WIDTHS[sub_groups.kind]
    return (
        f"({whole} < {sub_groups.size}u ? {whole} : {sub_groups.size}u)"
        if sub_groups.size
        else whole
    )


def _prepare(
    changes: Changes, calls: SubGroupCalls, kernel: Symbol, wanted: list[Storage], target: Target
) -> None:
    body = calls.unit.definitions[kernel].body
    assert body
    if _SLOTS in wanted:
        macros = target.library.macros if target.library else {}
        largest = macros.get("CLCOMPAT_MAX_GROUP_SIZE", 1024)
        count = math.prod(calls.group_shape(kernel) or [int(largest)])
        changes.lead(body.items[0], f"__local clcompat_word_t {_SLOTS.name}[{count}];")
    if _WIDTH in wanted:
        changes.lead(body.items[0], f"{_WIDTH.parameter} = {_width(calls.sub_groups[kernel])};")
    if calls.kind != "own":
        for name in SIZE_ATTRIBUTES:
            for attribute in attributes_of(kernel, name):
                if not changes.is_replaced(attribute):  # for another kernel of one declaration
                    changes.remove(attribute)


def _routine(unit: Unit, call: tree.Call) -> tuple[str, Type]:
    """The name of our routine for a call, and the type of the values that it exchanges."""
    name = built_in_name(call)
    if name == ANYONE:
        return name, types.INT
    given = [tree.as_written(argument).type for argument in call.arguments]
    known = builtins.overloads(name, unit.dialect)
    if block := _BLOCK.fullmatch(name):
        routine = _block_routine(call, block[1], block[2], int(block[3] or 1))
    elif all(len(built_in.type.parameters) != len(given) for built_in in known):
        routine = ""
    elif not _TYPED.fullmatch(name):
        routine = _NEEDLESS.sub("", name)
    elif type_name := spelled(type_ := _value_type(call, given[0])):
        return f"clcompat_{_NEEDLESS.sub('', name)}_{type_name}", type_
    elif UNKNOWN in given:
        reason = f"we cannot tell the type of the value that {name} is given."
        inside = tree.walk(call.arguments[0])
        unknown = [node for node in inside if isinstance(node, tree.Expression) and node.fault]
        cure = f"Is {unit.token(unknown[-1]).text} declared?" if unknown else "Cast it."
        raise Unsound(unit.token(call), f"{reason} {cure}")
    else:
        routine = ""
    if not routine:
        listed = ", ".join(map(str, given))
        raise Unsound(unit.token(call), f"no function {name} takes ({listed}).")
    return f"clcompat_{routine}", types.INT


def _value_type(call: tree.Call, first: Type) -> Type:
    """The type that a call exchanges. Some drivers move more than the specifications list."""
    if isinstance(call.function, BuiltIn):
        return call.function.type.parameters[0]
    is_right = _MOVES.fullmatch(built_in_name(call)) or (not call.fault and first in types.ELEMENTS)
    return first if is_right else UNKNOWN


def _block_routine(call: tree.Call, verb: str, letter: str, count: int) -> str:
    item = _ITEMS.get(letter, types.UINT)
    shape = f"{item}_{types.vector(item, count)}_{count}"
    rest = 1 if verb == "write" else 0  # how many arguments follow the place
    match [argument.type for argument in call.arguments]:
        case [Opaque(name="image2d_t", access=access), _, *more] if len(more) == rest:
            verb = "share" if exchanges(call) else verb
            return f"image_{verb}_{(access or 'read_only').replace('_', '')}_{shape}"
        case [Pointer(), *more] if len(more) == rest:
            written = call.arguments[0]
            while isinstance(written, tree.Implicit) and isinstance(written.operand.type, Pointer):
                written = written.operand
            is_local = (
                isinstance(written.type, Pointer) and written.type.qualifiers.space == "local"
            )
            return f"block_{verb}_{'local' if is_local else 'global'}_{shape}"
    return ""
