"""Each case builds with AMD's and Intel's GPU compilers, or is refused as it should be."""

from pathlib import Path

import pytest

from ..compilers import TARGETS
from . import compiled

CASES = {
    f"{path.stem}/{name}": case
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for name, case in compiled.read(path).items()
}
SAMPLE = compiled.sample((name, target) for target in TARGETS for name in CASES)


@pytest.mark.parametrize(("name", "compiler"), SAMPLE, indirect=["compiler"])
def test_case(compiler, name):
    verdict = compiler.call(compiled.judge, CASES[name])
    if verdict is None:
        pytest.skip("the case does not apply to this target")
    assert verdict == ""
