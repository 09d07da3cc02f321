"""`clcompat why`: what is known of a driver's message, an error's number or a workaround."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

from ..._catalogue.advice import Advice
from ..._catalogue.catalogue import Catalogue
from ..._catalogue.workaround import Workaround
from ..._pyopencl.errors import native

_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2212", "''\"\"--")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_BEFORE_A_CODE = (
    r"^|(?:err(?:or)?|code|status|returned|failed(?: with)?|\bcl\w+\(\)(?: \w+)?)\W{0,3}?"
)
_CODE = re.compile(rf"(?i)(?:{_BEFORE_A_CODE})(-\d{{1,4}})(?![\w-]|\.\d)")
_RETYPED = re.compile(r"""[^'"]{1,1000}""")  # not a log, and no quoted name whose case matters
_PART = re.compile(r".{1,1000}\S{0,200}")  # longer than a diagnostic, and up to the end of a word


@dataclass(frozen=True)
class Explanation:
    id: str
    text: str
    workarounds: dict[str, str]  # each one's symptom
    sources: list[str]


def explanations(catalogue: Catalogue, given: str) -> Iterator[Explanation]:
    """All that is known of the text: its error codes, then advice, then workarounds."""
    text = _as_printed(given)
    codes = _codes(text)
    for number, name in codes.items():
        yield Explanation(name, f"This is the name of OpenCL's error {number}.", {}, [])
    fitting = [
        advice
        for advice in catalogue.advice
        if text in (advice.id, *advice.workarounds)
        or any(map(advice.explains, [text, *codes.values()]))
    ]
    if not fitting and _RETYPED.fullmatch(text):
        fitting = [advice for advice in catalogue.advice if _fits_in_any_case(advice, text)]
    for advice in fitting:
        known = [catalogue.known[name] for name in advice.workarounds if name in catalogue.known]
        symptoms = {workaround.id: _symptom(catalogue, workaround) for workaround in known}
        yield Explanation(advice.id, advice.text, symptoms, list(advice.sources))
    told = {name for advice in fitting for name in advice.workarounds}
    names_in = cache(partial(_names_in, _passages(text)))  # many workarounds share a pattern
    for workaround in catalogue.known.values():
        is_meant = text == workaround.id or _repairs(workaround, names_in, has_advice=bool(fitting))
        if is_meant and workaround.id not in told:
            sources = [evidence.source for evidence in workaround.evidence if evidence.source]
            symptoms = {workaround.id: _symptom(catalogue, workaround)}
            yield Explanation(workaround.id, "", symptoms, sources)


def _as_printed(given: str) -> str:
    """The text in one line, without what a terminal, a mail program or retyping has done to it."""
    text = " ".join(_COLOUR.sub("", given).translate(_PUNCTUATION).split())
    # An old pyopencl gives an error's name in words, as in "failed: invalid queue properties".
    names = sorted(filter(str.isupper, dir(native.status_code)), key=len, reverse=True)
    spellings = "|".join(name.replace("_", "[ _]") for name in names if "_" in name)
    error = f"(?:CL[ _])?(?:{spellings})"
    pattern = rf"(?i)^{error}$|(?<=failed: ){error}\b"
    return re.sub(pattern, lambda name: name[0].upper().replace(" ", "_"), text)


def _fits_in_any_case(advice: Advice, text: str) -> bool:
    messages = advice.messages.texts
    return not advice.code and any(re.search(message, text, re.IGNORECASE) for message in messages)


def _codes(text: str) -> dict[str, str]:
    """The name of each of OpenCL's errors that the text gives by its number."""
    codes = {}
    for number in _CODE.findall(text):
        name = native.status_code.to_string(int(number), "?%d")
        if not name.startswith("?"):
            codes[number] = f"CL_{name}"
    return codes


def _passages(text: str) -> list[str]:
    """The text in overlapping parts. On a whole log, a pattern with `.*` takes quadratic time."""
    parts = _PART.findall(text)
    return [first + second for first, second in pairwise(parts)] or parts


def _names_in(passages: Sequence[str], pattern: re.Pattern[str]) -> set[str | None]:
    """The name that each match of a diagnostic is about, or None for one about no name."""
    return {match.groupdict().get("name") for text in passages for match in pattern.finditer(text)}


def _repairs(
    workaround: Workaround,
    names_in: Callable[[re.Pattern[str]], set[str | None]],
    *,
    has_advice: bool,
) -> bool:
    """Whether the text is one of the workaround's diagnostics.

    A repair is tried on many errors that it does not cure. So one about a name counts only if the
    workaround provides that name, and any other only where there is no advice.
    """
    for pattern in workaround.diagnostics:
        for name in names_in(pattern):
            if name and workaround.trigger.names.among([name]):
                return True
            if not name and not has_advice:
                return True
    return False


def _symptom(catalogue: Catalogue, workaround: Workaround) -> str:
    if workaround in catalogue.active:
        return workaround.symptom
    return f'{workaround.symptom} It is off: add enable = ["{workaround.id}"] to the configuration.'
