import pytest

from ..compare.command import PROGRAMS
from ..effort import FULL

on_oclgrind = pytest.mark.drivers("oclgrind")

POOL = """
import multiprocessing, sys

def work(size):
    import numpy as np, pyopencl as cl, pyopencl.array
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    out = cl.array.zeros(queue, 2, np.int32)
    source = "const int n = 7; kernel void k(global int *out) { out[get_global_id(0)] = n; }"
    cl.Program(queue.context, source).build().k(queue, (size,), None, out.data)
    return out.get().tolist()

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(work, [int(sys.argv[1])]), sys.argv[2:])
"""

# Each line that ends in a rule's name must be reported under it, and no other line.
FAULTS = '''
import numpy as np, pyopencl as cl, pyopencl.array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, """
#define HALVE(a, b) ((a) / (b))
int rest(int a, int b) { return a % b; }  // zero-divisor
kernel void race(global int *out, int zero) {
    out[0] = get_global_id(0);  // data-race
}
kernel void diverge(global int *out, int zero) {
    if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE);  // divergence
}
kernel void reach(global int *out, int zero) {
    int unused = out[(int)get_global_id(0) - 1];  // invalid-access
    int own[2];
    own[zero + 2] = ctz(8);  // invalid-access
}
kernel void divide(global int *out, int zero) {
    int i = get_global_id(0);
    out[i] = HALVE(4, zero) + rest(i, zero);  // zero-divisor
    out[i] /= zero;  // zero-divisor
    out[i] = ((int2)(4) / (int2)(1, zero)).x;  // zero-divisor
    out[i] = isinf(1.0f / zero) + (zero && 4 / zero) + (zero ? 4 % zero : 0);
}
kernel void stale(global int *out, int zero) {
    local int tile[4];
    out[get_global_id(0)] = tile[get_local_id(0)];  // uninitialised
}
kernel void wide(global ulong *out, int zero) {}  // dtype-mismatch
kernel void real(global int *out, float zero) {}  // dtype-mismatch
kernel void unsigned_too(global uint *out, uint zero) {}
""").build()
for kernel in program.all_kernels():
    kernel(queue, (4,), (4,), cl.array.zeros(queue, 4, np.int32).data, np.int32(0))
queue.finish()
'''

CORRECT = """
import numpy as np, pyopencl as cl, pyopencl.array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
numbers = cl.array.arange(queue, 10, dtype=np.int32)
print(cl.array.sum(numbers).get(), (numbers.astype(np.complex64) / 2).get()[3])
"""

FRESH = '''
import numpy as np, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, """
kernel void copied(global int *x) { x[get_global_id(0)] += 1; }
kernel void fresh(global int *x) { x[get_global_id(0)] += 1; }
kernel void mapped(global int *x) { x[get_global_id(0)] += 1; }
""").build()
copied, fresh, mapped = (cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 16) for _ in range(3))
for offset in (0, 8):
    cl.enqueue_copy(queue, copied, np.ones(2, np.int32), dst_offset=offset)
view, _ = cl.enqueue_map_buffer(queue, mapped, cl.map_flags.WRITE, 0, 4, np.int32)
view[:] = 1
view.base.release(queue)
for name in ("copied", "fresh", "mapped"):
    cl.Kernel(program, name)(queue, (4,), None, globals()[name]).wait()
'''

SINCOS = "float c, s = sincos(0.1f * get_global_id(0), &c); x[get_global_id(0)] = 9 * (s + c);"
STRIDED = """
    local int tile[2];
    tile[0] = tile[1] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copy = async_work_group_strided_copy(x, tile, 2, 2, 0);
    wait_group_events(1, &copy);
"""

PICKY = """
import pyopencl as cl
devices = [it for each in cl.get_platforms() for it in each.get_devices(cl.device_type.GPU)]
for context in (cl.create_some_context(), cl.Context(dev_type=cl.device_type.GPU)):
    devices += context.devices
print(names := {it.platform.name for it in devices})
raise SystemExit(3 * ("Oclgrind" in names))
"""

