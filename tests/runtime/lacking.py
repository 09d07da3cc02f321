"""Takes each name of the table from pyopencl in turn, and prints what its feature then does.

Each trial is a fork of this process, which has loaded pyopencl but neither clcompat nor a driver.
"""

import json
import os
import runpy
import sys
import tempfile
import traceback
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pyopencl  # noqa: F401 (once, for all the trials)

LAYER = Path(find_spec("clcompat").origin).with_name("_pyopencl")
# pyopencl.array itself needs these as it loads.
IMPORTED_BY_ARRAYS = (":context_dependent_memoize", ":has_double_support", ":Context")
table = SimpleNamespace(**runpy.run_path(LAYER / "table.py"))


def build(cl):
    context = cl.create_some_context(interactive=False)
    cl.Program(context, "kernel void k() {}").build()


def fail_on_the_device(cl):
    try:
        cl.Buffer(cl.create_some_context(interactive=False), cl.mem_flags.READ_WRITE, 0)
    except cl.Error as error:
        raise RuntimeError(error.__notes__[-1]) from None


def enter(cl, config):
    with cl.using(config):
        pass


def add_doubles(cl):
    from pyopencl.elementwise import ElementwiseKernel

    context = cl.create_some_context(interactive=False)
    ElementwiseKernel(context, "double *x", "x[i] += 1").get_kernel(False)


def launch_a_loop(cl):
    context = cl.create_some_context(interactive=False)
    program = cl.Program(context, "kernel void k(global int *x) { while (x && *x) --*x; }").build()
    program.k(cl.CommandQueue(context), (1,), None, None)


def tool(name):
    return import_module(f"clcompat._tools.{name}")


def record(cl):
    tool("compare.recording.in_program").attach(tempfile.gettempdir())


USES = {
    table.BUILDS: build,
    table.LAUNCHES: fail_on_the_device,
    table.HIDING: launch_a_loop,
    table.WAITS: launch_a_loop,
    table.INSTALL: lambda cl: cl.install(),
    table.SCOPES: lambda cl: enter(cl, {}),
    table.ADVERTISING: lambda cl: enter(cl, {"advertise": ["cl_khr_fp64"]}),
    table.ARRAYS: add_doubles,
    table.FIXTURES: lambda cl: cl.tools.pytest_generate_tests_for_pyopencl(None),
    table.ARGUMENTS: lambda cl: import_module("clcompat._pyopencl.kernel_arguments").follow(bool),
    table.WATCHING: record,
    table.RECORDING: record,
    table.IMAGES: record,
    table.SANITIZING: lambda cl: tool("sanitize.in_program").attach(tempfile.gettempdir()),
    table.IMITATING: lambda cl: tool("like.in_program").attach("{}"),
    table.CONFINING: lambda cl: tool("run.confinement").confine(0, 0),
}


def remove(path):
    module, _, dotted = path.partition(":")
    *outer, name = dotted.split(".")
    owner = sys.modules[module]
    for part in outer:
        owner = getattr(owner, part)
    for holder in getattr(owner, "__mro__", [owner]):
        if holder is not object and name in vars(holder):
            delattr(holder, name)


def trial(row):
    """The text of the error that the feature gives, or "" if it gives none."""
    warnings.simplefilter("ignore")
    module = row.path.partition(":")[0]
    if row.path.endswith(IMPORTED_BY_ARRAYS):
        import_module("pyopencl.array")
    is_loaded = module in sys.modules
    if is_loaded:
        remove(row.path)
    import clcompat
    from clcompat._pyopencl.imports import after_import

    if not is_loaded:
        after_import(module, lambda: remove(row.path))
    if row.feature == table.ARRAYS:
        clcompat.install()  # which patches the arrays' modules as they load
    import_module("pyopencl.array")
    import_module(module)
    try:
        USES[row.feature](clcompat)
    except RuntimeError as error:
        return str(error)
    return ""


def in_a_fork(row):
    reader, writer = os.pipe()
    if not os.fork():
        try:
            outcome = trial(row)
        except BaseException:
            outcome = f"unexpected {traceback.format_exc()}"
        os.write(writer, outcome.encode())
        os._exit(0)
    os.close(writer)
    with open(reader, encoding="utf-8") as stream:
        outcome = stream.read()
    return outcome if os.wait()[1] == 0 else "a crash"


if __name__ == "__main__":
    rows = [row for row in table.TABLE if row.feature == sys.argv[1] and not row.may_be_absent]
    print(json.dumps({row.path: in_a_fork(row) for row in rows}))
