"""pyopencl.characterize itself, under our name."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopencl.characterize import *  # noqa: F403

# The package's path is pyopencl's, from which Python would load the submodule a second time.
sys.modules[f"{__name__}.performance"] = import_module("pyopencl.characterize.performance")
sys.modules[__name__] = import_module("pyopencl.characterize")
