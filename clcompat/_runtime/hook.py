"""The runtime's subscriptions to pyopencl. They reach every program, and act only for ours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyopencl

from .._pyopencl import checks, programs
from .._pyopencl.patching import Function, exists, wrap
from .._pyopencl.programs import Build, Compile, Link, Proceed
from .._pyopencl.table import BUILDS
from . import contexts, guards, notes, records
from .records import Record


def attach() -> None:
    """Subscribe. If pyopencl lacks something for that, making a context of ours says what."""
    if checks.obstacle(BUILDS):
        return
    programs.on_binaries(_note_binaries)
    programs.on_build(_build)
    programs.on_compile(_compile)
    programs.on_link(_link)
    wrap("pyopencl:Program.get_info", _with_users_source)
    wrap("pyopencl:Program.source", lambda _: _source)
    wrap("pyopencl:Program.get_build_info", _with_corrected_log)
    wrap("pyopencl._cl:Kernel.get_arg_info", _with_users_types)
    if not exists("pyopencl._cl:Kernel.get_sub_group_info"):
        from .._pyopencl import sub_group_queries

        sub_group_queries.supply()
    wrap("pyopencl._cl:Kernel.get_sub_group_info", _with_emulated_sub_groups)
    notes.attach()


def _note_binaries(program: Any, binaries: Sequence[bytes]) -> None:
    records.give(program, Record(binaries=binaries))
    for binary in binaries:
        guards.expect_hidden_arguments(bytes(binary))


def _build(call: Build, proceed: Proceed) -> Any:
    governing = contexts.governing(programs.context_of(call.program))
    if not governing:
        return _plainly(call.program, proceed)
    from .programs import build

    return build(governing, call)


def _compile(call: Compile, proceed: Proceed) -> Any:
    governing = contexts.governing(programs.context_of(call.program))
    if not governing or programs.source_of(call.program) is None:
        return _plainly(call.program, proceed)
    from .linking import compile

    return compile(governing, call)


def _link(call: Link, proceed: Proceed) -> Any:
    governing = contexts.governing(call.context)
    if not governing:
        linked = proceed()
        records.forget(linked)
        return linked
    from .linking import link

    return link(governing, call)


def _plainly(program: Any, proceed: Proceed) -> Any:
    """Leave a build to pyopencl, with no trace of an earlier one that was made in some scope."""
    if contexts.state.observer:
        contexts.state.observer.note_build()
    record, source = records.of(program), programs.source_of(program)
    if record:
        if record.last and source is not None:
            handle = programs.handle_from_source(programs.context_of(program), source)
            programs.set_handle(program, handle)
        records.give(program, Record(binaries=record.binaries))
    built = proceed()
    records.forget(program)
    return built


def _with_users_source(plain: Function) -> Function:
    def get_info(program: Any, arg: Any) -> Any:
        if arg == pyopencl.program_info.SOURCE:
            last, source = records.last_build(program), programs.source_of(program)
            if last and last.source is not None:
                return last.source
            if source is not None and contexts.is_governed(programs.context_of(program)):
                return source
        return plain(program, arg)

    return get_info


def _source(program: Any) -> Any:
    return program.get_info(pyopencl.program_info.SOURCE)


def _with_corrected_log(plain: Function) -> Function:
    def get_build_info(program: Any, device: Any, param: Any) -> Any:
        if param == pyopencl.program_build_info.LOG and (last := records.last_build(program)):
            for built_for, log in zip(last.devices, last.recipe.logs, strict=False):
                if built_for == device:
                    return log
        return plain(program, device, param)

    return get_build_info


def _with_users_types(plain: Function) -> Function:
    def get_arg_info(kernel: Any, arg_index: int, param: Any) -> Any:
        answer = plain(kernel, arg_index, param)
        if param == pyopencl.kernel_arg_info.TYPE_NAME:
            return answer.removeprefix("clcompat_")  # an emulated type has this before its name
        return answer

    return get_arg_info


def _with_emulated_sub_groups(plain: Function) -> Function:
    def get_sub_group_info(kernel: Any, device: Any, param: Any, input_value: Any = None) -> Any:
        from .sub_group_info import info

        answer = info(kernel, device, param, input_value)
        return plain(kernel, device, param, input_value) if answer is None else answer

    return get_sub_group_info
