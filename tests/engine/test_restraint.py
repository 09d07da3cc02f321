"""What a rule leaves alone, and what happens to a program that cannot be read."""

import warnings

import numpy as np
import pyopencl
import pytest

import clcompat
from clcompat._devices.recorded import recorded_profiles
from clcompat._runtime.compilers import Toolchain

from ..load.builds import watch_the_driver
from ..polyfills.kernels import Built
from ..runtime.kernels import compute, kernel

OVERLOAD = "__attribute__((overloadable))"
# Compilers take this definition in the style of K&R, for which we can write no prototype.
UNREADABLE = "int old(n) enum { NONE } n; { return n; }\n"


def applied(queue, source, options=""):
    with warnings.catch_warnings(action="ignore"):
        return clcompat.explain(clcompat.Program(queue.context, source).build(options)).applied


@pytest.mark.parametrize(
    ("value", "before"),
    [
        ("(int)out[0] << 3 ^ (int)out[1] >> 1", ""),
        ("*(int *)(size_t)&out", ""),
        (
            "sum(out)",
            "float sum(global float *p) { float4 v = vload4(0, p); return any(v > 0 && v < 9); }",
        ),
        ("1", "#if 0\nint f(int n) { return ctz(n) + amd_bfm(n, n); }\n#endif\n"),
        ("1", "void f() { int t[] = {1, 2}; uchar u = t[0]; }\n"),
    ],
    ids=["two shifts", "private address", "loaded vectors", "dead branch", "bytes"],
)
def test_words_alone_call_for_nothing(queue, value, before):
    assert applied(queue, kernel(value, before)) == ()


@pytest.mark.drivers("pocl3", "pocl7", "intel", "oclgrind")
def test_an_overload_that_the_driver_resolves_rightly_is_left(queue):
    before = (
        f"{OVERLOAD} float atomic_add(volatile global float *p, float v) {{ return *p += v; }}\n"
    )
    assert (
        applied(queue, kernel("atomic_add(out, 1.f) + atomic_add((global int *)out, 0)", before))
        == ()
    )


def test_an_option_that_is_dropped_is_dropped_for_a_repair_too(queue, tmp_path):
    (tmp_path / "slow").mkdir()
    (tmp_path / "slow/workaround.toml").write_text(
        'id = "slow"\nsymptom = "Too fast."\n[action]\ndrop_options = ["-DFAST"]\n'
    )
    clcompat.configure(queue.context, {"workarounds": str(tmp_path)})
    before = "#ifdef FAST\n#define V 1\n#else\n#define V 2\n#endif\n"
    assert (
        compute(queue, kernel("fmax(out[0], 0.0) + work_group_reduce_max(V)", before), "-DFAST")
        == 2
    )


@pytest.mark.drivers("oclgrind", "intel")
def test_what_a_projects_workaround_declares_has_its_type(queue, tmp_path):
    (tmp_path / "lerp").mkdir()
    (tmp_path / "lerp/prelude.cl").write_text(
        "CLCOMPAT_FUNCTION float acme(float acme_x) { return acme_x + 3; }\n#define lerp(x) acme(x)\n"
    )
    (tmp_path / "lerp/workaround.toml").write_text(
        'id = "lerp"\nsymptom = "None."\n[trigger]\nnames = ["lerp"]\n[action]\nprelude = "prelude.cl"\n'
    )
    clcompat.configure(queue.context, {"workarounds": str(tmp_path)})
    assert compute(queue, kernel("fmin(lerp(1), 9.0)")) == 4


@pytest.mark.drivers("oclgrind", "pocl7")
def test_nested_ambiguous_calls_take_one_round(queue, monkeypatch):
    made = watch_the_driver(monkeypatch)
    assert compute(queue, kernel("fmin(" * 45 + "3 + out[0]" + ", 9.0)" * 45)) == 3
    assert made in (["source"], ["source", "source"])  # one, where the error is foreseen


@pytest.mark.drivers("pocl7")
def test_an_unreadable_program_goes_to_the_driver_with_a_note(queue):
    source = kernel("old(2)", f"{UNREADABLE}constant int step2 = 1;\nkernel void step() {{}}\n")
    with pytest.warns(pyopencl.CompilerWarning):
        program = clcompat.Program(queue.context, source).build()
    log = program.get_build_info(queue.device, clcompat.program_build_info.LOG)
    assert "kernel-name was not applied" in log and "<source>:1:5" in log
    assert clcompat.explain(program).source == source


