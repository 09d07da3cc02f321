"""The pages of the manual, and the blocks of code in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOR_USERS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ALL = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("evidence/*.md")])


def read(page):
    """A page or another file, by its path from the top of the repository."""
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", read(page))
