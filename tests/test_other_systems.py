"""What Windows and macOS would meet. Neither is at hand, so their paths and calls are imitated."""

import ntpath
import subprocess
from pathlib import PureWindowsPath
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from clcompat._language.options import parse
from clcompat._pyopencl import loader
from clcompat._system import workers
from clcompat._system.icd import absence
from clcompat._tools.pins import mirror
from clcompat._tools.run import programs


@pytest.mark.parametrize(
    ("given", "folders"),
    [
        (r"-I C:\Users\O'Brien -DA", [r"C:\Users\O'Brien"]),
        (r"-IC:\Users\O'Brien\a -IC:\Users\O'Brien\b", [rf"C:\Users\O'Brien\{it}" for it in "ab"]),
        (r"-I C:/Users/O'Brien -I D:/D'Arcy", ["C:/Users/O'Brien", "D:/D'Arcy"]),
        (r"""-I "C:\Users\Pat O'Brien" -DA""", [r"C:\Users\Pat O'Brien"]),
        (["-I", r"C:\Users\O'Brien"], [r"C:\Users\O'Brien"]),
        (r"-I 'C:\my kernels'", [r"C:\my kernels"]),
    ],
)
def test_an_apostrophe_in_a_folder_is_kept(given, folders):
    assert [option.value for option in parse(given) if option.flag == "-I"] == folders


def test_a_frozen_set_holds_files_of_other_drives(monkeypatch):
    copy = mirror.Mirror(mirror.Path("home"), mirror.Path("out"))
    monkeypatch.setattr(mirror, "Path", PureWindowsPath)
    monkeypatch.setattr(mirror, "os", SimpleNamespace(path=ntpath))
    monkeypatch.setattr(mirror, "content_of", lambda path: str(path).encode())
    copy._home = PureWindowsPath(r"C:\project")
    copy._folders = {copy._home}
    paths = [r"c:\project\a.h", r"C:\shared\a.h", r"D:\shared\a.h", r"\\server\share\a.h"]
    for path in paths:
        copy.add_file(PureWindowsPath(path))
    home, files = copy.laid_out("_project")
    for path in paths:
        named = ntpath.normpath(f"{home}/{copy.relative(PureWindowsPath(path))}")
        assert files[named.replace("\\", "/")] == path.encode()


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [(0xC0000005, 1, "crashed (access violation 0xC0000005)"), (0xC000013A, 130, ""), (3, 3, "")],
)
def test_a_crash_on_windows_is_told_from_an_exit(monkeypatch, code, status, said):
    monkeypatch.setattr(subprocess, "Popen", Mock(return_value=Mock(wait=lambda seconds: code)))
    monkeypatch.setattr(programs.signal, "signal", Mock())
    ran = programs.execute(["python"], {}, None)
    assert ran.status == status and said in ran.fault and bool(ran.fault) == bool(said)


def test_an_unknown_exception_on_windows_is_given_by_its_code():
    assert workers.ending(0xC0000096) == "exception 0xC0000096"


@pytest.mark.parametrize("name", ["OpenCL.dll", "opencl-3f9a1c.dll"])
def test_windows_links_with_the_loader_that_pyopencl_imports(monkeypatch, tmp_path, name):
    (tmp_path / "_cl.pyd").write_bytes(b"MZ\0OpenCL.dll\0python311.dll\0" + name.encode() + b"\0")
    windows = Mock()
    windows.return_value.GetModuleHandleW.side_effect = {name: 4711}.get
    monkeypatch.setattr(loader, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(loader, "native", SimpleNamespace(__file__=tmp_path / "_cl.pyd"))
    monkeypatch.setattr(loader.ctypes, "WinDLL", windows, raising=False)
    loader._loader()
    windows.assert_called_with(name, handle=4711)


@pytest.mark.parametrize(
    ("system", "machine"),
    [("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "")],
)
def test_the_pocl_extra_is_advised_only_where_it_has_a_wheel(system, machine):
    advice = absence.cpu_driver(system, machine)
    assert ("pyopencl[pocl]" in advice) == (machine == "x86_64")


WITH_THE_WHEEL_FOR_MACOS = """
import numpy, pyopencl
del pyopencl.Kernel.get_sub_group_info
numbers = {}
for name in filter(str.isupper, dir(pyopencl.kernel_sub_group_info)):
    numbers[name] = getattr(pyopencl.kernel_sub_group_info, name)
    delattr(pyopencl.kernel_sub_group_info, name)

import clcompat as cl
query = cl.kernel_sub_group_info
assert len(numbers) == 5 and numbers == {name: getattr(query, name) for name in numbers}
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
source = "kernel void k(global uint *n) { *n = get_max_sub_group_size(); }"
kernel, found = cl.Program(queue.context, source).build().k, numpy.zeros(1, "u4")
out = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4)
kernel(queue, (48,), (48,), out)
cl.enqueue_copy(queue, found, out)
assert kernel.get_sub_group_info(queue.device, query.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, [48]) == found

plain = pyopencl.Program(pyopencl.Context([queue.device]), "kernel void k() {}").build().k
for asked, param in ((plain, query.MAX_NUM_SUB_GROUPS), (kernel, 0)):
    try:
        asked.get_sub_group_info(queue.device, param)
    except cl.LogicError as error:
        print(error)
"""


@pytest.mark.drivers("oclgrind")
def test_emulated_sub_groups_are_described_where_pyopencl_lacks_the_query(driver):
    of_the_driver, unknown = driver.output(["-c", WITH_THE_WHEEL_FOR_MACOS]).splitlines()
    assert "INVALID_OPERATION" in of_the_driver and "built for OpenCL 1.2" in of_the_driver
    assert "INVALID_VALUE" in unknown
