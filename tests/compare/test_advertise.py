"""`compare --advertise`."""

from .command import compare

PROGRAM = """
import numpy as np, pyopencl as cl, pyopencl.array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
if "cl_khr_fp64" not in queue.device.extensions:
    raise SystemExit("no doubles")
out = cl.array.to_device(queue, np.ones(4))
source = "kernel void third(global double *x) { x[get_global_id(0)] /= 3; }"
cl.Program(queue.context, source).build().third(queue, (4,), None, out.data)
print(out.get()[0])
"""


def test_a_program_that_asks_for_doubles_is_recorded_on_a_device_without_them(tmp_path):
    (tmp_path / "app.py").write_text(PROGRAM)
    ran = compare("rusticl oclgrind", "--advertise", "cl_khr_fp64", tmp_path / "app.py")
    assert ran.returncode == 0 and ran.stdout.startswith(f"{1 / 3}\n"), ran.stdout + ran.stderr
    assert "1 launch" in ran.stdout
