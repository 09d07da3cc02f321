"""Each case builds with AMD's and Intel's GPU compilers, or is refused as it should be."""

import zlib
from pathlib import Path

import pytest

from ..compilers import TARGETS
from ..effort import FULL
from . import compiled

ONE_IN = 1 if FULL else 20

CASES = {
    f"{path.stem}/{name}": case
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for name, case in compiled.read(path).items()
}
SAMPLE = [
    (name, target)
    for target in TARGETS
    for name in CASES
    if zlib.crc32(f"{name} {target}".encode()) % ONE_IN == 0
]


@pytest.mark.parametrize(("name", "compiler"), SAMPLE, indirect=["compiler"])
def test_case(compiler, name):
    verdict = compiler.call(compiled.judge, CASES[name])
    if verdict is None:
        pytest.skip("the case does not apply to this target")
    assert verdict == ""
