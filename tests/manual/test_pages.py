"""The manual is short, complete and well linked. No test here needs a driver."""

import doctest
import json
import re

import pytest

from clcompat._catalogue import workaround_files
from clcompat._catalogue.keys import KEYS
from clcompat._cli import COMMANDS
from clcompat._config.settings import Settings
from clcompat._devices import drivers
from clcompat._pipeline import PIPELINE
from clcompat._tools.doctor import reproducer

from .pages import ALL, FOR_USERS, ROOT, read


def links(page):
    """The file and the anchor of each link into the repository."""
    found = re.findall(r"\]\((?!https:)([\w./-]*)#?([\w-]*)\)", read(page))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def test_the_pages_for_users_have_at_most_15000_words():
    assert sum(len(read(page).split()) for page in FOR_USERS) <= 15_000


def test_the_readme_shows_the_kernel_of_the_example():
    assert read("examples/hello.cl") in read("README.md")


def test_the_manual_shows_the_race_of_the_example():
    _, _, program = read("examples/shift.py").partition("\n\n")
    assert program in read("docs/wrong-result.md")


@pytest.mark.parametrize(("report", "name"), [("pocl3", "PoCL 3.0"), ("rusticl", "rusticl 22")])
def test_the_readme_admits_the_queries_of_images_that_are_not_cured(report, name):
    [device] = json.loads(read(f"evidence/reports/built-ins/{report}.json"))["devices"]
    left = [fault for fault in device["built_ins"]["faults"] if fault["verdict"] == "not cured"]
    assert any(fault["name"].startswith("get_image_") for fault in left)
    assert name in " ".join(read("README.md").partition("## Main limits")[2].split())


def test_the_python_session_prints_what_the_page_shows():
    failed, tried = doctest.testfile(str(ROOT / "docs/python.md"), False, encoding="utf-8")
    assert tried and not failed


@pytest.mark.parametrize("page", ALL, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        prose = re.sub(r"(?ms)^```.*?^```$", "", read(target))
        headings = re.findall(r"(?m)^#+ (.*)", prose)
        anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
        assert anchor in ["", *anchors], f"{target}#{anchor}"


@pytest.mark.parametrize(
    ("index", "pages"),
    [
        ("README.md", "docs/*.md"),
        ("CONTRIBUTING.md", "docs/contributing/*.md"),
        ("evidence/README.md", "evidence/*.md"),
    ],
)
def test_an_index_leads_to_each_of_its_pages(index, pages):
    reached = {ROOT / index} | {target for target, _ in links(ROOT / index)}
    assert set(ROOT.glob(pages)) - reached == set()


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("command.md", COMMANDS),
        ("configuration.md", [*KEYS, *drivers.IDENTITY, *Settings().catalogue.drivers]),
        ("contributing/passes.md", [*PIPELINE.rewrites, *PIPELINE.detectors]),
        ("contributing/workarounds.md", [*workaround_files.GUARDS, *workaround_files.EVIDENCE]),
        ("contributing/workarounds.md", reproducer._KEYS),
    ],
    ids=["commands", "configuration", "rewrites", "choices", "reproducer"],
)
def test_the_reference_is_complete(page, words):
    assert set(words) - set(re.findall(r'`"?([\w-]+)"?`', read(f"docs/{page}"))) == set()
