"""The functions that clcompat adds to pyopencl's."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import pyopencl

from .._config.nesting import scoped
from .._config.settings import project_settings
from .._pyopencl import checks, programs
from .._pyopencl.errors import native, opencl_error
from .._pyopencl.patching import replace
from .._pyopencl.table import BUILDS, INSTALL
from . import contexts, creation, records

if TYPE_CHECKING:
    from .._config.layers import Config, Layer
    from .._devices.profile import DeviceProfile
    from .._engine.plan import Plan
    from .scopes import Scope


class EmulationWarning(UserWarning):
    """Doubles are emulated, or a launch is fitted to the device. Each is said once in a process."""

    __module__ = "clcompat"


def _forget_generated_kernels() -> None:
    if tools := sys.modules.get("pyopencl.tools"):
        tools.clear_first_arg_caches()


def install(config: Config | None = None) -> None:
    """Apply workarounds in every context of the process, also those made with plain pyopencl.

    `config` is as for configure(). It lies on the project's, and on what earlier calls gave, until
    uninstall(). The workers that multiprocessing starts from now on get all of that too.
    """
    if config is None:
        _install(())
    else:
        from .._config.layers import read_layer

        _install((read_layer(config, "<install>"),))


def _install(layers: tuple[Layer, ...]) -> None:
    from . import spawning

    checks.require(INSTALL)
    earlier = contexts.state.installed.own if contexts.state.installed else ()
    digests = {layer.digest for layer in layers}
    layers = (*(layer for layer in earlier if layer.digest not in digests), *layers)
    settings = contexts.heed(contexts.beneath_own(project_settings(), layers))
    was_installed, contexts.state.installed = contexts.state.installed, settings
    replace("pyopencl:Context", creation.InstalledContext)
    spawning.hand_on(_install)
    contexts.expect_emulated_doubles()  # we do not see a context before its first build
    if was_installed is not contexts.state.installed:
        _forget_generated_kernels()


def uninstall() -> None:
    """Undo install(). Contexts made through clcompat keep their workarounds."""
    if contexts.state.installed:
        contexts.state.installed = None
        replace("pyopencl:Context", native.Context)
        _forget_generated_kernels()


def configure(context: pyopencl.Context, config: Config) -> None:
    """Give one context its own configuration, on top of the project's.

    `config` is a mapping with the keys of [tool.clcompat], or the path of a TOML file.
    """
    contexts.track(context, contexts.own_settings(context).layered(config))
    _forget_generated_kernels()


def using(config: Config) -> Scope:
    """Give a configuration to the builds in a `with` block or a decorated function, on any context.

    `config` is as for configure(), and is read now. The result can be used any number of times.
    """
    from .._config.layers import read_layer
    from .scopes import Scope

    contexts.expect_emulated_doubles()
    return Scope(read_layer(config, "<using>"))


def prepare(
    source: str | bytes, options: str | Sequence[str] | None, profile: DeviceProfile
) -> Plan:
    """What the first compile would get on such a device. Repairs need a compiler: see explain()."""
    from .._devices.profile import DeviceProfile
    from .._engine import rules
    from .._engine.request import Request
    from .._language.errors import Refusal
    from .._pipeline import PIPELINE
    from . import collector

    if not isinstance(profile, DeviceProfile):
        raise TypeError("profile must be a DeviceProfile. Use its from_device() or from_dict().")
    checks.require(BUILDS)
    host = programs.host_options(profile.platform_name)
    request = Request(programs.as_text(source), options or (), (profile,), host_options=host)
    try:
        with collector.paused_for(request.source):
            catalogue = scoped(contexts.configured_by_install()).catalogue
            return rules.prepare(request, catalogue, PIPELINE)
    except Refusal as refusal:
        raise opencl_error(str(refusal)) from None


def explain(program: pyopencl.Program | pyopencl.Kernel) -> Plan:
    """What the compiler got in the program's last build, or for the kernel, repairs included."""
    from .._engine.plan import Plan

    if isinstance(program, pyopencl.Kernel):
        program = cast(pyopencl.Program, program.program)
    if not isinstance(program, pyopencl.Program):
        raise TypeError(f"explain() takes a Program or a Kernel, not {type(program).__name__}.")
    if last := records.last_build(program):
        return last.recipe.plan
    if programs.handle_of(program) is None:
        raise ValueError("This program is not built. Call build() first, or use prepare().")
    device = program.devices[0]
    options = program.get_build_info(device, pyopencl.program_build_info.OPTIONS)
    return Plan(programs.source_of(program) or program.source, tuple(str(options).split()))
