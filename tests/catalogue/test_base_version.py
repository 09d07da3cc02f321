"""The bundled set's version changes whenever its content does.

After changing the set, raise the version in its set.toml and record it:

    python -m tests.catalogue.test_base_version > tests/catalogue/base-version.txt
"""

import re
import shutil
from pathlib import Path

import pytest

from clcompat._catalogue.sets import BUNDLED, WorkaroundSet

RECORD = Path(__file__).parent / "base-version.txt"


def line_for(folder):
    found = WorkaroundSet(folder)
    return f"{found.version} {found.digest}"


def complaint(recorded, folder):
    line = line_for(folder)
    if line == recorded:
        return ""
    if line.split()[0] == recorded.split()[0]:
        return f"The bundled set changed, and is still version {line.split()[0]}.\n{__doc__}"
    return f"The bundled set has a new version. Put this line in {RECORD.name}: {line}"


def test_the_bundled_set_is_the_one_that_its_version_stands_for():
    if text := complaint(RECORD.read_text().strip(), BUNDLED):
        pytest.fail(text, pytrace=False)


def test_the_version_is_a_calendar_version():
    assert re.fullmatch(r"20\d\d\.\d{1,2}(\.\d+)?", WorkaroundSet(BUNDLED).version)


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: (folder / "mix/prelude.cl").write_text("// reworded"),
        lambda folder: (folder / "mix/_more.h").write_text(""),
        lambda folder: (folder / "mix").rename(folder / "mix2"),
        lambda folder: shutil.rmtree(folder / "mix"),
    ],
    ids=["edited", "added", "renamed", "removed"],
)
def test_any_change_of_content_is_noticed(tmp_path, change):
    copy = shutil.copytree(BUNDLED, tmp_path / "base")
    recorded = line_for(copy)
    change(copy)
    assert "is still version" in complaint(recorded, copy)


def test_line_endings_and_litter_are_no_change(tmp_path):
    copy = shutil.copytree(BUNDLED, tmp_path / "base")
    recorded = line_for(copy)
    (copy / "mix/prelude.cl").write_text((copy / "mix/prelude.cl").read_text(), newline="\r\n")
    (copy / ".DS_Store").write_text("")
    assert complaint(recorded, copy) == ""


if __name__ == "__main__":
    print(line_for(BUNDLED))
