"""pyopencl.tools itself, under our name. From now on its ctx_factory makes contexts of ours."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from ._runtime import fixtures

if TYPE_CHECKING:
    from pyopencl.tools import *  # noqa: F403

fixtures.attach()
sys.modules[__name__] = import_module("pyopencl.tools")
