import io

import pytest

from clcompat._config.settings import project_settings
from clcompat._tools.lints import RULES

MESSAGES = {
    "clFinish failed: INVALID_COMMAND_QUEUE": "out-of-bounds",
    "error: Double type is not supported on this platform.": "no-doubles",
    "error: call to '__cl_pow' is ambiguous": "double-literals",
    "Cannot downconvert and widen scalar type 'double' to vector type": "double-literals",
    "error: '__local' can only appear in __kernel functions at function scope": "local-variables",
    "error: OpenCL does not support the '__generic' type qualifier": "generic-pointers",
    "error: use of undeclared identifier 'get_sub_group_size'": "default-language",
    "Undefined external function: addI": "bare-inline",
    "Function k is a kernel, so overriding noinline attribute.": "chatter",
    "error: access qualifier can only be used for pipe and image type": "access-qualifier",
    "CL_INVALID_COMPILER_OPTIONS": "build-options",
    "redeclaration of 'atom_add' must have the 'overloadable' attribute": "named-like-a-built-in",
    "createKernel: newComputePipelineState failed": "apple-failure-without-detail",
    "clCreateKernel(): CL_INVALID_KERNEL": "apple-failure-without-detail",
    "LogicError: clCreateKernel failed: INVALID_KERNEL": "apple-failure-without-detail",
    "* Device #2: Kernel m06100_sxx create failed.": "apple-failure-without-detail",
    "'k' was not found as a program info attribute or as a kernel name": "kernel-not-found",
    "CL_INVALID_WORK_GROUP_SIZE": "work-group-size",
    "error: unknown target CPU 'generic'": "pocl-unknown-cpu",
    "incompatible pointer to integer conversion": "warnings-now-errors",
    'error: identifier "M_PI" is undefined': "m-pi",
    "error: use of undeclared\n  identifier \u2018M_PI\u2019": "m-pi",
    "program scope variable must reside in constant address space": "program-scope-constant",
    "error: call to 'atom_max' is ambiguous": "no-64-bit-atomics",
    "fatal error: 'inc_vendor.h' file not found": "header-not-found",
    "887A0004 The specified device interface or feature level is not supported": "openclon12",
    "error: call to 'min' is ambiguous": "mixed-integer-overloads",
    "error: a type qualifier is not allowed": "const-image",
    "NumConstRegsError: # of constant registers must be < 2.": "adreno-constant-registers",
    "Rusticl warning: Patched Mesa libclc not detected.": "rusticl-libclc",
    "error: no matching function for call to 'read_imagef'": "no-images",
    "Unresolved symbol: amd_bitalign": "amd-built-ins",
    "implicit declaration of function 'atom_add' is invalid in OpenCL": "atom-prefix",
    "use of undeclared identifier 'NULL'": "null",
    "could not find __gpu_mix": "mix",
    'Xlib: extension "NV-GLX" missing on display ":0"': "gl-sharing",
    "(213:0) : error : syntax error at 'inline'": "vivante-inline-position",
    "use of undeclared identifier 'ctz'": "ctz",
    "clLinkProgram failed: INVALID_LINKER_OPTIONS": "linker-options",
    "CommandQueue failed: INVALID_QUEUE_PROPERTIES": "queue-properties",
    "ImportError: DLL load failed while importing _cl": "dll-load-failed",
    "_cffi.abi3.so: undefined symbol: clSVMFree": "loader-missing-or-old",
    "Internal compilation error: nir_shader not fully linked": "rusticl-libclc",
    "no CL platforms available to ICD loader": "no-devices",
    "Option 'h' registered more than once!": "crash-on-loading",
    "clSVMAlloc failed: INVALID_VALUE": "no-svm",
    "clEnqueueSVMMap failed: INVALID_OPERATION": "no-svm",
    "The device does not support shared virtual memory": "no-svm",
    "misaligned_sub_buffer_offset": "misaligned-sub-buffer",
    "invalid linker options": "linker-options",
    "pyopencl.LogicError: CommandQueue failed: invalid queue properties": "queue-properties",
    "clGetPlatformIDs failed: platform not found khr": "no-devices",
    "dll load failed": "dll-load-failed",
    "\x1b[0;31mImportError\x1b[0m: DLL \x1b[1mload\x1b[0m failed": "dll-load-failed",
    "\u221213": "CL_MISALIGNED_SUB_BUFFER_OFFSET",
    "Context failed: DEVICE_NOT_FOUND": "no-such-device",
    "Number of platforms      0": "no-devices",
    "libOpenCL.so.1: version `OPENCL_2.0' not found": "loader-missing-or-old",
    "Process finished with exit code -1073741819 (0xC0000005)": "crash",
    "Bus error (core dumped)": "crash",
    "non-void function 'f' should return a value": "missing-return",
}


