"""pyopencl.compyte itself, under our name."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopencl.compyte import *  # noqa: F403

# The package's path is pyopencl's, from which Python would load each submodule a second time.
sys.modules[f"{__name__}.array"] = import_module("pyopencl.compyte.array")
sys.modules[f"{__name__}.dtypes"] = import_module("pyopencl.compyte.dtypes")
sys.modules[__name__] = import_module("pyopencl.compyte")
