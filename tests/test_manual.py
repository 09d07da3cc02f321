import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("evidence/*.md"))]


def read(path):
    return path.read_text(encoding="utf-8")


def test_the_readme_shows_the_kernel_of_the_example():
    assert read(ROOT / "examples/hello.cl") in read(ROOT / "README.md")


def test_the_python_session_prints_what_the_page_shows():
    failed, tried = doctest.testfile(str(ROOT / "docs/python.md"), False, encoding="utf-8")
    assert tried and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([\w./-]*)#?([\w-]*)\)", read(page)):
        target = read(page.parent / name if name else page)
        headings = re.findall(r"(?m)^#+ (.*)", target)
        anchors = [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
        assert anchor in ["", *anchors], f"{name}#{anchor}"
