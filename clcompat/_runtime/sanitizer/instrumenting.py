"""Building a program once more, so that Oclgrind's reports can be traced to the user's lines."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import pyopencl

from ..._engine import divisions
from ..._engine.repairs import Attempt
from ..._engine.rewrites.editing import parse
from ..._engine.syntax import Function, Syntax
from ..._engine.tokens import Token
from ..compilers import Answer
from ..errors import native
from .records import ZERO_ADDRESS, Folder, Program, call_site, user_frames

# Without a place of its own, what goes wrong in a polyfill is reported where that was called.
_HIDE = """\
#pragma clang attribute push (__attribute__((__nodebug__)), apply_to = hasType(functionType))
#pragma clang attribute (__attribute__((__always_inline__)), apply_to = function)"""
# Inlining the user's functions can leave an intrinsic that Oclgrind cannot run.
_REVEAL = """\
#pragma clang attribute pop
#define always_inline unused
#define __always_inline__ __unused__"""
_NOT_KERNELS = (".pyc", ".so", ".npy", ".npz", ".toml", ".zip", "entry_points.txt")
_REMEMBERED = 1000  # files, of those that the program opened last


@dataclass(frozen=True)
class Signature:
    syntax: Syntax
    function: Function
    label: str
    program: Any  # kept, so that no other program gets its address


class Instrumenter:
    def __init__(self, folder: Folder) -> None:
        self.kernels: dict[tuple[int, str], Signature] = {}  # by program address and name
        self._folder = folder
        self._opened: deque[str] = deque(maxlen=_REMEMBERED)
        sys.addaudithook(self._notice)

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path) and arguments[1] == "r":
            name = os.fspath(arguments[0])
            if not name.endswith(_NOT_KERNELS):
                self._opened.appendleft(os.path.abspath(name))

    def _candidates(self) -> Iterator[str]:
        yield from list(self._opened)
        yield from (frame.f_code.co_filename for frame in user_frames())
        for module in list(sys.modules.values()):
            name = str(getattr(module, "__dict__", {}).get("__file__"))
            if name.endswith(".py") and not name.startswith((sys.prefix, sys.base_prefix)):
                yield name

    def rebuild(self, attempt: Attempt) -> Any:
        """The driver's program to use in place of the one that the attempt built."""
        draft = attempt.draft
        syntax = parse(draft) if draft.try_expanded() else None
        if syntax:
            answer = self._build(attempt, syntax, divisions.guarded(syntax))
            if not answer.ok:
                self._folder.tell(remark="its divisions are not checked", at=call_site())
                answer = self._build(attempt, syntax, syntax.edits().result())
            if answer.ok:
                return answer.program
        self._folder.tell(remark="its lines may be reported wrongly", at=call_site())
        return cast(Answer, attempt.outcome).program

    def _build(self, attempt: Attempt, syntax: Syntax, tokens: list[Token]) -> Answer:
        draft = attempt.draft
        output = draft.render(tokens)
        files = list(dict.fromkeys(self._candidates()))
        label = self._folder.save(
            Program(output, draft.main.text, draft.main.name, call_site(), files)
        )
        before, _, program = output.text.partition(' "<expanded>"\n')
        preludes, _, line_directive = before.rpartition("\n")
        divisor = Path(__file__).with_name("divisor.cl").read_text(encoding="utf-8")
        address = f"#define CLCOMPAT_ZERO_ADDRESS {ZERO_ADDRESS}UL"
        parts = [_HIDE, address, divisor, preludes, _REVEAL, f'{line_directive} "{label}"', program]
        # The optimiser would drop an access whose result is unused, and merge lines.
        assert draft.compiler
        answer = cast(
            Answer, draft.compiler("\n".join(parts), [*draft.words, "-cl-opt-disable", "-w"])
        )
        kernels = [it for it in syntax.functions if it.is_kernel and it.body and answer.ok]
        try:
            for function in () if draft.request.separate else kernels:
                native.Kernel(answer.program, function.name)
        except pyopencl.Error:
            return replace(answer, ok=False)
        for function in kernels:
            signature = Signature(syntax, function, label, answer.program)
            self.kernels[answer.program.int_ptr, function.name] = signature
        return answer