PROJECT = """
import clcompat as cl
from clcompat.tools import pytest_generate_tests_for_pyopencl as pytest_generate_tests

def test_it_builds(ctx_factory):
    cl.Program(ctx_factory(), "const int n = 7; kernel void k(global int *x) { *x = n; }").build()
"""


@on_oclgrind
@pytest.mark.parametrize("program", [["pool.py"], ["-m", "pool"]], ids=["script", "module"])
def test_a_spawned_worker_gets_the_workarounds(clcompat, folder, program):
    (folder / "pool.py").write_text(POOL)
    ran = clcompat("run", *program, 2, "--json", "--options", "a b")
    assert (ran.status, ran.out) == (0, "[[7, 7]] ['--json', '--options', 'a b']\n")


@on_oclgrind
def test_a_spawned_worker_is_sanitized(clcompat, folder):
    (folder / "pool.py").write_text(POOL)
    ran = clcompat("run", "--sanitize", "pool.py", 3)
    assert ran.status == 1
    assert "pool.py:8:" in ran.out and "out-of-bounds write" in ran.out


@on_oclgrind
def test_each_kind_of_fault_is_found_at_its_line(clcompat, folder):
    (folder / "faults.py").write_text(FAULTS)
    ran = clcompat("run", "--sanitize", "--json", "faults.py")
    lines = enumerate(FAULTS.split("\n"), 1)
    wanted = {("faults.py", number, it.split("// ")[1]) for number, it in lines if "// " in it}
    assert (ran.status, ran.json["program_status"]) == (1, 0)
    assert {(it["file"], it["line"], it["rule"]) for it in ran.json["findings"]} == wanted


@pytest.mark.drivers("pocl3")
def test_a_correct_program_has_no_findings_whichever_driver_was_chosen(clcompat, folder):
    (folder / "correct.py").write_text(CORRECT)
    ran = clcompat("run", "--sanitize", "correct.py", env={"PYOPENCL_CTX": "portable"})
    assert (ran.status, ran.out) == (0, "45 (1.5+0j)\nclcompat: 0 findings\n")


@on_oclgrind
def test_a_buffer_that_nothing_wrote_is_reported_where_it_is_read(clcompat, folder):
    (folder / "fresh.py").write_text(FRESH)
    (finding,) = clcompat("run", "--sanitize", "--json", "fresh.py").json["findings"]
    assert (finding["rule"], finding["kernel"], finding["line"]) == ("uninitialised", "fresh", 6)


@on_oclgrind
@pytest.mark.skipif(not FULL, reason="runs with --full")
@pytest.mark.parametrize(("body", "disabled"), [(SINCOS, ""), (SINCOS, "all"), (STRIDED, "")])
def test_what_a_built_in_writes_is_initialised(clcompat, folder, body, disabled):
    (folder / "app.py").write_text(FRESH.replace("x[get_global_id(0)] += 1;", body))
    ran = clcompat("run", "--sanitize", "--json", "app.py", env={"CLCOMPAT_DISABLE": disabled})
    assert (ran.status, ran.json["findings"]) == (0, [])


@on_oclgrind
@pytest.mark.skipif(not FULL, reason="runs with --full")
def test_pyopencl_s_own_kernels_raise_no_alarm(clcompat):
    ran = clcompat("run", "--sanitize", "--json", PROGRAMS / "arrays.py")
    assert (ran.status, ran.json["findings"]) == (0, [])


@pytest.mark.drivers("pocl3")
def test_a_program_sees_only_the_chosen_device_whichever_it_asks_for(clcompat, folder):
    (folder / "picky.py").write_text(PICKY)
    wheels = {"OCL_ICD_VENDORS": folder, "PYOPENCL_CTX": "7"}  # they show beside any folder
    ran = clcompat("run", "--device", "all", "picky.py", env=wheels)
    assert ran.status == 1
    assert "{'Oclgrind'}" in ran.out and "{'Portable Computing Language'}" in ran.out
    assert "oclgrind 21.10  FAILED with status 3" in ran.out and "passed on 1 of 2 dev" in ran.out


