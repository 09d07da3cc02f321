"""Following #include on the host."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from . import limits
from .plan import Refusal
from .source import Directive, SourceFile, check_size, decode

TARGET = re.compile(r'"([^"]*)"|<([^>]*)>')
_ASKED_FOR = re.compile(r'__has_include\s*+\(\s*+("[^"\n]++"|<[^<>\n]++>)')


def read_header(path: str) -> bytes | None:
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, limits.SOURCE_BYTES) + 1)
    except OSError:
        return None


def fingerprint(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


class Headers:
    """Finds headers, and records every path that it tried, so that any change can be noticed."""

    def __init__(self, folders: Sequence[str], embedded: Mapping[str, str]) -> None:
        self.folders = folders
        self.seen: dict[str, str] = {}
        self.incomplete = False  # some include names a file in a way that was not followed
        self.recursive = False  # only conditionals keep the includes within bounds
        self._embedded = {name: SourceFile(name, text) for name, text in embedded.items()}
        self._files: dict[str, SourceFile | None] = {}
        self._by_real_path: dict[str, SourceFile] = {}

    @property
    def files(self) -> list[SourceFile]:
        return [*self._embedded.values(), *self._by_real_path.values()]

    def find(self, target: str, includer: SourceFile) -> SourceFile | None:
        """The file that `#include target` means, where target has its quotes or angle brackets."""
        name = target[1:-1].replace("\\", "/")
        if name in self._embedded:
            return self._embedded[name]
        beside = [str(includer.folder or ".")] if target[0] == '"' else []
        # PoCL looks in the working directory before the -I folders, so an edit there counts too.
        last_resort = self._load(name)
        for folder in [*beside, *self.folders]:
            if found := self._load(os.path.join(folder, name)):
                return found
        return last_resort

    def included(self, directive: Directive, includer: SourceFile) -> SourceFile | None:
        target = TARGET.match(directive.rest)
        self.incomplete |= target is None
        return self.find(target[0], includer) if target else None

    def reachable(self, roots: Iterable[SourceFile]) -> list[SourceFile]:
        """The roots and all that they may include, whatever the conditionals say."""
        files = list(roots)
        known = set(files)
        for file in files:
            if "include" not in file.text:
                continue
            for target in _ASKED_FOR.findall(file.bare):
                self.find(target, file)  # only to record the paths
            for directive in file.directives:
                found = self.included(directive, file) if directive.name == "include" else None
                if found and found not in known:
                    known.add(found)
                    files.append(found)
        return files

    def _load(self, path: str) -> SourceFile | None:
        if path not in self._files:
            content = read_header(path)
            self.seen[path] = fingerprint(content)
            self._files[path] = None
            if content is not None:
                check_size(path, len(content))
                # A NUL ends the program's own text, but in a header clang reads on.
                text = decode(content).replace("\0", " ")
                file = SourceFile(path.removeprefix("./"), text, Path(path).parent)
                self._files[path] = self._by_real_path.setdefault(os.path.realpath(path), file)
        return self._files[path]


def guard(file: SourceFile) -> str:
    """The macro of a guard around the whole file, "once" for #pragma once, or ""."""
    directives = file.directives
    if any(item.name == "pragma" and item.rest == "once" for item in directives):
        return "once"
    if len(directives) < 3 or directives[1].name != "define":
        return ""
    first, second, last = directives[0], directives[1], directives[-1]
    tested = re.fullmatch(r"(?:ifndef |if ! *defined[ (]+)(\w+)[ )]*", f"{first.name} {first.rest}")
    if not tested or second.rest.split()[:1] != [tested[1]]:
        return ""
    depth = 0
    for directive in directives[:-1]:
        depth += directive.name.startswith("if") - (directive.name == "endif")
        if depth == 0 or (depth == 1 and directive.name.startswith("el")):
            return ""
    outside = file.bare[: first.start] + file.bare[last.end :]
    return "" if outside.strip() else tested[1]


class Budget:
    """Counts what includes add up to, and refuses a cycle or a chain that doubles."""

    def __init__(self) -> None:
        self.size = self._count = 0

    def spend(self, file: SourceFile, chain: Sequence[SourceFile]) -> None:
        self.size += len(file.text)
        self._count += 1
        if len(chain) >= limits.INCLUDE_DEPTH:
            if file not in chain:
                raise Refusal(f"{file.name}: includes nest over {limits.INCLUDE_DEPTH} deep.")
            start = max(index for index, other in enumerate(chain) if other is file)
            cycle = " -> ".join(other.name for other in [*chain[start:], file])
            raise Refusal(f"{file.name}: an include cycle ({cycle}). Add an include guard.")
        if self.size > limits.SOURCE_BYTES or self._count > limits.INCLUSIONS:
            raise Refusal(
                f"{file.name}: the includes add up to over {limits.SOURCE_BYTES >> 20} MiB or "
                f"{limits.INCLUSIONS} inclusions. Add include guards to headers included twice."
            )


def looks_bounded(roots: Sequence[SourceFile], headers: Headers) -> bool:
    """A quick proof that includes stay within the limits. Without one, conditionals must decide.

    Raises Refusal if they pass the limits whatever the conditionals say.
    """
    try:
        _count(roots, headers, conditional=True)
    except Refusal:
        _count(roots, headers, conditional=False)
        return False
    return True


def _count(roots: Sequence[SourceFile], headers: Headers, *, conditional: bool) -> None:
    budget = Budget()
    entered: dict[SourceFile, tuple[str, list[SourceFile]]] = {}

    def visit(file: SourceFile, chain: list[SourceFile]) -> None:
        if file not in entered:
            entered[file] = guard(file), list(_included_by(file, headers, conditional))
        elif entered[file][0]:
            return
        budget.spend(file, chain)
        for header in entered[file][1]:
            visit(header, [*chain, file])

    for root in roots:
        visit(root, [])


def _included_by(file: SourceFile, headers: Headers, conditional: bool) -> Iterator[SourceFile]:
    depth = 0
    for directive in file.directives:
        depth += directive.name.startswith("if") - (directive.name == "endif")
        counts = directive.name == "include" and (conditional or depth == 0)
        if counts and (found := headers.included(directive, file)):
            yield found
