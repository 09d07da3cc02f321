"""The engine functions that a workaround can name. Each returns whether it changed the draft."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from ..draft import Draft, Job

# Most builds need none of these, so a module is imported when its turn comes.
_MODULES = {
    "build_options": (
        "language-version",
        "options-to-source",
        "inline-includes",
        "header-digest",
        "join-options",
    ),
    "extensions": ("driver-macros", "extension-macros", "drop-pragmas"),
    "names": ("own-macros", "own-names", "keep-kernel-names", "expand-macros"),
    "qualifiers": (
        "drop-access-qualifiers",
        "plain-size-arguments",
        "static-inline",
        "static-sampler-helpers",
        "separate-unit",
    ),
    "storage": (
        "constant-globals",
        "hoist-locals",
        "pass-scratch",
        "mutable-globals",
        "global-pointers",
    ),
    "pointers": ("specialise-pointers", "avoid-generic-pointers"),
    "overloads": ("resolve-overloads",),
    "long_long": ("narrow-long-long",),
    "doubles": ("demote-double", "doubles"),
}
ON_OPTIONS = _MODULES["build_options"]
ON_PRELUDE = ("driver-macros", "extension-macros")


def _function(name: str) -> Callable[..., object]:
    module = next(module for module, names in _MODULES.items() if name in names)
    found: Callable[..., object] = getattr(
        import_module(f"{__name__}.{module}"), name.replace("-", "_")
    )
    return found


def rewrite(draft: Draft, job: Job) -> bool:
    return bool(_function(job.workaround.action.rewrite)(draft, job))


def detect(draft: Draft, detector: str) -> str:
    """Where the program shows what the detector looks for, or ""."""
    return str(_function(detector)(draft) or "")
