"""Which contexts get workarounds, and with what configuration."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Protocol

import pyopencl

from .._config import nesting
from .._config.settings import Settings, latest_project_settings, project_settings
from .._devices.identity import driver_override, record_of
from .._pyopencl import checks
from .._pyopencl.errors import native
from .._pyopencl.table import BUILDS
from .._system.hashing import fingerprint_of

if TYPE_CHECKING:
    from .._config.layers import Layer
    from .._devices.profile import DeviceProfile
    from .._engine.attempts import Attempt
    from .._engine.trials import Tester
    from .building import Result

    class Observer(Protocol):
        """What `clcompat run` is told of the program."""

        def build(
            self, step: str, devices: Sequence[pyopencl.Device], work: Callable[[], Result]
        ) -> Result:
            """Call `work`, which is a "build", a "compile", a "link" or builds a "variant"."""

        def note_build(self) -> None:
            """A build is left to pyopencl."""

        def note_fit(self, kernel: str, workarounds: Sequence[str], detail: str) -> None:
            """A launch was fitted to the device."""


_CPU_BACKLOG = 32  # how many idle contexts of a CPU we put up with, to spare a slow search


class Entry:
    """What we know of one context."""

    def __init__(self, context: pyopencl.Context) -> None:
        # Retained, so that no other context can get its address.
        self.handle: pyopencl.Context = native.Context.from_int_ptr(context.int_ptr, True)
        self.devices = context.devices
        self.settings: Settings | None = None  # None for a context of pyopencl's
        self.awaits_project = False  # it is ours, but the project's settings could not be read yet
        self.profiles: dict[int, DeviceProfile] = {}  # by the device's address
        self.identities: dict[int, str] = {}
        self.before = ""  # see simulate()
        self.unless = ""
        self.disguise: tuple[str, ...] = ()  # keeps a simulation's builds apart from any other's
        if state.imitate:
            self.take_for({device.int_ptr: state.imitate(device) for device in self.devices})

    def take_for(self, profiles: dict[int, DeviceProfile]) -> None:
        """Have builds go by these profiles. They share no cache entry with the real devices'."""
        self.profiles = profiles
        self.identities = {
            address: fingerprint_of(
                "disguised", profile.to_dict(), sorted(profile._hidden), driver_override()
            )
            for address, profile in profiles.items()
        }

    def profile(self, device: pyopencl.Device) -> DeviceProfile:
        if device.int_ptr not in self.profiles:
            from .._devices.profile import DeviceProfile

            self.profiles[device.int_ptr] = DeviceProfile.from_device(device)
        return self.profiles[device.int_ptr]

    def identity(self, device: pyopencl.Device) -> str:
        """A hash that differs where the profiles would."""
        if device.int_ptr not in self.identities:
            self.identities[device.int_ptr] = fingerprint_of(record_of(device), driver_override())
        return self.identities[device.int_ptr]

    @cached_property
    def counts_queues(self) -> bool:
        """Whether the driver's count of references to it includes its queues."""
        from . import hosts

        return hosts.of(self.devices[0]).counts_queues

    @cached_property
    def is_light(self) -> bool:
        """Whether it costs little while idle. One on a GPU holds hundreds of megabytes."""
        return self.devices[0].type == pyopencl.device_type.CPU


Governing = tuple[Entry, Settings]


class _State:
    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}  # by the context's address
        self.installed: Settings | None = None
        self.sweep_at = 0
        self.warned_of_emulation = False
        self.warned_of_fitting = False
        self.lock = threading.RLock()
        # For --sanitize: gives the handle to use for a build, and what to attach to its record.
        self.instrument: Callable[[Attempt], tuple[Any, object]] | None = None
        # In a self-test's process: stands in for the self-tests of every build, and none is stored.
        self.tester: Tester | None = None
        self.observer: Observer | None = None
        # For --device: gives the arguments of a new context, in place of the program's.
        self.confine: Callable[..., tuple[Any, ...]] | None = None
        # For --like: gives the profile that a device is taken to have.
        self.imitate: Callable[[pyopencl.Device], DeviceProfile] | None = None
        # For 64-bit atomics: drops the tables of locks that keep idle contexts alive.
        self.drop_idle_tables: Callable[[], None] | None = None

    def renew_lock(self) -> None:
        self.lock = threading.RLock()


state = _State()

if hasattr(os, "register_at_fork"):  # the thread that holds the lock is not in the child
    os.register_at_fork(after_in_child=state.renew_lock)


