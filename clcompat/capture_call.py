"""pyopencl.capture_call itself, under our name."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopencl.capture_call import *  # noqa: F403

sys.modules[__name__] = import_module("pyopencl.capture_call")
