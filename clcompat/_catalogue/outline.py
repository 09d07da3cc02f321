"""A quick reading of a prelude: what it defines, and what it includes."""

from __future__ import annotations

import re
from collections.abc import Iterable

_COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')""", re.DOTALL
)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)[ \t]*(.*)", re.MULTILINE)
_BRACKETS = re.compile(r"\{[^{}]*\}|\([^()]*\)|\[[^\[\]]*\]")


def _code(text: str) -> str:
    joined = re.sub(r"\\\r?\n", "", text)
    return _COMMENT_OR_LITERAL.sub(lambda found: found[1] or " ", joined)


def includes(text: str) -> list[str]:
    """What follows each #include, whatever the conditionals say."""
    return [rest.strip() for name, rest in _DIRECTIVE.findall(_code(text)) if name == "include"]


def definitions(text: str, options: Iterable[str]) -> set[str]:
    """What the text and options provide, without the values and bodies."""
    code = _code(text)
    found = set()
    for name, rest in _DIRECTIVE.findall(code):
        if name in ("define", "undef"):
            found.add(f"#{name} " + re.split(r"\W", rest)[0])
        elif name in ("include", "pragma"):
            found.add(f"#{name} {' '.join(rest.split())}")
    for option in re.split(r"\s+(?=-[A-Za-z])", " ".join(options)):
        macro = re.match(r"-D\s*(\w+)", option)
        found.add(f"#define {macro[1]}" if macro else option)
    outer, count = _DIRECTIVE.sub("", code), 1
    while count:
        outer, count = _BRACKETS.subn(lambda pair: ";" if pair[0][0] == "{" else "@", outer)
    found.update(re.findall(r"\b(\w+)\s*[@;,]", re.sub(r"=[^;,]*", "", outer)))
    return found - {"", "__attribute__"}
