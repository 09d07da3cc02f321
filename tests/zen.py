"""Makes the PoCL 3.0 wheel usable on AMD's Zen 4 and later. `scripts/test` runs it on `.venv`.

The wheel picks its library of built-ins by the processor's features, and compiles for the name that
LLVM 14 gives the processor. Zen 4 is taken for Zen 3, which passes wide vectors in another way than
that library, and Zen 5 has no name, so every build fails. This PoCL has no setting for the name.
So `llvm::sys::getHostCPUName` is overwritten to return the one that PoCL 7 chooses there.
"""

import mmap
import re
from importlib.util import find_spec
from pathlib import Path

# The file is named after its content, so the offset holds for any file of that name.
_LIBRARY = Path(find_spec("pyopencl").origin).parent / ".libs/libpocl-21062cec.so"
_FUNCTION = 0x42E6BC0
_NAME = b"skylake-avx512"
_CODE = (
    b"\x48\x8d\x05\x06\0\0\0"  # lea rax, [the name, after these instructions]
    + (b"\xba" + len(_NAME).to_bytes(4, "little"))  # mov edx, its length
    + b"\xc3"  # ret
    + _NAME
)
_PLACE = slice(_FUNCTION, _FUNCTION + len(_CODE))


def needs_patch():
    if not _LIBRARY.exists():
        return False
    if not re.search(r"AuthenticAMD.*\bavx512f\b", Path("/proc/cpuinfo").read_text(), re.DOTALL):
        return False
    with _LIBRARY.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as library:
        return library[_PLACE] != _CODE


if __name__ == "__main__" and needs_patch():
    with _LIBRARY.open("r+b") as file, mmap.mmap(file.fileno(), 0) as library:
        library[_PLACE] = _CODE
    print(f"PoCL 3.0 does not know this processor. Patched {_LIBRARY} to take it for Skylake.")
