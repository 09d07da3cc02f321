"""A source as a device's compiler reads it."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import pyopencl

from .._devices import device_macros
from .._engine.probes import Unanswered
from .._language import options
from .._language.dialect import Dialect
from .._language.errors import Refusal, TooLarge, Unreadable
from .._language.includes import Headers
from .._language.preprocess import Facts, Roots, preprocess
from .._language.source import SourceFile
from .._language.unit import Unit
from .._pyopencl.programs import host_options
from . import building, contexts, guards, hosts
from .building import Options
from .compilers import Toolchain
from .driver_macros import DriverMacros


def read(
    context: pyopencl.Context,
    device: pyopencl.Device,
    source: str,
    given: Options,
    headers: Mapping[str, str],
) -> Unit | None:
    """The program's unit, or None if we cannot preprocess it."""
    entry, toolchain = contexts.track(context), Toolchain(context, [device])
    profile = entry.profile(device)
    macros = DriverMacros(toolchain, entry.identity(device), "", has_known_macros=False)
    try:
        parsed = options.parse(given) + options.parse(host_options(profile.platform_name), True)
        kept = [option for option in parsed if option.flag not in options.FILES]
        guesses = device_macros.guessed([profile], options.language(parsed))

        def ask(names: Collection[str]) -> Facts:
            with guards.compiler_turn(hosts.of(device)):
                told = macros.facts(toolchain.build, "", options.words(kept), names, guesses)
            return {name: None if name in profile._hidden else told.get(name) for name in names}

        roots = Roots.of(SourceFile(building._name.get(), source), parsed)
        tokens = preprocess(roots, Headers(parsed, headers), ask)
    except (Refusal, Unreadable, TooLarge, Unanswered):
        return None
    return Unit(tokens, Dialect(halves=True, address_bits=profile.address_bits or 64))