@pytest.mark.parametrize("message", MESSAGES)
def test_a_driver_s_message_gets_its_explanation_first(here, message):
    assert here("why", message, "--json").json[0]["id"] == MESSAGES[message]


@pytest.mark.parametrize(
    ("message", "ids"),
    [
        ("-5", ["CL_OUT_OF_RESOURCES", "out-of-bounds", "launch-resources"]),
        ("-9999", ["out-of-bounds"]),
        ("launch returned (-55)", ["CL_INVALID_WORK_ITEM_SIZE", "work-group-size"]),
        ("OpenCL error: -10.", ["CL_IMAGE_FORMAT_NOT_SUPPORTED", "image-format"]),
        (
            "Error: clCreateKernel() gradient_minAD -48",
            ["CL_INVALID_KERNEL", "apple-failure-without-detail"],
        ),
        ("-30", ["CL_INVALID_VALUE"]),
        ("clEnqueueNDRangeKernel failed: OUT_OF_RESOURCES", ["launch-resources"]),
        ("Segmentation fault (core dumped)", ["crash"]),
        ("SIGSEGV in libamdocl64.so", ["crash"]),
        ("segfault at 7f ip 7e in libpocl.so.2", ["crash", "large-private-arrays"]),
        ("SIGSEGV in clGetPlatformIDs, with pocl and rocm", ["crash-on-loading", "crash"]),
        ("Segmentation fault on PoCL", ["crash", "large-private-arrays"]),
        ("SIGSEGV on NVIDIA, and it works on PoCL", ["crash"]),
        ("segfault in libamdocl64.so, even after ulimit -s 262144", ["crash"]),
        ("Segmentation fault, after ulimit -c unlimited", ["crash"]),
        ('Segmentation fault File "/home/me/envs/pocl/app.py"', ["crash"]),
        ("NVIDIA and PoCL: SIGSEGV in _pocl_kernel_k", ["crash", "large-private-arrays"]),
        ("stack overflow", ["large-private-arrays"]),
        ("sklearn.svm.SVC failed", []),
        ("use of undeclared identifier 'null'", []),
        ("-67", ["CL_INVALID_LINKER_OPTIONS", "linker-options"]),
        ("-35", ["CL_INVALID_QUEUE_PROPERTIES", "queue-properties"]),
        ("-13", ["CL_MISALIGNED_SUB_BUFFER_OFFSET", "misaligned-sub-buffer"]),
        ("the SVM classifier converged", []),
        ("the error -5.5 at x = -5", []),
        ("-777", []),
    ],
)
def test_an_error_is_known_by_its_number_too(here, message, ids):
    assert [it["id"] for it in here("why", message, "--json").json] == ids


def test_repairs_that_would_only_be_tried_are_not_named(here):
    found = here("why", "error: call to 'min' is ambiguous", "--json").json
    assert [it["id"] for it in found] == ["mixed-integer-overloads"]


@pytest.mark.parametrize(
    "name",
    [*RULES, "invalid-access", "data-race", "divergence", "dtype-mismatch", "uninitialised", "ctz"],
)
def test_a_rule_or_a_workaround_is_explained_by_name(here, name):
    assert here("why", name).status == 0


@pytest.mark.parametrize("message", ["hello", "use of undeclared identifier 'totl'"])
def test_nothing_is_made_up_for_an_unknown_message(here, message):
    ran = here("why", message)
    assert ran.status == 1 and "Nothing is known" in ran.out


def test_a_whole_log_comes_from_standard_input(here, monkeypatch):
    log = b"\xff noise\r\ncould not find __gpu_mix\r\nUnhandled signal in divisionErrorHandler()"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(log)))
    assert {it["id"] for it in here("why", "-", "--json").json} == {"mix", "division-by-zero"}


def test_a_log_that_powershell_has_saved(here, monkeypatch):
    log = "ImportError: DLL load failed\r\n".encode("utf-16")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(log)))
    assert here("why", "-", "--json").json[0]["id"] == "dll-load-failed"


def test_advice_names_only_workarounds_that_exist():
    catalogue = project_settings().catalogue
    assert {name for it in catalogue.advice for name in it.workarounds} <= set(catalogue.known)


def test_a_diagnostic_is_found_anywhere_in_a_long_log_and_does_not_span_it(here):
    for steps in range(140, 146):
        log = "step 1 " * steps + "error: use of undeclared identifier 'ctz' " + "step 2 " * 400
        assert "ctz" in here("why", log).out
    assert here("why", "static declaration of " + "step 1 " * 1000 + "follows").status == 1
