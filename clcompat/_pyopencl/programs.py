"""The private parts of pyopencl.Program, and the events of building one.

A *handle* is the driver's program, which a Program holds once it has one. A Program takes any
unknown attribute for a kernel's name, so its own are read through vars().
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

import pyopencl

from .errors import native
from .patching import Function, original, wrap

Devices = Sequence[pyopencl.Device] | None
Proceed = Callable[[], Any]  # makes the call as it would be without this subscriber

# The other callers of Program._get_prg().
_CREATE_NO_KERNEL = frozenset(
    ["get_info", "get_build_info", "int_ptr", "compile", "__eq__", "__hash__", "ensure_handle"]
)


class Build:
    """A call of Program.build()."""

    def __init__(self, program: Any, options: Any, devices: Devices, cache_dir: Any) -> None:
        self.program = program
        self.options = options
        self.devices = devices
        self.cache_dir = cache_dir


class Compile:
    """A call of Program.compile()."""

    def __init__(
        self, program: Any, options: Any, devices: Devices, headers: Sequence[tuple[str, Any]]
    ) -> None:
        self.program = program
        self.options = options
        self.devices = devices
        self.headers = headers


class Link:
    """A call of link_program()."""

    def __init__(
        self, context: pyopencl.Context, programs: Sequence[Any], options: Any, devices: Devices
    ) -> None:
        self.context = context
        self.programs = programs
        self.options = options
        self.devices = devices


def on_build(subscriber: Callable[[Build, Proceed], Any]) -> None:
    """Give each build to the subscriber, which makes it or proceeds. The latest hears first."""

    def wrapper_for(plain: Function) -> Function:
        def build(
            self: Any, options: Any = None, devices: Any = None, cache_dir: Any = None
        ) -> Any:
            call = Build(self, options, devices, cache_dir)
            return subscriber(call, lambda: plain(self, options, devices, cache_dir))

        return build

    wrap("pyopencl:Program.build", wrapper_for)


def on_compile(subscriber: Callable[[Compile, Proceed], Any]) -> None:
    """Like on_build(), for the units that are linked later."""

    def wrapper_for(plain: Function) -> Function:
        def compile(
            self: Any, options: Any = None, devices: Any = None, headers: Any = None
        ) -> Any:
            call = Compile(self, options or [], devices, list(headers or ()))
            return subscriber(call, lambda: plain(self, call.options, devices, call.headers))

        return compile

    wrap("pyopencl:Program.compile", wrapper_for)


def on_link(subscriber: Callable[[Link, Proceed], Any]) -> None:
    """Like on_build(), for links."""

    def wrapper_for(plain: Function) -> Function:
        def link_program(
            context: Any, programs: Any, options: Any = None, devices: Any = None
        ) -> Any:
            call = Link(context, list(programs), options, devices)
            return subscriber(call, lambda: plain(context, call.programs, options, devices))

        return link_program

    wrap("pyopencl:link_program", wrapper_for)


def on_binaries(subscriber: Callable[[Any, Sequence[bytes]], None]) -> None:
    """Tell the subscriber of each Program that is made from binaries, or from SPIR-V with none."""

    def wrapper_for(plain: Function) -> Function:
        def initialise(self: Any, arg1: Any, arg2: Any = None, arg3: Any = None) -> None:
            plain(self, arg1, arg2, arg3)
            if arg2 is not None and source_of(self) is None:
                subscriber(self, arg3 or ())

        return initialise

    wrap("pyopencl:Program.__init__", wrapper_for)


def before_kernel_creation(subscriber: Callable[[Any, FrameType], None]) -> None:
    """Tell the subscriber of a Program whose kernel is created as soon as the frame returns.

    Kernel() itself cannot be wrapped, but it first asks the Program for its handle.
    """

    def wrapper_for(plain: Function) -> Function:
        def get_handle(self: Any) -> Any:
            if self._prg is None:
                plain(self)  # which warns
            frame = sys._getframe()
            if frame.f_back and frame.f_back.f_code.co_name not in _CREATE_NO_KERNEL:
                subscriber(self, frame)
            return self._prg

        return get_handle

    wrap("pyopencl:Program._get_prg", wrapper_for)


def source_of(program: Any) -> str | None:
    """The text that the Program was made from, or None if it was made from something else."""
    source = vars(program).get("_source")
    return None if source is None else as_text(source)


def as_text(source: str | bytes) -> str:
    return source if isinstance(source, str) else str(source, "utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def context_of(program: Any) -> pyopencl.Context:
    """The Program's context. pyopencl's own build() forgets it, and then the driver is asked."""
    context: pyopencl.Context | None = vars(program).get("_context")
    return context or handle_of(program).get_info(pyopencl.program_info.CONTEXT)


def keep_context(program: Any, context: pyopencl.Context) -> None:
    """Have the Program hold its context again, which it needs for another build."""
    program._context = context


def handle_of(program: Any) -> Any:
    """The Program's handle, or None if it has none yet."""
    return vars(program).get("_prg")


def ensure_handle(program: Any) -> Any:
    """The Program's handle. pyopencl makes one, and warns, if it has none yet."""
    return program._get_prg()


def set_handle(program: Any, handle: Any) -> None:
    program._prg = handle


def note_duration(program: Any, seconds: float | None, from_binary: bool = False) -> None:
    """Say how long the build took, which pyopencl logs when the first kernel is taken."""
    how = "cache retrieval" if from_binary else "source build"
    program._build_duration_info = None if seconds is None else (how, from_binary, seconds)


def handle_from_source(context: pyopencl.Context, source: str) -> Any:
    """A new handle. Before 2026.1.2, pyopencl takes only a source that is valid UTF-8."""
    try:
        source.encode()
    except UnicodeEncodeError:
        from . import loader

        return loader.program_from_bytes(context, as_bytes(source))
    return native._Program(context, source)


def handle_from_binaries(
    context: pyopencl.Context, devices: Sequence[pyopencl.Device], binaries: Sequence[bytes]
) -> Any:
    return native._Program(context, devices, binaries)


def build_handle(handle: Any, options: Sequence[str], devices: Sequence[pyopencl.Device]) -> None:
    """Call clBuildProgram, and nothing else."""
    handle._build(as_bytes(" ".join(options)), devices)


def log_of(handle: Any, device: pyopencl.Device) -> str:
    """The driver's own log, which may quote a line or a path that is not UTF-8."""
    try:
        return str(handle.get_build_info(device, pyopencl.program_build_info.LOG))
    except pyopencl.Error:
        return ""
    except (UnicodeDecodeError, RuntimeError):  # 2024.2 raises the second
        from . import loader

        return loader.build_log(handle, device).decode("utf-8", "replace")


def host_options(platform_name: str | None) -> list[str]:
    """What pyopencl puts after the user's options."""
    return [
        *original("pyopencl:_DEFAULT_BUILD_OPTIONS"),
        *original("pyopencl:_DEFAULT_INCLUDE_OPTIONS"),
        *original("pyopencl:_PLAT_BUILD_OPTIONS").get(platform_name or "", ()),
        *os.environ.get("PYOPENCL_BUILD_OPTIONS", "").split(),
    ]


def is_cache_off() -> bool:
    """Whether the user has set PYOPENCL_NO_CACHE."""
    return bool(original("pyopencl:_PYOPENCL_NO_CACHE"))
