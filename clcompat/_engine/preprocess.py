"""The user's program with its includes, conditionals and own macros resolved.

Rewrites work on this form, where each use of a macro is text of its own. The driver's macros stay
as they are; what they mean in a conditional is asked of the driver.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from . import conditions, limits
from .includes import TARGET, Budget, Headers, guard
from .macros import Expander, Macro, Malformed, TooLarge, read_definition
from .plan import Refusal
from .source import SourceFile
from .tokens import Token, lines, spell, written

# For a macro's name its expansion, or None if it is undefined; for `__has_...(x)` its value.
Facts = Mapping[str, str | None]

_QUERY = re.compile(r"__(has|is)_\w+")


def preprocess(
    roots: Sequence[SourceFile], headers: Headers, ask: Callable[[Collection[str]], Facts]
) -> list[Token]:
    """Raises Malformed where the real preprocessor would fail."""
    facts: dict[str, str | None] = {}
    while True:
        run = _Run(headers, facts)
        try:
            for root in roots:
                run.read(root, [])
        except Malformed:
            if not run.assumed:
                raise
        answers = (
            ask(run.assumed | run.names_in_conditionals() - facts.keys()) if run.assumed else {}
        )
        facts |= dict.fromkeys(run.assumed) | dict(answers)
        if run.finished == len(roots) and not any(facts[name] for name in run.assumed):
            return run.tokens


class _Run:
    def __init__(self, headers: Headers, facts: Facts) -> None:
        self.tokens: list[Token] = []
        self.files: dict[SourceFile, list[list[Token]]] = {}
        self.assumed: set[str] = set()  # undefined, for want of a fact
        self.finished = 0
        self._headers = headers
        self._facts = facts
        self._expander = Expander(self._fact)
        self._macros = self._expander.macros
        self._undefined: set[str] = set()
        self._pushed: dict[str, list[Macro | None]] = {}
        self._guards: dict[SourceFile, str] = {}
        self._budget = Budget()

    def names_in_conditionals(self) -> set[str]:
        """Asking for all of them at once saves a compile for each nested conditional."""
        tests = [
            directive.rest
            for file in self.files
            for directive in file.directives
            if directive.name in ("if", "elif", "ifdef", "ifndef")
        ]
        names = set(re.findall(r"\b[A-Za-z_]\w*", " ".join(tests))) - {"defined"}
        return {name for name in names if not _QUERY.match(name)}

    def read(self, file: SourceFile, chain: list[SourceFile]) -> None:
        guarded = self._guards.get(file, "")
        if guarded == "once" or guarded in self._macros:
            return
        self._budget.spend(file, chain)
        if self._budget.size > limits.PARSED_BYTES:
            # Includes that may never end must not reach the driver, even with nothing to rewrite.
            raise (Refusal if self._headers.recursive else TooLarge)(
                f"{file.name}: with its includes the program is over {limits.PARSED_BYTES >> 20} "
                "MiB, too much to parse. Add include guards, or pass large tables in a buffer."
            )
        if file not in self.files:
            if file.ends_in_comment:
                raise Malformed
            self.files[file], self._guards[file] = list(lines(file)), guard(file)
        branches: list[bool | None] = []  # live, not yet taken, or None when over
        code: list[Token] = []
        for line in self.files[file]:
            live = not branches or branches[-1] is True
            if line[0].text != "#":
                if live:  # a header may be read again, and each token must stand in one place
                    code += (token.respelled(token.text) for token in line) if chain else line
                continue
            name, rest = line[1].text if line[1:] else "", line[2:]
            if name in ("if", "ifdef", "ifndef"):
                branches.append(self._holds(name, rest) if live else None)
            elif name in ("elif", "else", "endif"):
                if not branches:
                    raise Malformed
                waiting = branches.pop() is False
                if name != "endif":
                    branches.append(
                        (name == "else" or self._holds("if", rest)) if waiting else None
                    )
            elif live:
                self._emit(code)
                code = []
                self._obey(name, line, [*chain, file])
        self._emit(code)
        if branches:
            raise Malformed
        self.finished += not chain

    def _emit(self, code: list[Token]) -> None:
        pending = self._expander.expand(code)[::-1]
        while pending:
            token = pending.pop()
            if token.text == "_Pragma" and len(pending) > 2 and pending[-2].kind == "literal":
                text = re.sub(r'\\(["\\])', r"\1", pending[-2].text[1:-1])
                del pending[-3:]
                self._pragma(written(text, token), token)
            else:
                self.tokens.append(token)

    def _keep(self, text: str, at: Token) -> None:
        self.tokens.append(at.respelled(text, "directive"))

    def _obey(self, name: str, line: list[Token], chain: list[SourceFile]) -> None:
        rest = line[2:]
        if name == "define":
            defined, macro = read_definition(rest)
            if self._macros.get(defined, macro).spelling != macro.spelling:
                self._keep(f"#warning '{defined}' macro redefined", rest[0])
            self._macros[defined] = macro
        elif name == "undef" and rest:
            self._macros.pop(rest[0].text, None)
            self._undefined.add(rest[0].text)
            self._keep(f"#undef {rest[0].text}", line[0])
        elif name == "include":
            target = self._target(rest)
            if found := self._headers.find(target, chain[-1]):
                self.read(found, chain)
            else:
                self._keep(f"#include {target}", rest[0])
        elif name == "pragma":
            self._pragma(rest, line[0])
        elif name not in ("", "line") and not name.isdigit():
            self._keep(spell(line), line[1])

    def _target(self, tokens: list[Token]) -> str:
        if tokens and tokens[0].kind == "name":
            tokens = self._expander.expand(tokens)
        target = TARGET.match("".join(" " * t.spaced + t.text for t in tokens).lstrip())
        if not target:
            raise Malformed
        return target[0]

    def _pragma(self, words: list[Token], at: Token) -> None:
        kind = words[0].text if words else ""
        if kind in ("push_macro", "pop_macro") and len(words) == 4:
            name = words[2].text.strip('"')
            stack = self._pushed.setdefault(name, [])
            if kind == "push_macro":
                stack.append(self._macros.get(name))
            elif stack:
                self._macros.pop(name, None)
                self._macros.update({name: saved} if (saved := stack.pop()) else {})
        if kind not in ("OPENCL", "STDC"):
            words = words[:1] + self._expander.expand(words[1:])
        if kind != "once":
            self._keep(f"#pragma {spell(words)}", at)

    def _fact(self, name: str) -> str | None:
        if name in self._undefined:
            return None
        if name not in self._facts:
            self.assumed.add(name)
        return self._facts.get(name)

    def _is_defined(self, name: str) -> bool:
        return name in self._macros or self._fact(name) is not None

    def _holds(self, directive: str, tokens: list[Token]) -> bool:
        if not tokens:
            raise Malformed
        if directive != "if":
            return self._is_defined(tokens[0].text) == (directive == "ifdef")
        texts: list[str] = []
        for token in self._answered(self._expander.expand(self._answered(tokens))):
            fact = self._fact(token.text) if token.kind == "name" else None
            texts += [part.text for part in written(fact, token)] if fact else [token.text]
        return conditions.evaluate(texts) != 0

    def _answered(self, tokens: list[Token]) -> list[Token]:
        """The tokens with each `defined X` and `__has_...(x)` replaced by its value."""
        result, pending = [], tokens[::-1]
        while pending:
            token = pending.pop()
            query = _QUERY.fullmatch(token.text) and token.text not in self._macros
            if token.text != "defined" and not query:
                result.append(token)
                continue
            if not pending:
                raise Malformed
            operand = [pending.pop()]
            if operand[0].text == "(":
                operand = []
                while pending and (inner := pending.pop()).text != ")":
                    operand.append(inner)
            if not operand:
                raise Malformed
            if token.text == "defined":
                value = self._is_defined(operand[0].text)
            elif token.text == "__has_include":
                value = self._headers.find(self._target(operand), token.file) is not None
            else:
                value = self._fact(f"{token.text}({spell(operand)})") not in (None, "0")
            result.append(token.respelled(str(int(value)), "number"))
        return result
