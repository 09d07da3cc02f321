"""Program.build(), as it is for a context of ours."""

from __future__ import annotations

import logging
import sys
import time
import warnings
from typing import Any

import pyopencl

from .._pyopencl import checks, programs
from .._pyopencl.programs import Build
from .._pyopencl.table import ARRAYS
from . import guards, records
from .building import Builder, Options, Result
from .contexts import Governing, state
from .fitting import keeping
from .interface import EmulationWarning
from .notes import users_stack_level
from .records import LastBuild, Record

logger = logging.getLogger("clcompat")

_SLOW = (
    "Doubles are emulated on {device}. Arithmetic is correctly rounded, and other built-ins keep "
    "to OpenCL's bounds. But it is slow, and a CPU driver may be faster. To hide this: "
    "warnings.filterwarnings('ignore', category=clcompat.EmulationWarning)"
)


def source_of(program: Any) -> str | None:
    """What the user wrote, if the program has a source."""
    source = programs.source_of(program)
    if source is None and (last := records.last_build(program)):
        return last.source
    return source


def options_from(given: Any) -> Options:
    """The options of a call, in any of the forms that pyopencl takes."""
    return programs.as_text(given) if isinstance(given, str | bytes) else list(given or ())


def build(governing: Governing, call: Build) -> Any:
    started = time.time()
    program, options = call.program, options_from(call.options)
    context = programs.context_of(program)
    programs.keep_context(program, context)
    devices = list(call.devices or context.devices)
    source, handle = source_of(program), programs.handle_of(program)
    if source is None:
        own = handle.get_info(pyopencl.program_info.DEVICES)
        builder = Builder(context, [device for device in devices if device in own], *governing)
        record = records.of(program)
        with guards.compiler_turn(builder.host):
            result = builder.finish(handle, options, (record and record.binaries) or ())
    else:
        earlier = records.last_build(program)
        others = [device for device in earlier.devices if device not in devices] if earlier else []
        if earlier and earlier.options == options:
            devices, others = others + devices, []
        # The user may hold its address already, or rely on what it was built for before.
        into = handle if others or not earlier else None
        cache_dir = call.cache_dir
        if cache_dir is None:
            cache_dir = getattr(context, "cache_dir", None)
        builder = Builder(context, devices, *governing)
        with guards.compiler_turn(builder.host):
            result = builder.build(source, options, cache_dir, into)
    programs.note_duration(program, time.time() - started, result.from_binary)
    last = LastBuild(source, options, builder.devices, builder.settings, result.recipe)
    conclude(program, result, last, builder)
    return program


def conclude(program: Any, result: Result, last: LastBuild, builder: Builder) -> None:
    """Give the Program its handle and its record, and then raise or warn as pyopencl would."""
    earlier = records.of(program) if last.source is None else None
    record = Record(last, earlier.binaries if earlier else None)
    last.added_options = builder.added_options
    for text in last.texts:
        guards.expect_hidden_arguments(text)
    if keeping.may_need_variants(last):
        keeping.keep_arguments()
    if result.attachment:
        record.attach(result.attachment)
    if result.handle is not None:
        programs.set_handle(program, result.handle)
        records.keep(program, record, last.devices[0])
    else:
        records.give(program, record)
        if last.source is not None:
            programs.set_handle(program, None)  # the kernels of an earlier build are not this one's
    for name, reason in last.recipe.reasons.items():
        logger.info("%s: %s", name, reason)
    _report(result, last, builder)


def _report(result: Result, last: LastBuild, builder: Builder) -> None:
    recipe = last.recipe
    said = [(device, log) for device, log in zip(last.devices, recipe.logs, strict=False) if log]
    risks = [guards.wide_vector_warning(builder.host, device, log) for device, log in said]
    if result.error:
        for risk in filter(None, risks):
            result.error.add_note(risk)
        raise result.error
    if "double" in recipe.emulated and checks.obstacle(ARRAYS) and _is_for_pyopencl():
        checks.require(ARRAYS)  # pyopencl may have chosen floats for the result
    for text in filter(None, [*recipe.warnings, *risks]):
        warnings.warn(text, pyopencl.CompilerWarning, stacklevel=users_stack_level())
    if "warn-of-emulation" in recipe.guards and not state.warned_of_emulation:
        text = _SLOW.format(device=last.devices[0].name.strip())
        warnings.warn(text, EmulationWarning, stacklevel=users_stack_level())
        state.warned_of_emulation = True
    if said:
        logs = (f"Build on {device} succeeded, but said:\n\n{log}" for device, log in said)
        pyopencl.compiler_output("\n".join(logs))


def _is_for_pyopencl() -> bool:
    """Whether the build is of a kernel that pyopencl generated."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("clcompat."):
        frame = frame.f_back
    return bool(frame.f_globals.get("__name__", "").startswith("pyopencl."))
