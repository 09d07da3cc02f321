"""What is wrong with a set-up, as far as its files and variables show it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from . import binaries, entries, hardware, loaders, registry
from .entries import Entry
from .libraries import Search
from .loaders import Loader

_VARIABLES = ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH")
_SELECTORS = {  # the variables that choose devices, and a word in the name of each one's driver
    "CUDA_VISIBLE_DEVICES": "nvidia",
    "GPU_DEVICE_ORDINAL": "amdocl",
    "POCL_DEVICES": "pocl",
    "ROCR_VISIBLE_DEVICES": "amdocl",
}
_NVIDIA = "libnvidia-opencl.so.1"
_BOM, _UTF16_BOMS = b"\xef\xbb\xbf", (b"\xff\xfe", b"\xfe\xff")


class Problem(NamedTuple):
    id: str
    cause: str
    cure: str

    def __str__(self) -> str:
        return f"{self.cause} {self.cure}"


def of_entry(entry: Entry, search: Search) -> Problem | None:
    """Why the driver cannot be loaded."""
    if not entry.is_enabled:
        cause = f"{entry} is switched off in the registry."
        return Problem("disabled", cause, "Make its value a DWORD of 0.")
    library = search.find(entry.library) if entry.library else None
    if library:
        return _of_library(entry, library, search)
    if entry.is_file and (problem := _of_file(entry)):
        return problem
    if _is_closed(os.path.dirname(entry.library)):
        cause = f"{entry.place} names {entry.library}, in a folder that you may not open."
        return Problem("unreadable-library", cause, "Let everyone open it and those above it.")
    if sys.platform == "darwin" and not os.path.isabs(entry.library):
        return None  # we do not follow the search of macOS
    if entry.place == "OCL_ICD_VENDORS":
        return _of_unknown_name(entry.library)
    cure = f"Install that driver again, or {removal(entry)}."
    moved = Path(sys.prefix, "lib", os.path.basename(entry.library))
    if os.path.isfile(moved):  # Intel's wheel has the path of the machine that built it
        cure = f"Name {moved} there."
    cause = f"{entry.place} names the library {entry.library}, which is missing."
    return Problem("missing-library", cause, cure)


def _of_unknown_name(name: str) -> Problem:
    cause = f"OCL_ICD_VENDORS names {name}, which does not exist."
    return Problem("missing-entry", cause, "Unset it, or name a folder of .icd files.")


def _is_closed(folder: str) -> bool:
    try:
        os.listdir(folder)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def removal(entry: Entry) -> str:
    """How to stop the loader from loading the driver."""
    if entry.is_file:
        return f"rename {entry.place} so that it does not end in .icd"
    if entry.place.endswith(registry.VENDORS):
        return "set its value in that key to 1"
    if registry.is_of_adapter(entry):
        return "uninstall it in the Device Manager"
    return f"take it out of {entry.place}"


def _of_file(entry: Entry) -> Problem | None:
    try:
        content = Path(entry.place).read_bytes()
    except FileNotFoundError:
        if os.path.islink(entry.place):
            cause = f"{entry} is a link to {os.readlink(entry.place)}, which does not exist."
            return Problem("missing-entry", cause, "Install that driver again, or remove the link.")
        return _of_unknown_name(entry.place)
    except OSError as error:
        cause = f"{entry} cannot be read ({error.strerror})."
        return Problem("unreadable-entry", cause, "Make it a file that everyone may read.")
    name = entry.library
    if not content.strip():
        flaw = "is empty"
    elif content.startswith(_UTF16_BOMS):
        flaw = "is saved as UTF-16"
    elif content.startswith(_BOM):
        flaw = "starts with a byte-order mark (BOM), which the loader takes for part of the name"
    elif name.endswith("\r"):
        flaw = "has a Windows line ending (CRLF), which the loader takes for part of the name"
    elif not name or b"\0" in content or not name.strip().isprintable():
        flaw = "does not hold just the name of a library"
    elif name != name.strip():
        flaw = "has white space around the library's name, which the loader takes for part of it"
    else:
        return None
    cure = "Save it as plain text with a Unix line ending, holding only the path of the library."
    return Problem("garbled-entry", f"{entry} {flaw}.", cure)


def _of_library(entry: Entry, library: Path, search: Search) -> Problem | None:
    named = f"{entry.place} names {library}, which"
    try:
        binary = binaries.read(library)
    except OSError as error:
        cause = f"{named} cannot be read ({error.strerror})."
        return Problem("unreadable-library", cause, "Let everyone read it.")
    if binary is None and sys.platform != "darwin":
        cause = f"{named} is damaged or is not a library."
        return Problem("damaged-library", cause, "Install that driver again.")
    if machine := search.other_machine(library):
        cause = f"{named} is for {machine}, and this Python is for {search.machine}."
        return Problem("other-architecture", cause, f"Install the driver for {search.machine}.")
    if lacking := search.lacking(library):
        variable = "PATH" if sys.platform == "win32" else "LD_LIBRARY_PATH"
        cause = f"{named} needs {', '.join(lacking)}, which the system does not find."
        cure = f"Install the package that has it, or add its folder to {variable}."
        return Problem("missing-dependency", cause, cure)
    return None


def of_idle_driver(entry: Entry) -> Problem | None:
    """Why a driver that can be loaded has listed no device."""
    if entry.is_of("rusticl"):
        return _of_rusticl()
    return of_cache(entry) or _of_selectors(entry)


def _of_selectors(entry: Entry) -> Problem | None:
    for name, driver in _SELECTORS.items():
        if name in os.environ and entry.is_of(driver):
            cause = f"{entry} lists no device with {name}={os.environ[name]!r}."
            return Problem("deselected", cause, "Unset it, or name a device that is there.")
    return None


def _of_rusticl() -> Problem:
    choice = f"Set RUSTICL_ENABLE={hardware.mesa_driver()} before the program starts"
    if given := os.environ.get("RUSTICL_ENABLE"):
        cause = f"Mesa's rusticl lists no device with RUSTICL_ENABLE={given}."
        cure = f"{choice}." if given != hardware.mesa_driver() else "See that libclc is installed."
        return Problem("rusticl-idle", cause, cure)
    cause = "Mesa's rusticl shows no device until RUSTICL_ENABLE names one, and that is not set."
    return Problem("rusticl-not-enabled", cause, f"{choice}.")


def of_cache(entry: Entry) -> Problem | None:
    """Why the driver, if it is PoCL, cannot use its cache. This makes the folder, as PoCL does."""
    import tempfile

    if not entry.is_of("pocl") or sys.platform == "win32":
        return None
    folder = os.environ.get("POCL_CACHE_DIR")
    if folder is None:
        home = os.environ.get("HOME")
        caches = os.environ.get("XDG_CACHE_HOME") or ("/tmp" if home is None else f"{home}/.cache")
        folder = f"{caches}/pocl/kcache"
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = f"PoCL cannot write to its cache folder {folder!r} ({error.strerror})."
        return Problem("pocl-cache", cause, "Set POCL_CACHE_DIR to a folder that you can write.")
    return None


def of_machine(loader: Loader, search: Search) -> Iterator[Problem]:
    """The problems that belong to no entry which the loader reads."""
    if loader.folder is not None:
        yield from _of_unseen(loader, search)
    for cause, cure in hardware.closed_files():
        yield Problem("no-permission", cause, cure)


def _of_unseen(loader: Loader, search: Search) -> Iterator[Problem]:
    """Drivers that are installed and sound, and that the loader does not come to."""
    seen = {search.find(entry.library) for entry in loader.entries()}

    def unseen(candidates: Sequence[Entry]) -> str:
        names = []
        for entry in candidates:
            library = search.find(entry.library)
            if library not in seen and not of_entry(entry, search):
                seen.add(library)
                names.append(entry.path.name)
        return ", ".join(sorted(names))

    variable = next((name for name in _VARIABLES if name in os.environ and loader.can_hide), None)
    setting = f"{variable}={os.environ[variable]}" if variable else ""
    if loader.is_khronos and variable == "OCL_ICD_VENDORS" and os.path.isfile(os.environ[variable]):
        cause = f"{setting} is a file, and Khronos's loader takes only a folder."
        yield Problem("not-a-folder", cause, "Unset it, or name a folder of .icd files.")
    if _is_closed(vendors := os.environ[variable] if variable else str(loader.folder)):
        cause = f"The drivers are registered in {vendors}, which you may not open."
        yield Problem("unreadable-entry", cause, "Let everyone open it and the folders above it.")
    if variable and (names := unseen(loader.entries({}))):
        cause = f"{setting} hides the installed drivers {names}."
        yield Problem("hidden", cause, "Unset it to use them.")
    for folder in usual_folders():
        if names := unseen([loader.read(file) for file in entries.files_in(folder)]):
            cause = f"The loader {loader.file} does not look in {folder}, which has {names}."
            choice = f"OCL_ICD_VENDORS={folder}"
            cure = f"Set {choice}."
            if loader.is_from_conda and folder == loaders.SYSTEM_FOLDER and not loader.is_khronos:
                cure = f"Run `conda install -c conda-forge ocl-icd-system`, or set {choice}."
            yield Problem("other-folder", cause, cure)
    if unseen([Entry("", _NVIDIA)]):
        cause = f"NVIDIA's driver {_NVIDIA} is installed, and no .icd file names it."
        cure = f"Write that name into {loader.folder}/nvidia.icd."
        yield Problem("unregistered", cause, cure)


def usual_folders() -> list[Path]:
    """Where the system, conda and pip put `.icd` files."""
    prefixes = filter(None, [sys.prefix, os.environ.get("CONDA_PREFIX")])
    environments = [Path(prefix, "etc/OpenCL/vendors") for prefix in prefixes]
    return [loaders.SYSTEM_FOLDER, *environments, loaders.extension().with_name(".libs")]
