"""Which indices a program applies to the list that a call is about to return, by its source."""

from __future__ import annotations

import ast
import builtins
import linecache
import warnings
from collections import defaultdict
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import NamedTuple


class Use(NamedTuple):
    """What a file does with the result of one call."""

    indices: frozenset[int | None] = frozenset()  # None stands for one that is no constant
    tests_type: bool = False
    is_returned: bool = False


def use_by(frame: FrameType | None) -> Use:
    """What is done with the result of the call that this frame is making."""
    indices: frozenset[int | None] = frozenset()
    tests_type = False
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package == "pyopencl":
            break
        if package != "clcompat":
            use = _use_at(frame.f_code, frame.f_code.co_filename, frame.f_lasti)
            indices, tests_type = indices | use.indices, tests_type or use.tests_type
            if not use.is_returned:
                break
        frame = frame.f_back
    return Use(indices, tests_type)


@lru_cache(maxsize=256)
def _use_at(code: CodeType, path: str, offset: int) -> Use:
    _, line, _, column = next(islice(code.co_positions(), offset // 2, None))
    end = line, column
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has given them once already
            nodes = list(ast.walk(ast.parse("".join(linecache.getlines(path)))))
    except (SyntaxError, ValueError):
        return Use()
    for node in nodes:
        if isinstance(node, ast.Call) and (node.end_lineno, node.end_col_offset) == end:
            return _use_of(node, nodes)
    return Use()


def _use_of(call: ast.Call, nodes: list[ast.AST]) -> Use:
    """Follow the call's result through the file's expressions and variables."""
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    reads: dict[str, list[ast.AST]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            reads[_name(node)].append(node)
    indices: set[int | None] = set()
    tests_type = is_returned = is_handed_on = False
    pending: list[ast.AST] = [call]
    while pending:
        node = pending.pop()
        match parent := parents[node]:
            case ast.Subscript(value=value, slice=index) if value is node:
                indices |= _indices(index)
            case ast.Assign(targets=targets):
                pending += [read for each in targets for read in reads.pop(_name(each), [])]
            case ast.AnnAssign(target=target):
                pending += reads.pop(_name(target), [])
            case ast.NamedExpr(target=target):
                pending += [parent, *reads.pop(_name(target), [])]
            case ast.BoolOp() | ast.IfExp():
                pending.append(parent)
            case ast.Return() | ast.Lambda():
                is_returned = True
            case _ if _asks_type(parent):
                tests_type = True
            case ast.Call(func=ast.Name(id=name)) if hasattr(builtins, name):
                pass
            case ast.Call() | ast.keyword() | ast.Dict() | ast.List() | ast.Tuple():
                is_handed_on = True
    if is_handed_on and not any(map(_asks_type, nodes)):
        indices.add(None)
    return Use(frozenset(indices), tests_type, is_returned)


def _name(node: ast.AST) -> str:
    """What a variable or an attribute is called. Whose attribute it is does not count."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(attr=name):
            return f".{name}"
    return ""


def _asks_type(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="type")) | ast.Attribute(attr="__class__"):
            return True
    return False


def _indices(index: ast.expr) -> set[int | None]:
    match index:
        case ast.Constant(value=int() as number):
            return {number}
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as number)):
            return {-number}
        case ast.Slice():
            return set()
    return {None}
