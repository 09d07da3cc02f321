"""What pip installs is whole: it runs the example, away from the checkout."""

import shutil
from pathlib import Path

import pytest

from .catalogue.environment import Environment

ROOT = Path(__file__).parent.parent
INSTALL = "pip install --quiet --no-deps --ignore-installed"
WAYS = {
    "wheel": f"pip wheel --quiet --no-deps ./source && {INSTALL} clcompat-*.whl",
    "git": "git init -q source && git -C source add . && "
    "git -C source -c user.name=test -c user.email=test@example.invalid commit -qm all && "
    f'{INSTALL} "git+file://$PWD/source"',
}


@pytest.mark.drivers("oclgrind")
@pytest.mark.parametrize("way", WAYS)
def test_an_installed_copy_runs_the_example(driver, tmp_path, way):
    if way == "git" and not shutil.which("git"):
        pytest.skip("git is not installed")
    shutil.copytree(ROOT / "clcompat", tmp_path / "source/clcompat")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "source")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = Environment(tmp_path / "venv", driver)
    environment.output(WAYS[way], tmp_path)
    shutil.rmtree(tmp_path / "source")

    printed = environment.output("python examples/hello.py", tmp_path)
    assert "The total is 44, which is right" in printed
    assert "work-group-collectives: " in printed
    [installed] = tmp_path.glob("venv/lib/*/site-packages/clcompat")
    assert str(installed) in environment.output(
        "python -c 'import clcompat; print(clcompat.__file__)'", tmp_path
    )
    assert contents(installed) == contents(ROOT / "clcompat")
    [info] = installed.parent.glob("clcompat-*.dist-info")
    assert "the clcompat authors" in (info / "licenses/LICENSE").read_text(encoding="utf-8")
    metadata = (info / "METADATA").read_text(encoding="utf-8")
    assert "License-Expression: MIT" in metadata and "Classifier: Environment :: GPU" in metadata


def contents(package):
    files = [path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    return {path.relative_to(package) for path in files}
