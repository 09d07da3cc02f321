"""Which indices a program applies to the list that a call is about to return, by its source."""

from __future__ import annotations

import ast
import linecache
import warnings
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
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package == "pyopencl":
            break
        if package != "clcompat":
            use = _use_at(frame.f_code, frame.f_code.co_filename, frame.f_lasti)
            if not use.is_returned:
                return use
        frame = frame.f_back
    return Use()


@lru_cache(maxsize=256)
def _use_at(code: CodeType, path: str, offset: int) -> Use:
    _, line, _, column = next(islice(code.co_positions(), offset // 2, None))
    end = line, column
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has given them once already
            nodes = list(ast.walk(ast.parse("".join(linecache.getlines(path)))))
    except (SyntaxError, ValueError):
        return Use()
    for parent in nodes:
        for call in ast.iter_child_nodes(parent):
            if isinstance(call, ast.Call) and (call.end_lineno, call.end_col_offset) == end:
                return _use_of(call, parent, nodes)
    return Use()


def _use_of(call: ast.Call, parent: ast.AST, nodes: list[ast.AST]) -> Use:
    match parent:
        case ast.Return():
            return Use(is_returned=True)
        case ast.Subscript(value=value) if value is call:
            return Use(_indices([parent]))
        case ast.Assign(targets=targets):
            names = set(map(ast.unparse, targets))
        case ast.AnnAssign(target=target) | ast.NamedExpr(target=target):
            names = {ast.unparse(target)}
        case _:
            return Use()
    subscripts, tests_type = [], False
    for node in nodes:
        match node:
            case ast.Subscript(value=value) if ast.unparse(value) in names:
                subscripts.append(node)
            case (
                ast.Call(func=ast.Name(id="type"), args=[value])
                | ast.Attribute(value=value, attr="__class__")
            ):
                tests_type = tests_type or ast.unparse(value) in names
    return Use(_indices(subscripts), tests_type)


def _indices(subscripts: list[ast.Subscript]) -> frozenset[int | None]:
    found: set[int | None] = set()
    for subscript in subscripts:
        match subscript.slice:
            case ast.Constant(value=int() as index):
                found.add(index)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as index)):
                found.add(-index)
            case ast.Slice():
                pass
            case _:
                found.add(None)
    return frozenset(found)
