"""Khronos's loader, and the registry that it reads on Windows. Both are imitated."""

import struct
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from clcompat._system import workers
from clcompat._system.icd import absence, binaries, libraries, loaders, problems, registry

DWORD, TEXT, TEXTS = 4, 1, 7
CLASS = r"SYSTEM\CurrentControlSet\Control\Class"
DISPLAY = CLASS + r"\{4d36e968-e325-11ce-bfc1-08002be10318}"
COMPONENT = CLASS + r"\{5c4c3332-344d-483c-8739-259e934c9cc8}"


def write_dll(path, machine=0x8664, needs=()):
    """A PE file whose one section, at offset 0x200 and address 0x1000, has its imports."""
    start = 0x1000 + 20 * (len(needs) + 1)
    imports = b"".join(struct.pack("<12xI4x", start + 64 * index) for index in range(len(needs)))
    section = imports + bytes(20) + b"".join(name.encode().ljust(64, b"\0") for name in needs)
    kind, before_imports = (0x10B, 102) if machine == 0x14C else (0x20B, 118)
    optional = struct.pack(f"<H{before_imports}xII", kind, 0x1000, len(imports))
    headers = struct.pack("<2s58xI4sHH12xH2x", b"MZ", 64, b"PE", machine, 1, len(optional))
    headers += optional + struct.pack("<12xIII16x", 0x1000, len(section), 0x200)
    path.write_bytes(headers.ljust(0x200, b"\0") + section)
    return str(path)


@pytest.fixture
def windows(machine, monkeypatch):
    """The registry of a Windows: the values of each key, to be filled in."""
    keys = {}

    def item(items, index):
        if index >= len(items):
            raise OSError("no more data")
        return items[index]

    def open_key(root, name):
        if not any(key.startswith(name) for key in keys):
            raise FileNotFoundError(name)
        if name.endswith("Properties"):
            raise PermissionError(name)
        return nullcontext(name)

    def sub_keys(name):
        return [key[len(name) + 1 :] for key in keys if key.startswith(name + "\\")]

    winreg = SimpleNamespace(
        HKEY_LOCAL_MACHINE=0,
        REG_DWORD=DWORD,
        OpenKey=open_key,
        EnumKey=lambda key, index: item(sub_keys(key), index),
        EnumValue=lambda key, index: item(keys[key], index),
    )
    monkeypatch.setitem(sys.modules, "winreg", winreg)
    system = SimpleNamespace(**{**vars(sys), "platform": "win32"})
    for module in (absence, libraries, loaders, problems):
        monkeypatch.setattr(module, "sys", system)
    monkeypatch.setattr(loaders, "current", loaders.current.__wrapped__)
    write_dll(machine.folder / "_cl.pyd")
    monkeypatch.setattr(loaders, "extension", lambda: machine.folder / "_cl.pyd")
    return keys


def test_the_registry_is_read_as_the_loader_reads_it(windows):
    windows[registry.VENDORS] = [("on.dll", 0, DWORD), ("off.dll", 1, DWORD), ("t.dll", "0", TEXT)]
    windows[DISPLAY + r"\0000"] = [("OpenCLDriverNameWow", "32.dll", TEXT)]
    windows[DISPLAY + r"\Properties"] = []
    windows[DISPLAY + r"\0001"] = [("OpenCLDriverName", ["first.dll", "second.dll"], TEXTS)]
    windows[COMPONENT + r"\0007"] = [("OpenCLDriverName", "component.dll", TEXT)]
    found = loaders.current().entries({"OCL_ICD_FILENAMES": "named.dll", "OCL_ICD_VENDORS": "x"})
    enabled = [entry.library for entry in found if entry.is_enabled]
    assert enabled == ["named.dll", "first.dll", "component.dll", "on.dll"]


def test_each_broken_entry_of_the_registry_gets_its_cause(windows, machine):
    write_dll(machine.folder / "beside.dll")
    needs = ["beside.dll", "api-ms-win-crt-heap-l1-1-0.dll", "tbb12.dll"]
    windows[registry.VENDORS] = [
        (write_dll(machine.folder / "off.dll"), 1, DWORD),
        (write_dll(machine.folder / "narrow.dll", machine=0x14C), 0, DWORD),
        (write_dll(machine.folder / "needy.dll", needs=needs), 0, DWORD),
    ]
    windows[DISPLAY + r"\0000"] = [("OpenCLDriverName", r"C:\gone\igdrcl64.dll", TEXT)]
    _, gone, off, narrow, needy, otherwise = absence.explanation().splitlines()
    assert r"\0000 names the library C:\gone\igdrcl64.dll, which is missing" in gone
    assert "switched off" in off
    assert "is for 32-bit x86, and this Python is for 64-bit x86" in narrow
    assert "needs tbb12.dll, which" in needy and "to PATH" in needy
    assert "Intel's CPU runtime" in otherwise


def test_an_empty_registry_gets_the_advice_to_install(windows):
    assert absence.explanation().startswith("No OpenCL device was found. Install your GPU's")


def test_a_program_for_dos_is_no_library(tmp_path):
    (tmp_path / "old.dll").write_bytes(b"MZ".ljust(200, b"\0"))
    assert binaries.read(tmp_path / "old.dll") is None


@pytest.fixture
def khronos(machine, monkeypatch):
    strings = [b"", b"OCL_ICD_VENDORS", b"OCL_ICD_FILENAMES", b"/opt/etc/OpenCL/vendors", b""]
    (machine.folder / "libOpenCL.so.1").write_bytes(b"\0".join(strings))
    loader = loaders.from_file(machine.folder / "libOpenCL.so.1")
    monkeypatch.setattr(loaders, "current", lambda: loader)
    return loader


def test_khronoss_loader_is_shown_one_driver_by_its_library(khronos, machine):
    machine.entry("other", "libother.so")
    environment = {"OCL_ICD_FILENAMES": "libother.so"}
    workers.show_only(machine.entry("one", "libone.so"), environment)
    assert environment["OCL_ICD_FILENAMES"] == "libone.so"
    assert [entry.library for entry in khronos.entries(environment)] == ["libone.so"]


def test_khronoss_loader_takes_no_file_in_the_variable(khronos, machine, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(machine.driver("good")))
    assert "is a file, and Khronos's loader takes only a folder" in absence.explanation()


def test_khronoss_loader_is_given_the_path_of_a_wheels_driver(khronos, machine):
    library = machine.library("one").rename(machine.vendors / "libone.so")
    environment = {}
    workers.show_only(machine.entry("one", library.name), environment)
    assert environment["OCL_ICD_FILENAMES"] == str(library)


def test_an_old_loader_has_a_slash_after_its_folder_and_reads_no_variable(machine):
    folder = machine.folder / "etc/OpenCL/vendors"
    folder.mkdir(parents=True)
    (folder / "one.icd").write_text("libone.so")
    (machine.folder / "libOpenCL.so.1").write_bytes(b"\0" + bytes(folder) + b"/\0")
    loader = loaders.from_file(machine.folder / "libOpenCL.so.1")
    assert [entry.library for entry in loader.entries({"OCL_ICD_VENDORS": "x"})] == ["libone.so"]
    assert not loader.can_hide
