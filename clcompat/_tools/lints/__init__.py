"""Mistakes that drivers build without complaint, or report in a way that misleads."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..._language.dialect import Dialect
from ..._language.errors import Refusal, Unreadable
from ..._language.includes import Headers
from ..._language.options import Option
from ..._language.preprocess import Facts, Roots, preprocess
from ..._language.source import Place, SourceFile
from ..._language.tokens import Token
from ..._language.tree import Node
from ..._language.unit import Unit
from ..._system.errors import suggest
from . import arithmetic, declarations, warps
from .reading import Reading

RULES: dict[str, Callable[[Reading], Iterable[tuple[Node, str]]]] = {
    "missing-brackets": declarations.missing_brackets,
    "missing-address-space": declarations.missing_address_space,
    "multi-character": declarations.multi_character,
    "zero-divisor": arithmetic.zero_divisor,
    "shift-overflow": arithmetic.shift_overflow,
    "lock-step": warps.lock_step,
    "divergent-barrier": warps.divergent_barrier,
}
_IGNORE = re.compile(r"clcompat:\s*ignore\b(?:\s*\[([^\]]*)\])?")


@dataclass(frozen=True)
class Lint:
    place: Place
    rule: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.rule} {self.message}"

    def record(self) -> dict[str, object]:
        """The lint as JSON has it."""
        place = {"file": self.place.name, "line": self.place.line, "column": self.place.column}
        return {**place, "rule": self.rule, "message": self.message}


def lint(file: SourceFile, options: Sequence[Option] = ()) -> list[Lint]:
    """The lints in a file and its headers. Raises Refusal for one that cannot be read."""
    headers, roots = Headers(options, {}), Roots.of(file, options)
    units = _read(roots, headers)
    ignores = {read: dict(_ignores(read)) for read in [*roots.all, *headers.files]}
    found = {misspelt for read in ignores for misspelt in _misspelt(read, ignores[read])}
    for reading in map(Reading, units):
        for rule, check in RULES.items():
            for node, message in check(reading):
                token = reading.unit.token(node)
                in_macro = token.macro and _is_silenced(ignores, token.macro, rule)
                if not in_macro and not _is_silenced(ignores, token, rule):
                    found.add(Lint(token.place, rule, message))
    return sorted(found, key=_position)


def _position(found: Lint) -> tuple[str, int, int, str]:
    return found.place.name, found.place.line, found.place.column, str(found)


def _read(roots: Roots, headers: Headers) -> list[Unit]:
    """The program as a plain device sees it and, if that differs, as one with every feature."""
    asked: set[str] = set()

    def plain(names: Collection[str]) -> Facts:
        asked.update(names)
        return _plain_device(names)

    units = [_unit_for(roots, headers, plain)]
    if _plain_device(asked) != _rich_device(asked):
        units.append(_unit_for(roots, headers, _rich_device))
    if not any(units):
        raise Refusal("its brackets, #if lines or macro arguments do not pair")
    return [unit for unit in units if unit]


def _unit_for(
    roots: Roots, headers: Headers, device: Callable[[Collection[str]], Facts]
) -> Unit | None:
    try:
        unit = Unit(preprocess(roots, headers, device), Dialect(halves=True))
    except Unreadable:
        return None
    return unit if unit.root.items or not unit.problems else None


def _device(names: Collection[str], version: int, present: str) -> Facts:
    known = {"__OPENCL_VERSION__": version, "__OPENCL_C_VERSION__": version, "__ENDIAN_LITTLE__": 1}
    known |= {f"CL_VERSION_{n // 100}_{n // 10 % 10}": n for n in (100, 110, 120, 200, 300)}
    known |= {name: 1 for name in names if re.fullmatch(present, name)}
    return {name: str(known[name]) if name in known else None for name in names}


def _rich_device(names: Collection[str]) -> Facts:
    return _device(names, 300, r"(?:CLCOMPAT_HAS_)?cl_\w+|__opencl_c_\w+|__IMAGE_SUPPORT__")


def _plain_device(names: Collection[str]) -> Facts:
    return _device(names, 120, "")


def _ignores(file: SourceFile) -> Iterator[tuple[int, list[str]]]:
    """Each line with a `clcompat: ignore` comment, and the rules that it names."""
    if "clcompat:" not in file.text:
        return
    for offset, text in file.comments():
        for found in _IGNORE.finditer(text):
            yield file.line_of(offset + found.start()), (found[1] or "").replace(",", " ").split()


def _is_silenced(ignores: dict[SourceFile, dict[int, list[str]]], token: Token, rule: str) -> bool:
    rules = ignores[token.file].get(token.file.line_of(token.offset))
    return rules is not None and (not rules or rule in rules)


def _misspelt(file: SourceFile, ignores: dict[int, list[str]]) -> Iterator[Lint]:
    for line, names in ignores.items():
        for name in set(names) - set(RULES):
            message = f"no rule is named {name!r}. {suggest(name, RULES)}"
            yield Lint(file.place(line, 1), "unknown-rule", message)
