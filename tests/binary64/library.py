"""The text of the library that a program needs."""

import re
from functools import cache
from pathlib import Path

import clcompat

BASE = Path(clcompat.__file__).parent / "sets/base"
FOLDER = BASE / "_binary64"


def identifiers(text):
    return set(re.findall(r"\w+", text))


@cache
def sections():
    """(names, text) in order. The first has no names, and every program gets it."""
    files = (FOLDER / "order.txt").read_text().split()
    text = "".join((FOLDER / name).read_text() for name in files)
    head, *parts = re.split(r"^//@ (.*)\n", text, flags=re.MULTILINE)
    named = zip(parts[::2], parts[1::2], strict=True)
    return [(set(), head), *((set(names.split()), body) for names, body in named)]


def with_library(source):
    wanted, chosen = identifiers(source), []
    for names, text in reversed(sections()):
        if not names or names & wanted:
            wanted |= identifiers(text)
            chosen.append(text)
    return "".join([(BASE / "polyfill.cl").read_text(), *reversed(chosen), source])
