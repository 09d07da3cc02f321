"""pyopencl.cltypes itself, under our name."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopencl.cltypes import *  # noqa: F403

sys.modules[__name__] = import_module("pyopencl.cltypes")