@on_oclgrind
def test_the_ctx_factory_gives_contexts_with_workarounds(driver, folder):
    (folder / "test_project.py").write_text(PROJECT)
    assert "1 passed" in driver.output(["-m", "pytest", "-p", "no:hypothesispytest"], cwd=folder)


def test_the_program_s_status_and_its_own_sitecustomize_are_kept(without_drivers, folder):
    (folder / "site").mkdir()
    (folder / "site/sitecustomize.py").write_text("STATUS = 7")
    (folder / "app.py").write_text("import sitecustomize; raise SystemExit(sitecustomize.STATUS)")
    assert without_drivers("run", "app.py", env={"PYTHONPATH": folder / "site"}).status == 7


def test_a_program_that_hangs_is_stopped(without_drivers, folder):
    (folder / "app.py").write_text("import signal; signal.pause()")
    ran = without_drivers("run", "--timeout", 0.2, "app.py")
    assert ran.status == 1 and "stopped after 0.2 s" in ran.err


LISTS = """
import pyopencl as cl

class Library:  # as pyebsdindex
    def find(self):
        self.platforms = cl.get_platforms()
    def count(self):
        assert type(self.platforms) is list
        return [len(self.platforms[i].get_devices()) for i in range(len(self.platforms))]

def every_platform():
    return cl.get_platforms()

library = Library()
library.find()
assert library.count() == [1]
plain = cl.get_platforms()
devices = plain[0].get_devices(cl.device_type.GPU)
assert [(type(each), len(each)) for each in (plain, devices)] == [(list, 1)] * 2

index = 3
chosen = cl.get_platforms()
assert len(chosen) == 1
tested = cl.get_platforms()
assert type(tested) is list
platforms = [cl.get_platforms()[1], chosen[index], every_platform()[-2], tested[2]]
assert platforms == plain * 4
assert (cl.get_platforms()[index]
    .get_devices()[1]) == devices[0]
"""

HANDED_ON = """
import operator, pyopencl as cl

def pick(items, index):
    return items[index]

def every_device():
    found = platform.get_devices(cl.device_type.GPU) or platform.get_devices()
    return found

class Library:
    def __init__(self):
        self.platforms = cl.get_platforms()

platform = pick(cl.get_platforms(), 1)
first = cl.get_platforms() if platform else []
second = first
table = {"all": cl.get_platforms()}
others = [second[2], Library().platforms[1], table["all"][1]]
assert others == [operator.getitem(cl.get_platforms(), 3)] * 3
assert every_device()[1] == pick(index=2, items=platform.get_devices())
"""


@on_oclgrind
def test_any_index_gives_the_device_where_the_list_is_handed_on(clcompat, folder):
    (folder / "app.py").write_text(HANDED_ON)
    ran = clcompat("run", "--device", "oclgrind", "app.py")
    assert ran.status == 0, ran.err


@on_oclgrind
@pytest.mark.parametrize("module", ["pyopencl", "clcompat"])
def test_the_lists_of_one_device_are_real_and_any_index_gives_it(clcompat, folder, module):
    (folder / "app.py").write_text(LISTS.replace("pyopencl", module))
    ran = clcompat("run", "--device", "oclgrind", "app.py")
    assert ran.status == 0, ran.err


@pytest.mark.drivers("oclgrind")
@pytest.mark.parametrize("group", [1, 2])
def test_a_race_says_when_it_is_between_groups(clcompat, folder, group):
    (folder / "app.py").write_text(f"""
import pyopencl as cl
context = cl.create_some_context(interactive=False)
kernel = cl.Program(context, "kernel void k(global int *x) {{ *x = get_global_id(0); }}").build().k
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
kernel(cl.CommandQueue(context), (2,), ({group},), out).wait()
""")
    out = " ".join(clcompat("run", "--sanitize", "app.py").out.split())
    assert "data-race" in out
    assert ("in different work-groups" in out) == (group == 1)
