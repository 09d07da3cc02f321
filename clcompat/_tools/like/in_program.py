"""The half of `--like` that runs inside the user's program, or in a worker of `check`."""

from __future__ import annotations

import json
from functools import cache

from ..._devices.profile import DeviceProfile
from ..._pyopencl import checks
from ..._pyopencl.table import ADVERTISING, BUILDS, IMITATING, LAUNCHES, WATCHING
from ..._runtime import contexts
from . import builds, launches, queries


@cache
def attach(text: str) -> None:
    """Make each device like the record, which is given as JSON.

    This must come before any context or configuration, which may advertise what is hidden here.
    """
    checks.require(IMITATING, BUILDS, LAUNCHES, WATCHING, ADVERTISING)
    record = DeviceProfile.from_dict(json.loads(text))
    profile_of = queries.attach(record)
    contexts.state.imitate = profile_of
    builds.attach(profile_of)
    launches.attach(record)
