"""What is done on the host to keep a driver from crashing or miscompiling."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import pyopencl

from .._pyopencl.errors import opencl_error
from . import narrow_groups

if TYPE_CHECKING:
    from .._catalogue.workaround import Workaround
    from .._config.settings import Settings
    from .._devices.profile import DeviceProfile
    from .hosts import Host

HIDDEN = "clcompat_hidden_"  # how the name of each hidden argument starts
LOCKS = "clcompat_hidden_locks_"  # that of the table of locks, which ends with its kernel's name
NEAREST = "clcompat_nearest_sampler_"  # and that of a sampler's twin, which no launch supplies

_GL_PROPERTIES = range(0x2008, 0x200D)  # builds of pyopencl without OpenGL have no names for them
_WITHOUT_AVX512 = "without 'avx512f' enabled changes the ABI"
REMATERIALISATION = "POCL_PREGION_VALUE_REMAT"
VARIABLES = (REMATERIALISATION, narrow_groups.SPECIALISATION)  # those that guards set
_LINKED = {"libc.so": ["/usr/lib*", "/usr/lib/*-linux-gnu"], "libgcc.a": ["/usr/lib*/gcc/*/*"]}
_FORK_WAIT_SECONDS = 10


class _Turn:
    """A lock that a fork waits for, so that the child gets a compiler which is not in mid-work."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._wait, after_in_parent=self._release, after_in_child=self._renew
            )

    def _renew(self) -> None:
        self.lock = threading.RLock()

    def _wait(self) -> None:
        self.lock.acquire(timeout=_FORK_WAIT_SECONDS)  # the build may be waiting for this thread

    def _release(self) -> None:
        with suppress(RuntimeError):  # the wait ran out
            self.lock.release()


_serial_compiler = _Turn()


def _guarding(
    settings: Settings, guard: str, profiles: Sequence[DeviceProfile]
) -> Iterator[Workaround]:
    profiles = settings.catalogue.recognised(profiles)
    for workaround in settings.catalogue.active:
        if workaround.action.guard == guard and settings.catalogue.rule_for(workaround, profiles):
            yield workaround


def check_context(settings: Settings, devices: Any, properties: Sequence[tuple[int, Any]]) -> None:
    if not any(name in _GL_PROPERTIES for name, _ in properties):
        return
    from .._devices.profile import DeviceProfile

    if not devices:
        named = dict(properties).get(pyopencl.context_properties.PLATFORM)
        devices = (named or pyopencl.get_platforms()[0]).get_devices()
    check_gl_sharing(settings, [DeviceProfile.from_device(device) for device in devices])


def check_gl_sharing(settings: Settings, profiles: Sequence[DeviceProfile]) -> None:
    for workaround in _guarding(settings, "no-gl-sharing", profiles):
        message = f"{workaround.symptom} {workaround.action.refuse} [{workaround.id}]"
        raise opencl_error(message, pyopencl.status_code.INVALID_OPERATION, "clCreateContext")


def check_binaries(
    settings: Settings, profiles: Sequence[DeviceProfile], binaries: Sequence[bytes]
) -> None:
    for workaround in _guarding(settings, "no-binaries", profiles):
        names = [name.encode() for name in workaround.trigger.names.literal] or [b""]
        if any(name in bytes(binary) for name in names for binary in binaries):
            message = f"{workaround.symptom} Build this program from its source. [{workaround.id}]"
            raise opencl_error(message, pyopencl.status_code.INVALID_BINARY)


def set_up_driver(guards: Sequence[str]) -> None:
    """Set what PoCL reads when a kernel is first launched, and has no build option for."""
    if "no-rematerialisation" in guards:
        os.environ.setdefault(REMATERIALISATION, "0")
    if "general-narrow-groups" in guards:
        narrow_groups.switch_on()


def expect_hidden_arguments(program: str | bytes) -> None:
    """Start to supply hidden arguments, if this source or binary has any."""
    has_some = HIDDEN in program if isinstance(program, str) else HIDDEN.encode() in program
    if has_some:
        from . import hidden_arguments

        hidden_arguments.attach()
    has_twins = NEAREST in program if isinstance(program, str) else NEAREST.encode() in program
    if has_twins:
        from . import nearest_samplers

        nearest_samplers.attach()


def expect_maps(host: Host) -> None:
    """Start to have each unmap wait for its map, if the driver needs that."""
    if host.refuses_early_unmap:
        from . import pending_maps

        pending_maps.attach()


def may_take_locks(program: str | bytes) -> bool:
    """Whether this source or binary may have a function that takes the locks of 64-bit atomics."""
    text = program.encode(errors="replace") if isinstance(program, str) else program
    return LOCKS.encode() in text or b"clcompat_with_locks_" in text


@contextmanager
def undone_afterwards() -> Iterator[None]:
    """Undo set_up_driver() at the end of the block."""
    # No other variable is touched: a driver's threads crash if they read one as it moves.
    unset = [name for name in VARIABLES if name not in os.environ]
    try:
        with narrow_groups.as_before_afterwards():
            yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


def compiler_turn(host: Host) -> AbstractContextManager[object]:
    """What a thread must hold while it uses the driver's compiler."""
    return _serial_compiler.lock if host.compiles_serially else nullcontext()


def wide_vector_warning(host: Host, device: pyopencl.Device, log: str) -> str | None:
    """A warning, if the log shows calls compiled for narrower registers than the built-ins use."""
    line = next((line for line in log.splitlines() if _WITHOUT_AVX512 in line), None)
    if not line or not host.may_mismatch_registers or device.native_vector_width_float < 16:
        return None
    return (
        f"{line.partition(': warning:')[0]}: this PoCL is older than the processor, so a built-in "
        "that takes or returns a vector of 512 bits or more can crash, hang or give wrong values. "
        "Install a newer PoCL, such as conda-forge's pocl-cpu, or use narrower vectors."
    )


@cache
def check_linker(host: Host) -> None:
    """Raise if the driver would run the system's linker, and there is none to run."""
    icd = os.path.join(os.path.dirname(pyopencl.__file__), ".libs", "pocl.icd")
    if host.wheel_runs_linker and os.path.exists(icd) and (lack := linker_lacks()):
        raise opencl_error(
            f"PoCL needs a linker and the C library's development files, and there is no {lack}. "
            "Debian and Ubuntu: apt install binutils libc6-dev gcc. "
            "Fedora: dnf install binutils glibc-devel gcc.",
            pyopencl.status_code.LINKER_NOT_AVAILABLE,
        )


def linker_lacks() -> str:
    import glob
    import shutil

    if not shutil.which("ld"):
        return "ld on PATH"
    if "LIBRARY_PATH" not in os.environ:  # with it, they may be anywhere
        for name, folders in _LINKED.items():
            if not any(glob.glob(f"{folder}/{name}") for folder in folders):
                return name
    return ""
