"""What pyopencl's exceptions gain: the reason for a failed launch, and advice as a note.

Its warnings, and ours, are made to point at the user's line.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING, Any

import pyopencl

from .._pyopencl import checks, launches
from .._pyopencl.errors import has_code, opencl_error
from .._pyopencl.patching import Function, replace, wrap
from .._pyopencl.table import LAUNCHES
from . import contexts, creation

if TYPE_CHECKING:
    from .._pyopencl.launch_arguments import Launch

_LIBRARIES = ("clcompat", "pyopencl", "pytools")  # pyopencl memoises its kernels with the last
_BUILDING = ("clBuildProgram", "clCompileProgram", "clLinkProgram")  # these carry their own advice


def attach() -> None:
    replace("pyopencl._cl:Error.__notes__", _Notes())
    creation.explain_absence_in_pyopencl()
    if not checks.obstacle(LAUNCHES):
        launches.on_refused_launch(_fit_or_explain)
        wrap("pyopencl._cl:Image.__init__", _with_explanation)
        wrap("pyopencl._cl:Buffer.get_sub_region", _explaining_region)
        wrap("pyopencl._cl:Buffer.__getitem__", _explaining_region)
        wrap("pyopencl:Program.__getattr__", _explaining_kernel)
        wrap("pyopencl:warn", _past_our_frames)
        if "pyopencl._monkeypatch" in sys.modules:
            wrap("pyopencl._monkeypatch:warn", _past_our_frames)


class _Notes:
    """Stands for Error.__notes__: no call is wrapped, and nothing is done until it is read."""

    def __get__(self, error: pyopencl.Error | None, owner: type) -> list[str]:
        notes = [] if error is None else _advice(error)
        if not notes:
            raise AttributeError("__notes__")
        vars(error)["__notes__"] = notes  # for add_note() to append to
        return notes


def _advice(error: pyopencl.Error) -> list[str]:
    from . import memory_errors

    # An exception does not tell which context it came from.
    entries = list(contexts.state.entries.values())
    in_use = [contexts.state.installed, *(entry.settings for entry in entries)]
    settings = next((found for found in in_use if found and not found.plain), None)
    if settings is None or not has_code(error) or error.routine in _BUILDING:
        return []
    headline = str(error).partition(" - ")[0]
    ours = (entry for entry in entries if contexts.is_governed(entry.handle))
    devices = list(dict.fromkeys(device for entry in ours for device in entry.devices))
    notes = [f"clcompat: {fact}" for fact in memory_errors.of_devices(error, devices)]
    notes += [
        f"clcompat: {advice.text}"
        for advice in settings.catalogue.advice
        if not advice.workarounds and advice.explains(headline)
    ]
    if obstacle := checks.obstacle(LAUNCHES):
        notes.append(obstacle)
    return notes


def _explained(error: pyopencl.Error, reasons: str) -> pyopencl.Error | None:
    """The error with the reasons in its text, which then needs no general advice."""
    if not reasons:
        return None
    text = " - ".join(filter(None, [error.what.what(), reasons]))
    explained = opencl_error(text, error.code, error.routine, type(error))
    vars(explained)["__notes__"] = []
    return explained


def _fit_or_explain(launch: Launch, error: pyopencl.Error) -> Any:
    """The event of a launch that stands for the refused one, or None if the error is to stay."""
    from . import launch_errors
    from .fitting import launching

    obstacle = ""
    try:
        if (event := launching.after_refusal(launch, error)) is not None:
            return event
    except launching.CannotFit as reason:
        obstacle = f". {reason}"
    reasons = launch_errors.of_launch(launch, error)
    if explained := _explained(error, (reasons + obstacle).removeprefix(". ")):
        raise explained from None
    return None


def _with_explanation(plain: Function) -> Function:
    def initialise(
        image: Any, context: Any, flags: Any, format: Any, *args: Any, **kwargs: Any
    ) -> None:
        try:
            plain(image, context, flags, format, *args, **kwargs)
        except pyopencl.Error as error:
            from . import launch_errors

            kind = launch_errors.image_type(*args, **kwargs)
            reasons = launch_errors.of_new_image(context, flags, format, kind, error)
            if explained := _explained(error, reasons):
                raise explained from None
            raise

    return initialise


def _explaining_region(plain: Function) -> Function:
    def make(buffer: Any, origin: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return plain(buffer, origin, *args, **kwargs)
        except pyopencl.Error as error:
            from . import memory_errors

            reason = memory_errors.of_sub_buffer(buffer, origin, error)
            if reason and contexts.is_governed(buffer.context):
                raise _explained(error, reason) or error from None
            raise

    return make


def _explaining_kernel(plain: Function) -> Function:
    """pyopencl says that a kernel was not found, also if the driver failed to create it."""

    def get_kernel(program: Any, name: str) -> Any:
        try:
            return plain(program, name)
        except AttributeError as error:
            cause = error.__context__
            if _is_refused_kernel(cause) and (advice := getattr(cause, "__notes__", None)):
                error.add_note(f"clcompat: the driver could not create the kernel {name}: {cause}")
                for note in advice:
                    error.add_note(note)
            raise

    return get_kernel


def _is_refused_kernel(cause: BaseException | None) -> bool:
    if not isinstance(cause, pyopencl.Error) or not has_code(cause):
        return False
    return cause.code == pyopencl.status_code.INVALID_KERNEL


def _past_our_frames(plain: Function) -> Function:
    """Have a warning of pyopencl's point at the user's line, where it would point at ours."""

    def warn(message: Any, category: Any = None, stacklevel: int = 1, **kwargs: Any) -> None:
        with suppress(ValueError):  # the stack is not that deep
            if _package(sys._getframe(stacklevel)) == "clcompat":
                stacklevel = users_stack_level() - 1
        plain(message, category, stacklevel + 1, **kwargs)

    return warn


def users_stack_level() -> int:
    """The `stacklevel` with which a warning of the calling function points at the user's line."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and _package(frame) in _LIBRARIES:
        level, frame = level + 1, frame.f_back
    return level


def _package(frame: FrameType) -> str:
    # The code that pyopencl generates for a launch is in no module.
    return str(frame.f_globals.get("__name__", "pyopencl")).partition(".")[0]
