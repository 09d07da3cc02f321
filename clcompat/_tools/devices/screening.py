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
from typing import Any, NamedTuple

import pyopencl

from ..._pyopencl import checks
from ..._pyopencl.patching import Function, original, wrap
from ..._pyopencl.table import CONFINING
from ..._system import interpreter, locks, store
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


class _Verdict(NamedTuple):
    left_out: LeftOut
    until: float  # it serves a process that asks before this time


_SOUND, _UNTRIED = _Verdict({}, math.inf), _Verdict({}, 0)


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

    def renew_lock() -> None:  # a fork lacks the thread that may hold it
        nonlocal lock
        lock = threading.Lock()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=renew_lock)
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
    verdict = _verdict(key, entries)
    _announce(verdict.left_out)
    _remember(key, verdict, loading=os.getpid())
    _load(entries, verdict.left_out)
    _remember(key, verdict, loading=None)
    if verdict.left_out:
        os.environ[_INHERITED] = f"{key} {json.dumps(verdict.left_out)}"
    else:
        os.environ.pop(_INHERITED, None)


def _announce(left_out: LeftOut) -> None:
    can_hide = loaders.current().can_hide
    lead = "left out a driver" if can_hide else "this system's loader cannot leave out a driver"
    with suppress(OSError, ValueError):  # the program has closed its standard error
        for reason in left_out.values():
            print(f"clcompat: {lead}. {reason}", file=sys.stderr, flush=True)


def _load(entries: Sequence[Entry], left_out: LeftOut) -> None:
    if left_out and loaders.current().can_hide:
        from . import loading

        with loading.showing([entry for entry in entries if str(entry) not in left_out]):
            loading.load_here()
    else:
        with suppress(pyopencl.Error):  # the program's own call will raise it
            original("pyopencl:get_platforms")()


def _verdict(key: str, entries: Sequence[Entry]) -> _Verdict:
    """Processes that ask at once share one trial. Many would make a sound driver seem to hang."""
    asked = time.time()
    if verdict := _recall(key, asked):
        return verdict
    folder, seconds = store.configurations_folder(), time_limit()
    with suppress(OSError):
        store.make_folder(folder)
    with locks.held(os.path.join(folder, fingerprint_of("lock", key))):
        if verdict := _recall(key, asked):
            return verdict
        try:
            verdict = _try(entries, seconds) if interpreter.has_python() else _UNTRIED
        except (OSError, RuntimeError):  # no process, thread or temporary folder is to be had
            verdict = _UNTRIED
        _remember(key, verdict, loading=None)
    return verdict


def _try(entries: Sequence[Entry], seconds: float) -> _Verdict:
    from . import loading

    together = loading.load(None, seconds / 4)  # drivers that are only slow pass the next trial
    if not together.fault:
        return _UNTRIED if together.refusal else _SOUND
    found = loading.culprits(loading.load_each(entries, seconds), seconds)
    left_out, until = {}, time.time()
    for entry, problem in found.items():
        left_out[str(entry)] = str(problem)
        if problem.id.startswith("hang"):
            left_out[str(entry)] += f" If it is only slow, raise {SECONDS_VARIABLE}."
            until = time.time() + _HANG_MEMORY_SECONDS
    return _Verdict(left_out, until) if found else _SOUND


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


def _recall(key: str, asked: float) -> _Verdict | None:
    stored = store.read(store.configurations_folder(), key)
    if stored is None:
        return None
    left_out, until, loading = json.loads(stored)
    if asked > until or (loading and not _is_running(loading)):
        return None
    return _Verdict(left_out, until)


def _remember(key: str, verdict: _Verdict, loading: int | None) -> None:
    """`loading` is the process that is about to load the drivers. It stays if that one dies."""
    store.write(store.configurations_folder(), key, json.dumps([*verdict, loading]).encode())


def _is_running(process: int) -> bool:
    if sys.platform != "win32":  # there, os.kill() would end it
        with suppress(OSError):
            os.kill(process, 0)
            return True
    return False