def heed(settings: Settings) -> Settings:
    """Prepare for a configuration that comes into use. Raises if pyopencl does not allow it."""
    if not settings.plain:
        checks.require(BUILDS)
    if settings.advertises:
        from . import advertising

        with state.lock:
            advertising.attach()
        expect_emulated_doubles()
    return settings


def expect_emulated_doubles() -> None:
    from . import arrays

    arrays.attach()


def track(context: pyopencl.Context, settings: Settings | None = None) -> Entry:
    """The entry of a context, which is made if there is none. It gets the settings, if any."""
    with state.lock:
        entry = state.entries.get(context.int_ptr)
        if entry is None:
            _sweep()
            entry = state.entries[context.int_ptr] = Entry(context)
            if not all("cl_khr_fp64" in device.extensions.split() for device in entry.devices):
                expect_emulated_doubles()
        if settings:
            entry.settings, entry.awaits_project = heed(settings), False
        return entry


def forget(context: pyopencl.Context) -> None:
    state.entries.pop(context.int_ptr, None)


def governing(context: pyopencl.Context) -> Governing | None:
    """The entry and the settings for a build, or None if it is to be as in plain pyopencl."""
    entry, nest = state.entries.get(context.int_ptr), nesting.current()
    if entry and entry.awaits_project and not (nest and nest.chooses_set):
        track(context, project_settings())
    settings = with_installed(entry.settings) if entry and entry.settings else state.installed
    if nest:
        settings = nest.over(settings)
    if settings is None or settings.plain:
        return None
    return entry or track(context), settings


def with_installed(settings: Settings) -> Settings:
    """A context's settings, with what install() was given between the project's and its own."""
    return beneath_own(settings, state.installed.own if state.installed else ())


def configured_by_install() -> Settings | None:
    """The installed settings, if install() was given a configuration."""
    return state.installed if state.installed and state.installed.own else None


def beneath_own(settings: Settings, layers: tuple[Layer, ...]) -> Settings:
    """These settings, with the layers next above the project's."""
    return _inserted(layers, settings) if layers else settings


@lru_cache(maxsize=64)
def _inserted(layers: tuple[Layer, ...], settings: Settings) -> Settings:
    return replace(settings, own=(*layers, *settings.own)).checked()


def is_governed(context: pyopencl.Context) -> bool:
    """Whether governing() has an answer. This reads no file, so an array operation may ask."""
    entry = state.entries.get(context.int_ptr)
    settings = (entry and entry.settings) or state.installed
    if settings is None and (nesting.current() or (entry and entry.awaits_project)):
        settings = latest_project_settings()
    return settings is not None and not settings.plain


def own_settings(context: pyopencl.Context) -> Settings:
    """The context's settings, or else the project's."""
    entry = state.entries.get(context.int_ptr)
    return (entry and entry.settings) or project_settings()


def simulate(
    context: pyopencl.Context, profile: DeviceProfile, before: str = "", unless: str = ""
) -> None:
    """Take the devices for another driver's. Put `before` ahead of each source without `unless`."""
    entry = track(context)
    entry.take_for({device.int_ptr: profile for device in entry.devices})
    entry.before, entry.unless = before, unless
    real = [device.platform.version + device.name for device in entry.devices]
    entry.disguise = (before, unless, *real)


def _sweep() -> None:
    """Let go of the contexts that nothing else uses."""
    if len(state.entries) < state.sweep_at:
        return
    if state.drop_idle_tables:
        state.drop_idle_tables()
    idle = {
        address: entry
        for address, entry in state.entries.items()
        if entry.handle.reference_count == 1
    }
    doubtful = {address for address, entry in idle.items() if not entry.counts_queues}
    # The search is slow, so it waits until it is worth it.
    is_costly = not all(idle[address].is_light for address in doubtful)
    spared = _in_use() if is_costly or len(doubtful) >= _CPU_BACKLOG else doubtful
    for address in idle.keys() - spared:
        del state.entries[address]
    state.sweep_at = len(state.entries) * 5 // 4


def _in_use() -> set[int]:
    """The addresses of the contexts of the queues, buffers and kernels that Python holds."""
    found = set()
    for item in alive(native.CommandQueue, native.MemoryObjectHolder, native.Kernel):
        with suppress(pyopencl.Error, TypeError):  # released, or not yet initialised
            found.add(item.context.int_ptr)
    return found


def alive(*kinds: type) -> list[Any]:
    """Every object of these classes. They cannot be weakly referenced, so we search for them."""
    import gc

    return [item for item in gc.get_objects() if issubclass(type(item), kinds)]
