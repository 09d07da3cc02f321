"""pyopencl._cl itself, under our name."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopencl._cl import *  # noqa: F403

sys.modules[__name__] = import_module("pyopencl._cl")
