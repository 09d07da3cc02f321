"""Making contexts. They are pyopencl's own objects, so that they mix freely with the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial, wraps
from typing import Any

import pyopencl

from .._config import nesting
from .._config.settings import Settings, project_settings
from .._pyopencl import checks
from .._pyopencl.errors import has_code, native, opencl_error
from .._pyopencl.facades import facade
from .._pyopencl.patching import Function, original, wrap
from .._pyopencl.table import CONFINING
from .._system.errors import ConfigError
from . import contexts, guards

_NO_PLATFORM = -1001  # CL_PLATFORM_NOT_FOUND_KHR


def no_device() -> str:
    """The message that there is no device, with the causes that show without loading a driver."""
    from .._system.icd import absence

    return absence.explanation()


@contextmanager
def _explaining_absence() -> Iterator[None]:
    try:
        yield
    except pyopencl.Error as error:
        if _any_device():
            raise
        code, routine = _NO_PLATFORM, "clGetDeviceIDs"
        if has_code(error):
            code, routine = error.code, error.routine
        explained = opencl_error(no_device(), code, routine, type(error))
        vars(explained)["__notes__"] = []  # it needs no general advice
        raise explained from None


def _any_device() -> bool:
    with suppress(pyopencl.Error):  # how the loader says that there is no platform
        return any(map(_has_device, native.get_platforms()))
    return False


def _has_device(platform: pyopencl.Platform) -> bool:
    with suppress(pyopencl.Error):
        return bool(original("pyopencl._cl:Platform.get_devices")(platform))
    return False


class _NoDevices(list[Any]):
    """What a platform lists when none has a device. To take one gives the cause."""

    def __getitem__(self, index: Any) -> Any:
        try:
            return super().__getitem__(index)
        except IndexError as error:
            raise IndexError(f"{error}. {no_device()}") from None


def explain_absence_in_pyopencl() -> None:
    """Have pyopencl's own functions say why there is no device, as ours do."""
    if checks.obstacle(CONFINING):  # which needs the same three names
        return
    wrap("pyopencl:get_platforms", _explaining_when_installed)
    wrap("pyopencl:choose_devices", _explaining_when_installed)
    wrap("pyopencl._cl:Platform.get_devices", _explaining_empty_list)


def _explaining_when_installed(plain: Function) -> Function:
    def give(*args: Any, **kwargs: Any) -> Any:
        with _explaining_absence() if contexts.state.installed else nullcontext():
            return plain(*args, **kwargs)

    return give


def _explaining_empty_list(plain: Function) -> Function:
    def get_devices(platform: Any, *args: Any, **kwargs: Any) -> Any:
        devices = plain(platform, *args, **kwargs)
        return devices if devices or _has_device(platform) or _any_device() else _NoDevices()

    return get_devices


def _giving_devices(name: str) -> Callable[..., Any]:
    """pyopencl's function of this name. Its devices advertise, and their absence is explained."""

    def give(*args: Any, **kwargs: Any) -> Any:
        with suppress(ConfigError):  # making a context reports it
            contexts.heed(project_settings())
        with _explaining_absence():
            return getattr(pyopencl, name)(*args, **kwargs)

    return wraps(getattr(pyopencl, name))(give) if hasattr(pyopencl, name) else give


get_platforms = _giving_devices("get_platforms")
choose_devices = _giving_devices("choose_devices")


def _settings_for_new_context() -> Settings | None:
    """The project's settings. In a scope with its own set, a fault in them is put off: None."""
    try:
        return project_settings()
    except ConfigError:
        nest = nesting.current()
        if nest and nest.chooses_set:
            return None
        raise


def _adopt(context: pyopencl.Context, settings: Settings | None) -> None:
    contexts.track(context, settings).awaits_project = settings is None


@wraps(pyopencl.create_some_context)
def create_some_context(*args: Any, **kwargs: Any) -> pyopencl.Context:
    settings = _settings_for_new_context()
    with _explaining_absence():
        context = pyopencl.create_some_context(*args, **kwargs)
    _adopt(context, settings)
    return context


def _devices_and_properties(devices: Any = None, properties: Any = None, *_: Any, **__: Any) -> Any:
    return devices, properties


def _context_class(module: str, is_ours: bool) -> Any:
    """A facade for pyopencl's Context, which notes each context that it makes."""

    def make(construct: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if contexts.state.confine:
            args, kwargs = contexts.state.confine(*args, **kwargs), {}
        settings = _settings_for_new_context() if is_ours else contexts.state.installed
        devices, properties = _devices_and_properties(*args, **kwargs)
        if properties and settings and not settings.plain:
            guards.check_context(settings, devices, properties)
        if devices is None:  # the loader starts now, and `run` must see that
            with suppress(pyopencl.Error):
                pyopencl.get_platforms()
        with _explaining_absence():
            context = construct(*args, **kwargs)
        if is_ours:
            _adopt(context, settings)
        else:
            contexts.track(context)
        return context

    def initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        def construct(*args: Any, **kwargs: Any) -> Any:
            native.Context.__init__(self, *args, **kwargs)
            return self

        make(construct, *args, **kwargs)

    def from_int_ptr(int_ptr_value: int, retain: bool = True) -> Any:
        context = native.Context.from_int_ptr(int_ptr_value, retain)
        if is_ours:
            contexts.track(context, contexts.own_settings(context))
        return context

    initialise.__doc__ = native.Context.__init__.__doc__
    create = partial(make, native.Context)
    return facade(
        native.Context, module, create, initialise, from_int_ptr=staticmethod(from_int_ptr)
    )


Context = _context_class("clcompat", is_ours=True)
InstalledContext = _context_class(
    "pyopencl", is_ours=False
)  # what pyopencl.Context is under install()
