"""Within a program under `clcompat run`: leaving out a driver that crashes or hangs as it loads.

When the program first asks for platforms, it has set its variables and no driver is loaded. If
these drivers have not loaded well before, another process tries them first. The result holds while
the drivers' files and variables stay the same, and until a program dies in loading them.
"""

from __future__ import annotations

import json
import math
import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyopencl

from ..._pyopencl import checks
from ..._pyopencl.patching import Function, original, wrap
from ..._pyopencl.table import CONFINING
from ..._system import store
from ..._system.errors import ConfigError
from ..._system.hashing import fingerprint_of
from ..._system.icd import libraries, loaders
from ..._system.icd.entries import Entry

SECONDS_VARIABLE = "CLCOMPAT_LOAD_SECONDS"

_INHERITED = "_CLCOMPAT_LEFT_OUT"  # spares the program's children the trial and the message
_DEFAULT_SECONDS = 20
_HANG_MEMORY_SECONDS = 600  # a hang takes long to find, and may pass
_VARIABLES_OF_DRIVERS = (
    *("AMD_", "CL_", "CUDA_", "DYLD_", "GALLIUM_", "GPU_", "HSA_", "IGC_", "LD_", "MESA_", "NEO"),
    *("OCL_", "OPENCL_", "POCL_", "ROC", "RUSTICL_", "ZE_"),
)

LeftOut = dict[str, str]  # for each entry, why


def attach() -> None:
    if not checks.obstacle(CONFINING):
        wrap("pyopencl:get_platforms", _screening)


def load_as_parent() -> None:
    """In a worker of the program's, which `run` does not reach: leave out the same drivers."""
    if left_out := json.loads(os.environ.get(_INHERITED, "").partition(" ")[2] or "{}"):
        _load(loaders.current().entries(), left_out)


def _screening(plain: Function) -> Function:
    lock, is_loaded = threading.Lock(), False

    def get_platforms() -> Any:
        nonlocal is_loaded
        if not is_loaded:
            with lock:
                if not is_loaded:
                    _load_sound_drivers()
                    is_loaded = True
        return plain()

    return get_platforms


def _load_sound_drivers() -> None:
    entries = [entry for entry in loaders.current().entries() if entry.is_enabled]
    if not entries:
        return
    key = _key(entries)
    inherited_key, _, inherited = os.environ.get(_INHERITED, "").partition(" ")
    if inherited_key == key:
        _load(entries, json.loads(inherited))
        return
    left_out, until = _recall(key) or _try(entries)
    lead = "Windows cannot leave out a driver" if sys.platform == "win32" else "left out a driver"
    for reason in left_out.values():
        print(f"clcompat: {lead}. {reason}", file=sys.stderr, flush=True)
    _remember(key, left_out, until, loading=os.getpid())
    _load(entries, left_out)
    _remember(key, left_out, until, loading=None)
    os.environ[_INHERITED] = f"{key} {json.dumps(left_out)}"


def _load(entries: Sequence[Entry], left_out: LeftOut) -> None:
    if left_out and sys.platform != "win32":
        from . import loading

        with loading.showing([entry for entry in entries if str(entry) not in left_out]):
            loading.load_here()
    else:
        with suppress(pyopencl.Error):  # the program's own call will raise it
            original("pyopencl:get_platforms")()


def _try(entries: Sequence[Entry]) -> tuple[LeftOut, float]:
    """The drivers to leave out, and the time until which that may be relied on."""
    from . import loading

    seconds = time_limit()
    if not loading.load(None, seconds / 4).fault:  # drivers that are only slow pass the next trial
        return {}, math.inf
    found = loading.culprits(loading.load_each(entries, seconds), seconds)
    left_out = {str(entry): str(problem) for entry, problem in found.items()}
    if any(problem.id.startswith("hang") for problem in found.values()):
        return left_out, time.time() + _HANG_MEMORY_SECONDS
    return left_out, 0 if found else math.inf


def time_limit() -> float:
    """How many seconds a driver may take to load before it counts as hung."""
    text = os.environ.get(SECONDS_VARIABLE) or str(_DEFAULT_SECONDS)
    with suppress(ValueError):
        if 0 < float(text) < 10**6:
            return float(text)
    raise ConfigError(f"{SECONDS_VARIABLE}: {text!r} is not a time. Give a number of seconds.")


def _key(entries: Sequence[Entry]) -> str:
    loader = loaders.current()
    search = loader.search()
    files = [loader.file, libraries.LINKER_CACHE, *(search.find(one.library) for one in entries)]
    stamps = []
    for file in filter(None, files):
        with suppress(OSError):
            status = file.stat()
            stamps.append((str(file), status.st_mtime_ns, status.st_size))
    variables = sorted(
        (name, os.environ[name])
        for name in os.environ
        if name.startswith((*_VARIABLES_OF_DRIVERS, SECONDS_VARIABLE)) and "CACHE" not in name
    )
    return fingerprint_of("drivers", entries, stamps, variables)


def _recall(key: str) -> tuple[LeftOut, float] | None:
    stored = store.read(store.configurations_folder(), key)
    if stored is None:
        return None
    left_out, until, loading = json.loads(stored)
    if time.time() > until or (loading and not _is_running(loading)):
        return None
    return left_out, until


def _remember(key: str, left_out: LeftOut, until: float, loading: int | None) -> None:
    """`loading` is the process that is about to load the drivers. It stays if that one dies."""
    store.write(store.configurations_folder(), key, json.dumps([left_out, until, loading]).encode())


def _is_running(process: int) -> bool:
    if sys.platform != "win32":  # there, os.kill() would end it
        with suppress(OSError):
            os.kill(process, 0)
            return True
    return False
