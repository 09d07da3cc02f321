"""pyopencl.bitonic_sort itself, under our name."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopencl.bitonic_sort import *  # noqa: F403

sys.modules[__name__] = import_module("pyopencl.bitonic_sort")
