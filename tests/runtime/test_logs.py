import pytest

import clcompat

from .kernels import compute, kernel, play, result


def with_crlf(text):
    return text.replace("\n", "\r\n")


def failure(queue, source, options=""):
    program = clcompat.Program(queue.context, source)
    with pytest.raises(clcompat.RuntimeError) as caught:
        program.build(options)
    return str(caught.value), program.get_build_info(queue.device, clcompat.program_build_info.LOG)


@pytest.mark.parametrize("convert", [str, str.encode, with_crlf])
@pytest.mark.parametrize("before", ["\n", "const int a = 1;\n"])
def test_an_error_is_at_the_users_line_and_column(queue, convert, before):
    message, log = failure(queue, convert(kernel("ctz(8) + gian", before)))
    assert log.startswith("<source>:3:21: error: use of undeclared identifier 'gian'")
    assert "<source>:3:21: error" in message.splitlines()[0]
    assert "*out = ctz(8) + gian;" in message
    assert "clcompat_" not in message


def test_an_error_in_a_header_names_the_header(queue, tmp_path):
    (tmp_path / "größe 1").mkdir()
    header = tmp_path / "größe 1" / "bad.h"
    header.write_bytes(b"\xef\xbb\xbf// \xff\r\nfloat f(void) {\treturn nope; }\r\n")
    source = kernel("ctz(8)", '#include "bad.h"\n')
    _, log = failure(queue, source, ["-I", str(header.parent)])
    assert log.startswith(f"{header}:2:24: error: ")


def test_the_users_own_line_directives_are_honoured(queue):
    _, log = failure(queue, kernel("gian", '#line 40 "mine.cl"\n'))
    assert log.startswith("mine.cl:41:12: error: ")
    _, log = failure(queue, kernel("ctz(1) + gian", 'const int a = 1;\n#line 40 "mine.cl"\n'))
    assert log.startswith("mine.cl:41:21: error: ")


@pytest.mark.drivers("pocl3", "pocl7", "intel", "oclgrind", "nvidia")  # rusticl logs no warnings
def test_a_real_warning_is_raised_cold_and_warm_at_its_line(queue, monkeypatch):
    monkeypatch.setenv("PYOPENCL_COMPILER_OUTPUT", "1")
    for _ in range(2):
        with pytest.warns(
            clcompat.CompilerWarning, match=r"<source>:2:\d+: warning: mind"
        ) as caught:
            assert compute(queue, kernel("ctz(8)", "\n#warning mind the gap\n")) == 3
        assert "Compilation started" not in str(caught[0].message)


@pytest.mark.parametrize(
    ("option", "cure"),
    [
        ("-cl-mad-enabled", "Did you mean '-cl-mad-enable'?"),
        ("-cl-nv-verbose -qqq -w", "'-qqq'"),
        ("\N{EN DASH}cl-std=CL2.0", "plain '-'"),
        ("-I", "lacks its value"),
    ],
)
def test_a_bad_option_is_named(queue, option, cure):
    program = clcompat.Program(queue.context, kernel("1"))
    with pytest.raises(clcompat.Error) as caught:
        program.build(option)
    assert cure in str(caught.value)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (kernel("1", 'void f(int x) { asm("mov.u32 %0, %%laneid;" : "=r"(x)); }\n'), "PTX"),
        (kernel("1", "template <typename T> T f(T x) { return x; }\n"), "C++"),
        ("__kernel void k(float *out) { *out = 1; }", "__global"),
    ],
)
@pytest.mark.drivers("pocl3", "pocl7", "intel", "rusticl", "oclgrind")
def test_what_cannot_be_repaired_comes_with_advice(queue, source, advice):
    assert advice in failure(queue, source)[0].partition("clcompat: ")[2]


def test_a_3d_image_write_is_refused_where_the_macro_lies(queue):
    lie = "#undef cl_khr_3d_image_writes\n#define cl_khr_3d_image_writes 1\n"
    play(queue, "nvidia-355", lie, extensions=frozenset())
    write = "__kernel void w(__write_only image3d_t i) { write_imagef(i, (int4)0, (float4)0); }\n"
    assert "<source>:1:17: error: this device cannot write to a 3D" in failure(queue, write)[0]
    guarded = kernel("1", f"#ifdef cl_khr_3d_image_writes\n{write}#endif\n")
    program = clcompat.Program(queue.context, guarded).build()
    assert program.kernel_names == "k"
    assert result(program, queue) == 1


@pytest.mark.drivers("pocl3", "pocl7", "intel")
@pytest.mark.parametrize("width", [8, 16])
def test_a_pocl_that_does_not_use_the_processors_registers_is_warned_of(
    queue, driver, monkeypatch, width
):
    """Simulated: the real compiler says this only on Zen 4, where tests/zen.py cures it."""
    monkeypatch.setattr(clcompat.Device, "native_vector_width_float", width)
    source = kernel("1", "#warning a call without 'avx512f' enabled changes the ABI\n")
    for _ in range(2):
        with pytest.warns(clcompat.CompilerWarning) as caught:
            clcompat.Program(queue.context, source).build()
        ours = [str(w.message) for w in caught if "Install a newer PoCL" in str(w.message)]
        places = ["<source>:1:2:"] if width == 16 and driver.name != "intel" else []
        assert [text.split()[0] for text in ours] == places
        assert caught[0].filename == __file__
