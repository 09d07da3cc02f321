"""pyopencl, with workarounds for the faults of OpenCL drivers: `import clcompat as cl`."""

import typing as _typing

try:
    import pyopencl as _plain
except ImportError as _error:
    from ._catalogue.advice import note_bundled_advice as _note_bundled_advice

    _note_bundled_advice(_error)
    raise

from ._runtime import creation as _creation
from ._runtime import hook as _hook
from ._runtime.interface import EmulationWarning as EmulationWarning
from ._runtime.interface import configure as configure
from ._runtime.interface import explain as explain
from ._runtime.interface import install as install
from ._runtime.interface import prepare as prepare
from ._runtime.interface import uninstall as uninstall
from ._runtime.interface import using as using
from ._system.errors import ConfigError as ConfigError

__version__ = "0.3.0"

_hook.attach()

if _typing.TYPE_CHECKING:
    from pyopencl import *  # noqa: F403

    from ._devices.profile import DeviceProfile as DeviceProfile
    from ._engine.plan import Plan as Plan
else:
    # pyopencl.__all__ lists OpenGL names that most builds lack, and 2024 has none.
    _listed = getattr(_plain, "__all__", [name for name in vars(_plain) if name[0] != "_"])
    _theirs = [name for name in _listed if hasattr(_plain, name) and name != "tools"]
    globals().update({name: getattr(_plain, name) for name in _theirs})
    Context = _creation.Context
    create_some_context = _csc = _creation.create_some_context
    get_platforms = _creation.get_platforms
    choose_devices = _creation.choose_devices

    _LAZY = {"DeviceProfile": "._devices.profile", "Plan": "._engine.plan"}
    _OURS = ["ConfigError", "EmulationWarning", *_LAZY]
    _OURS += ["configure", "explain", "install", "prepare", "uninstall", "using"]
    __all__ = [*_theirs, *_OURS]

    def __getattr__(name: str) -> _typing.Any:
        from importlib import import_module

        if name in _LAZY:
            return getattr(import_module(_LAZY[name], __name__), name)
        if name == "tools":  # importing ours changes its ctx_factory
            return import_module(".tools", __name__)
        if name.startswith("__") or not hasattr(_plain, name):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_plain, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, *dir(_plain)})
