"""Building a program once more, so that Oclgrind's reports can be traced to the user's lines."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyopencl

from ..._engine import parsing, reading, rendering
from ..._engine.attempts import Attempt
from ..._engine.draft import Draft
from ..._engine.request import Answer
from ..._features.warps import deciding as warps
from ..._language import options
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._pyopencl.errors import native
from ..._runtime import records
from ..watching.callers import call_site
from .flows import Flows, flows_of
from .guard_divisors import guard_divisors
from .records import ZERO_ADDRESS, Folder, Program

# Without a place of its own, what goes wrong in a polyfill is reported where that was called.
_HIDE = """\
#pragma clang attribute push (__attribute__((__nodebug__)), apply_to = hasType(functionType))
#pragma clang attribute (__attribute__((__always_inline__)), apply_to = function)"""
# Inlining the user's functions can leave an intrinsic that Oclgrind cannot run.
_REVEAL = """\
#pragma clang attribute pop
#define always_inline unused
#define __always_inline__ __unused__"""
_WITH_POINTERS = {"sincos", "modf", "fract", "frexp", "lgamma_r", "remquo"}  # see second_results.cl


@dataclass(frozen=True)
class Instrumented:
    """What is attached to the record of a program that was built again."""

    unit: Unit
    label: str  # its file's name in Oclgrind's reports


def definition_of(kernel: Any) -> tuple[Instrumented, Symbol] | None:
    """A kernel's program and its function there. None if it was linked, or came from a binary."""
    record = records.of_kernel(kernel)
    program = record.attached(Instrumented) if record else None
    if program:
        for function in program.unit.definitions:
            if function.is_kernel and function.name == kernel.function_name:
                return program, function
    return None


def _second_results(unit: Unit, text: str) -> str:
    used = _WITH_POINTERS.intersection(re.findall(r"\w+", text))
    used -= {symbol.name for symbol in unit.definitions}
    if not used:
        return ""
    definitions = Path(__file__).with_name("second_results.cl").read_text(encoding="utf-8")
    return "".join(f"#define CLCOMPAT_USES_{name}\n" for name in sorted(used)) + definitions


class Instrumenter:
    def __init__(self, folder: Folder, provenance: Callable[[], tuple[str, list[str]]]) -> None:
        self._folder = folder
        self._provenance = provenance

    def rebuild(self, attempt: Attempt) -> tuple[Any, Instrumented | None]:
        """The handle to use in place of the one that the attempt built, and what we know of it."""
        draft = warps.as_written(attempt.draft)
        if reading.try_expanded(draft):
            unit = parsing.rewritten(draft)
            flows = flows_of(unit)
            answer, label = self._build(draft, guard_divisors(unit, parsing.target(draft)), flows)
            if not answer.ok or unit.problems:
                self._folder.tell(remark="its divisions are not checked", at=call_site())
                answer, label = self._build(draft, unit, flows)
            if answer.ok:
                return answer.program, Instrumented(unit, label)
        self._folder.tell(remark="its lines may be reported wrongly", at=call_site())
        return attempt.answer.program, None

    def _build(self, draft: Draft, unit: Unit, flows: Flows) -> tuple[Answer, str]:
        """Build the unit under a label of its own, which is returned too."""
        given = draft.given
        assert given.compiler
        output = rendering.render(draft, unit)
        label = self._folder.save(
            Program(output, given.main.text, given.main.name, *self._provenance(), flows)
        )
        before, _, program = output.text.partition(' "<expanded>"\n')
        preludes, _, line_directive = before.rpartition("\n")
        divisor = Path(__file__).with_name("divisor.cl").read_text(encoding="utf-8")
        address = f"#define CLCOMPAT_ZERO_ADDRESS {ZERO_ADDRESS}UL"
        ours = [address, divisor, _second_results(unit, output.text)]
        parts = [_HIDE, *ours, preludes, _REVEAL, f'{line_directive} "{label}"', program]
        kept = [option for option in draft.options if option.flag not in options.FILES]
        # The optimiser would drop an access whose result is unused, and merge lines.
        answer = given.compiler("\n".join(parts), [*options.words(kept), "-cl-opt-disable", "-w"])
        if answer.ok and not given.request.separate and not _has_its_kernels(answer.program, unit):
            answer.ok = False
        return answer, label


def _has_its_kernels(handle: Any, unit: Unit) -> bool:
    try:
        for function in unit.definitions:
            if function.is_kernel:
                native.Kernel(handle, function.name)
    except pyopencl.Error:
        return False
    return True
