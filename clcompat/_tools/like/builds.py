"""Builds on a device that is made like a record.

The profile has the workarounds act as they would there. This module does the rest: what the
recorded device's compiler would do by itself, and the real one does not.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyopencl

from ..._analysis.calls import built_in_name
from ..._analysis.target import Target
from ..._config.settings import Settings
from ..._features.reals import doubles, halves
from ..._features.sub_groups.calls import extension_of
from ..._language import tree, types
from ..._language.unit import Unit
from ..._pyopencl import programs
from ..._pyopencl.errors import opencl_error
from ..._pyopencl.programs import Build, Compile, Proceed
from ..._runtime import contexts, reading
from ..._runtime.programs import options_from, source_of
from ..._system import store
from ..._system.hashing import fingerprint_of
from .likeness import DOUBLES, HALVES, IMAGES, SUB_GROUPS, taken_away
from .queries import ProfileOf


def _images(unit: Unit, target: Target) -> Iterable[tree.Node]:
    for declarator in unit.every(tree.Declarator):
        if isinstance(declarator.type, types.Opaque) and declarator.type.is_image:
            yield declarator


def _sub_group_calls(unit: Unit, target: Target) -> Iterable[tree.Node]:
    return (call for call in unit.every(tree.Call) if extension_of(built_in_name(call)))


class _Part(NamedTuple):
    """Something that a device may lack."""

    find: Callable[[Unit, Target], Iterable[tree.Node]]
    rewrites: tuple[str, ...]  # those that let a program do without it
    cure: str


_PARTS = {
    DOUBLES: _Part(doubles.named, ("emulate-double", "demote-double"), "Turn emulate-double on"),
    HALVES: _Part(halves.values, ("emulate-half",), "Turn emulate-half on"),
    SUB_GROUPS: _Part(_sub_group_calls, ("emulate-sub-groups",), "Turn emulate-sub-groups on"),
    IMAGES: _Part(_images, (), "Guard the code with #ifdef __IMAGE_SUPPORT__"),
}


def attach(profile_of: ProfileOf) -> None:
    programs.on_build(partial(_build, profile_of))
    programs.on_compile(partial(_build, profile_of))


def _build(profile_of: ProfileOf, call: Build | Compile, proceed: Proceed) -> Any:
    """Fail a build that took what the device is made to lack. A workaround's refusal goes first."""
    context, source = programs.context_of(call.program), source_of(call.program)
    built = proceed()
    if source is None:
        return built
    named = call.headers if isinstance(call, Compile) else ()
    headers = {name: source_of(header) or header.source for name, header in named}
    for device in call.devices or context.devices:
        if parts := _without_cure(context, taken_away(profile_of(device))):
            if unit := reading.read(context, device, source, options_from(call.options), headers):
                _refuse_any_use(unit, parts, isinstance(call, Compile))
    return built


def _without_cure(context: pyopencl.Context, parts: Iterable[str]) -> list[str]:
    governing = contexts.governing(context)
    rewrites = _active_rewrites(governing[1]) if governing else set()
    return sorted(part for part in parts if rewrites.isdisjoint(_PARTS[part].rewrites))


def _active_rewrites(settings: Settings) -> set[str]:
    """The rewrites of the workarounds that are on, stored so that a warm start reads no set."""
    folder, key = store.configurations_folder(), fingerprint_of("rewrites", settings.digest)
    if stored := store.read(folder, key):
        return set(stored.decode().split())
    rewrites = {workaround.action.rewrite for workaround in settings.catalogue.active}
    if settings.is_as_installed():
        store.write(folder, key, " ".join(rewrites).encode())
    return rewrites


def _refuse_any_use(unit: Unit, parts: Sequence[str], is_compile: bool) -> None:
    for part in parts:
        for node in _PARTS[part].find(unit, Target()):
            reason = f"this device has no {part}. {_PARTS[part].cure}. [--like]"
            message = f"{unit.token(node).place}: error: {reason}"
            if is_compile:
                code = pyopencl.status_code.COMPILE_PROGRAM_FAILURE
                raise opencl_error(message, code, "clCompileProgram")
            raise opencl_error(message)
