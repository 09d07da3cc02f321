"""Keeps the values that a work-item has read in its last turn of a loop, for the code after it.

llvmpipe runs a loop until all of its lanes have left, and those that have left read memory as 0.
It protects only a value that is merged from two paths. So the loop gets a path that nobody takes.
One that tests at its head has such a path already, unless the test itself gives the value.
"""

from __future__ import annotations

from .._analysis.calls import CallGraph
from .._analysis.target import Target
from .._analysis.uniformity import Uniformity
from .._analysis.uses import names_of, use_of
from .._language import tree
from .._language.printer import Changes
from .._language.symbols import Symbol
from .._language.types import Pointer
from .._language.unit import Unit
from .editing import hiding
from .editing import statements as build

# The path that nobody takes may lead past the last `return`.
_SILENCE = '#pragma clang diagnostic ignored "-Wreturn-type"'


def keep_loop_results(unit: Unit, target: Target) -> Unit:
    loops = [loop for loop in unit.every(tree.Loop) if _may_lose_a_value(unit, loop)]
    if loops and not target.separate:
        graph = CallGraph(unit)
        uniformity = Uniformity(graph, graph.calls, lambda function, name: False)
        loops = [loop for loop in loops if loop in uniformity.forks]
    changes = Changes(unit)
    for loop in loops:
        if loop.test and _tests_at_head(unit, loop):
            changes.wrap(loop.test, f"!{hiding.ZERO} && (", ")")
        else:
            changes.surround(
                loop.body, *build.block(build.if_(hiding.ZERO, build.break_()), loop.body)
            )
    if any(not _tests_at_head(unit, loop) for loop in loops):
        changes.before(unit.root.items[0], _SILENCE)
    hiding.finish(changes)
    return changes.result()


def _tests_at_head(unit: Unit, loop: tree.Loop) -> bool:
    if loop.keyword == "do" or not loop.test:
        return False
    return unit.context.folder.integer(loop.test) is None


def _may_lose_a_value(unit: Unit, loop: tree.Loop) -> bool:
    if loop.test and unit.context.folder.integer(loop.test) == 0:
        return False
    nodes = tree.walk(loop.test if loop.test and _tests_at_head(unit, loop) else loop)
    if not any(map(_may_read_memory, nodes)):
        return False
    if any(isinstance(node, tree.Return) and node.operands for node in nodes):
        return True
    names = [node for node in nodes if isinstance(node, tree.Name)]
    changed = {name.symbol for name in names if name.symbol and use_of(unit, name) != "read"}
    if any(_is_read_afterwards(unit, variable, loop) for variable in changed):
        return True
    has_writes = any(isinstance(node, tree.Assignment | tree.Call) for node in nodes)
    return has_writes and any(map(_may_point_to_a_variable, names))


def _may_read_memory(node: tree.Node) -> bool:
    match node:
        case tree.Subscript() | tree.Call() | tree.Unary(mark="*") | tree.Member(is_arrow=True):
            return True
        case tree.Name(symbol=Symbol(kind="variable") as variable):
            return variable.storage.space != "private"
    return False


def _may_point_to_a_variable(name: tree.Name) -> bool:
    shared = ("global", "local", "constant")
    return isinstance(name.type, Pointer) and name.type.qualifiers.space not in shared


def _is_read_afterwards(unit: Unit, variable: Symbol, loop: tree.Loop) -> bool:
    """Whether it is read after the loop, or in a later turn of one around that."""
    if variable.kind not in ("variable", "parameter") or variable.storage.space != "private":
        return False
    around = [node.start for node in unit.above(loop) if isinstance(node, tree.Loop)]
    for name in names_of(variable):
        if not loop.start <= name.start < loop.end:
            use = use_of(unit, name)
            is_later = name.start >= min(around, default=loop.end)
            if use == "address" or (is_later and not _is_overwritten(unit, name)):
                return True
    return False


def _is_overwritten(unit: Unit, name: tree.Name) -> bool:
    parent = unit.parents[name]
    return isinstance(parent, tree.Assignment) and parent.mark == "=" and parent.left is name
