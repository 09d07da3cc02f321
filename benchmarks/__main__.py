"""Compare clcompat with plain pyopencl on the device that PYOPENCL_CTX chooses."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from importlib import import_module

GROUPS = (
    *("calls", "startup", "builds", "binaries", "polyfills", "scaling", "repairs", "emulation"),
    *("wide_atomics", "recording", "comparing", "real_kernels", "fitting", "warps"),
    *("commands", "features"),
)
_CACHES = (
    *("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "CLCOMPAT_CACHE_DIR"),
    "PYTHONPYCACHEPREFIX",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=GROUPS, help="default: every group")
    parser.add_argument("--effort", type=float, default=1, help="scales the number of rounds")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update({name: os.path.join(folder, name.lower()) for name in _CACHES})
        # An installed package has its bytecode, so a checkout must not be compiled in each round.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        import pyopencl

        device = pyopencl.create_some_context(interactive=False).devices[0]
        print(f"{device.name.strip()}, {device.platform.name} {device.driver_version}")
        print(f"pyopencl {pyopencl.VERSION_TEXT}, Python {sys.version.split()[0]}\n")
        print("| Measure | Baseline | clcompat | Result | Target |\n|---|---|---|---|---|")
        for group in args.only or GROUPS:
            for row in import_module(f"benchmarks.{group}").rows(device, args.effort):
                print(row, flush=True)


if __name__ == "__main__":
    main()
