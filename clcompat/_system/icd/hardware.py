"""The GPUs that Linux shows in /dev and /sys."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

DEVICES = Path("/dev")
CARDS = Path("/sys/class/drm")

_FILES = ("dri/renderD*", "kfd", "nvidia[0-9]*", "nvidiactl", "nvidia-uvm")
_READ_AND_WRITE = stat.S_IRGRP | stat.S_IWGRP
_MESA_DRIVERS = {  # by the name of the kernel's driver
    "amdgpu": "radeonsi",
    "asahi": "asahi",
    "i915": "iris",
    "msm": "freedreno",
    "nouveau": "nouveau",
    "panfrost": "panfrost",
    "panthor": "panfrost",
    "xe": "iris",
}


def mesa_driver() -> str:
    """Mesa's name for the driver of this machine's GPU, or else for that of the CPU."""
    for link in sorted(CARDS.glob("renderD*/device/driver")):
        if name := _MESA_DRIVERS.get(link.resolve().name):
            return name
    return "llvmpipe"


def closed_files() -> Iterator[tuple[str, str]]:
    """The GPUs' device files that this process may not open: a sentence on them, and the cure."""
    by_cure: dict[str, list[str]] = {}
    for pattern in _FILES:
        for file in sorted(DEVICES.glob(pattern)):
            with suppress(OSError):  # a link to nothing
                if not os.access(file, os.R_OK | os.W_OK):
                    by_cure.setdefault(_cure(file.stat()), []).append(str(file))
    for cure, files in by_cure.items():
        yield (
            f"You have no permission to open {', '.join(files)}, which a GPU needs.",
            cure,
        )


def _cure(status: os.stat_result) -> str:
    assert sys.platform != "win32"
    import grp

    if status.st_mode & _READ_AND_WRITE != _READ_AND_WRITE or status.st_gid == 0:
        return "Ask the administrator for read and write access, as by a udev rule."
    try:
        group = grp.getgrgid(status.st_gid).gr_name
    except KeyError:  # the group is the host's
        return f"Join the group {status.st_gid}: for a container, --group-add {status.st_gid}."
    return f"Run `sudo usermod -aG {group} $USER`, and log in again."