@pytest.mark.drivers("oclgrind")
def test_an_unreadable_program_is_refused_where_it_would_be_wrong(queue):
    with pytest.raises(
        clcompat.RuntimeError, match=r"<source>:1:5: .*cannot read this.*\[[\w-]+\]"
    ):
        compute(queue, kernel("old(2)", UNREADABLE), "-cl-std=CL2.0")


@pytest.mark.drivers("oclgrind")
def test_a_syntax_error_is_still_the_compilers_to_word(queue):
    with pytest.raises(
        clcompat.RuntimeError, match=r"<source>:\d+:\d+: error: expected expression"
    ):
        compute(queue, kernel("1 +"), "-cl-std=CL2.0")


@pytest.mark.drivers("pocl7", "intel")
def test_a_program_without_the_names_of_any_rule_is_never_parsed(driver):
    script = """
import numpy, clcompat as cl, clcompat.array as array
from clcompat._language import unit
parsed = []
unit.parse = parsed.append
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
numbers = array.to_device(queue, numpy.ones(4, numpy.float32))
(numbers * 2 + numbers).get()
source = "kernel void k(global float4 *o, int n) { if (n && n < 4) o[n << 1 | n >> 1] *= 2; }"
cl.Program(queue.context, source).build(cache_dir=False)
if "Portable" in queue.device.platform.name:  # Intel's has faults of calls that return a struct
    source = "typedef struct { int a; } S; kernel void k(global S *o, int step) { o->a = step; }"
    cl.Program(queue.context, source).build(cache_dir=False)
print(parsed)
"""
    assert driver.output(["-c", script], env={"CLCOMPAT_CACHE_MB": 0}) == "[]\n"


def test_pyopencls_own_kernels_are_left_alone(queue, tmp_path, monkeypatch):
    import clcompat.array

    monkeypatch.setenv("CLCOMPAT_CACHE_DIR", str(tmp_path))
    given, build = [], Toolchain.build
    monkeypatch.setattr(Toolchain, "build", lambda *each: given.append(each[1]) or build(*each))
    with clcompat.using({"disable": ["loop-turns"]}):  # their loops have no bound
        numbers = clcompat.array.to_device(queue, np.array([1j, 2], np.complex64))
        assert clcompat.array.sum(numbers * 2 + numbers * numbers).get() == 7 + 2j
    assert given and not any("<expanded>" in source for source in given)


@pytest.mark.parametrize(("passed", "ids"), [("one", ("shared-struct-argument",)), ("two", ())])
def test_on_nvidia_a_struct_is_copied_only_if_an_integer_has_its_address(passed, ids):
    source = f"""typedef struct {{ int n; }} box;
    int f(box copy, size_t at) {{ ((private box *)at)->n = 0; return copy.n; }}
    kernel void k(global int *x) {{ box one = {{1}}, two = {{2}}; *x = f({passed}, (size_t)&one); }}"""
    assert clcompat.prepare(source, "", recorded_profiles()["nvidia-580"]).applied == ids


@pytest.mark.drivers("rusticl")
@pytest.mark.parametrize(
    ("order", "then", "ids"),
    [
        ("memory_order_relaxed", "mem_fence(CLK_GLOBAL_MEM_FENCE);", {"barrier-fence"}),
        ("(memory_order)0", "", set()),
        ("memory_order_acq_rel", "", {"barrier-fence", "barrier-ordering", "c11-atomics"}),
    ],
)
def test_only_an_uneven_atomic_that_is_not_relaxed_is_replaced(queue, order, then, ids):
    source = f"""#define ATOMIC(name) atomic_fetch_##name##_explicit
    kernel void k(global atomic_int *sum) {{
        for (int n = get_global_id(0); n < 64; n++) {{
            ATOMIC(add)(sum, 1, {order}, memory_scope_work_group); {then}
        }}
    }}"""
    assert set(applied(queue, source, "-cl-std=CL3.0")) - {"loop-turns"} == ids
    total = np.zeros(1, np.int32)
    built = Built(clcompat, queue.context, source, ["-cl-std=CL3.0"])
    assert built.run("k", (64,), (64,), total) == 2080
