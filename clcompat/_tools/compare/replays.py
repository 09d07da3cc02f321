"""What a worker process does with a recording."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pyopencl

from ..._runtime.launch_errors import Reason
from ..._system.errors import ConfigError
from ..._system.workers import untimed
from .. import offline
from ..devices import tasks
from ..devices.tasks import Address
from ..sanitize import in_program as sanitizer
from .recording import snapshots
from .recording.archive import Archive, Build, Launch
from .recording.contents import Content, Memory, is_same
from .replay import building, filling, launching
from .replay.building import Built, Variant
from .replay.signatures import Signature

_KEPT = 64  # programs
_programs: dict[tuple[str, Variant], tuple[Any, Built]] = {}


@dataclass(frozen=True)
class Inputs:
    """How the inputs of a replay depart from the recorded ones."""

    filled: bool = False
    shaken: launching.Shake | None = None


@dataclass(frozen=True)
class Result:
    memory: Memory = ()
    fault: str = ""  # "fails", "crashes" or "hangs"
    message: str = ""


@cache
def _queue(address: Address) -> Any:
    return pyopencl.CommandQueue(tasks.context_for(address))


def _program(address: Address, recorded: Build, variant: Variant) -> tuple[Any, Built]:
    key = recorded.key, variant
    known = _programs.pop(key, None)
    _programs[key] = known or building.program(tasks.context_for(address), recorded, variant)
    if len(_programs) > _KEPT:
        del _programs[next(iter(_programs))]
    return _programs[key]


def build(address: Address, recorded: Build, variant: Variant) -> Built:
    if not isinstance(address, str):
        return _program(address, recorded, variant)[1]
    with building.placed(recorded) as (source,):
        compiled = offline.build(address, source.text, source.options, settings=recorded.settings)
    return Built(compiled.error, compiled.plan.applied)


def signature(address: Address, recorded: Build, kernel: str) -> Signature | None:
    return building.signature(tasks.context_for(address), recorded, kernel)


def unused_workarounds(address: Address, recorded: Build) -> list[str]:
    return building.unused_workarounds(tasks.context_for(address), recorded)


def run(
    address: Address,
    archive: Archive,
    recorded: Build,
    launch: Launch,
    variant: Variant,
    inputs: Inputs,
    known: Sequence[Memory],
) -> Result:
    """Make the launch. A content is stored unless one of the known results has the same."""
    program, built = _program(address, recorded, variant)
    if built.error:
        return Result(fault="fails", message=built.error)
    queue, call = _queue(address), launch.call
    before: Memory = archive.contents(launch.before)
    if inputs.filled:
        before = filling.filled(before, launch.unwritten)
    with untimed():
        contents = {index: content.read(0, content.size) for index, content in enumerate(before)}
        if inputs.shaken:
            call = launching.shake(call, contents, inputs.shaken)
    try:
        after = launching.run(queue, program, call, contents.pop)  # each is freed as it is used
        return Result(
            [
                _stored(archive, queue, memory, [result[index] for result in known])
                for index, memory in enumerate(after)
            ]
        )
    except pyopencl.Error as error:
        headline, _, cause = str(error).partition(" - ")
        is_a_workarounds = cause.endswith("]")  # the numbers of other causes come from limits()
        return Result(fault="fails", message=str(error) if is_a_workarounds else headline)


def _stored(
    archive: Archive, queue: Any, memory: snapshots.Memory, known: Sequence[Content]
) -> Content:
    for content in dict.fromkeys(known):
        if is_same(content, memory.chunks(queue)):
            return content
    try:
        return archive.store_result(memory.chunks(queue))
    except OSError as error:
        raise ConfigError(
            f"compare: a replay's result cannot be written in {archive.path.parent}: "
            f"{error.strerror}. Set TMPDIR to a folder with more room, or give a smaller --disk."
        ) from None


def limits(address: Address, recorded: Build, launch: Launch) -> list[Reason]:
    program, _ = _program(address, recorded, Variant())
    return launching.limits(_queue(address), program, launch.call)


def run_sanitized(
    environment: Mapping[str, str], recorded: Build, launch: Launch, before: Memory
) -> bool:
    """Whether it ran. The process must not have loaded a driver yet."""
    os.environ.update(environment)
    built_at = next(iter(recorded.sites), "")
    folder = environment["CLCOMPAT_SANITIZE_FOLDER"]
    sanitizer.attach(folder, lambda: (built_at, list(recorded.origins)))
    # With every workaround off, the program would not be instrumented either.
    disable = tuple(name for name in recorded.settings.disable if name != "all")
    recorded = replace(recorded, settings=replace(recorded.settings, disable=disable))
    program, built = _program((0, 0), recorded, Variant())
    if built.error:
        return False

    def content_of(index: int) -> Any:
        size = before[index].size
        return size if launch.unwritten.get(index) == 0 else before[index].read(0, size)

    launching.run(_queue((0, 0)), program, launch.call, content_of)
    return True
