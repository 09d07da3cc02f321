"""Questions put to the real compiler, as programs that fail with the answer in their errors."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .diagnostics import read_log
from .macros import Malformed
from .plan import Compiler
from .tokens import Token, written

if TYPE_CHECKING:
    from .draft import Draft
    from .syntax import Syntax

_ANSWER = re.compile(r"clcompat answer (\d+) \[(.*)\]!")
_TYPE = re.compile(r"called object type '(.*?)'(?: \((?:aka '(.*?)'|vector of (\d+) '(.*?)'))?")
_QUALIFIER = re.compile(r"\b(?:__\w+|const|volatile|restrict)\b")
_SHORT_NAMES = {"signed char": "char", "size_t": "ulong"}


def facts(
    compiler: Compiler, preludes: str, options: Sequence[str], questions: Collection[str]
) -> dict[str, str | None]:
    """What each macro expands to. Empty if the compiler is not clang, and does not answer."""
    asked = ["__LINE__", *questions]
    lines = [preludes, "#define CLCOMPAT_TEXT(REST...) #REST"]
    lines.append("#define CLCOMPAT_VALUE(REST...) CLCOMPAT_TEXT(REST)")
    for number, question in enumerate(asked):
        name, is_query, _ = question.partition("(")
        answer = f'#pragma GCC error "clcompat answer {number} [" CLCOMPAT_VALUE({name}) "]!"'
        if is_query or re.match("__(has|is)_", name):
            yes = f'#pragma GCC error "clcompat answer {number} [1]!"'
            answer = f"#if {question}\n{yes}\n#endif" if is_query else yes
        lines.append(f"#ifdef {name}\n{answer}\n#endif")
    lines.append("#error\n")
    each = [
        {asked[int(number)]: value or " " for number, value in _answers(log)}
        for log in compiler("\n".join(lines), options).logs
    ]
    answered = [answers for answers in each if answers]
    if any(answers != answered[0] for answers in answered):
        raise Malformed  # no one expansion suits all the devices
    return {question: answered[0].get(question) for question in questions} if answered else {}


def _answers(log: str) -> list[tuple[str, str]]:
    return _ANSWER.findall("\n".join(line for line in log.splitlines() if "#pragma" not in line))


def promotes_warnings(compiler: Compiler, options: Sequence[str]) -> bool:
    # It fails either way, since a driver may answer a build that succeeds from its cache.
    logs = compiler("#warning clcompat asks\n#error\n", options).logs
    return any(re.search(r"error: (.*: )?clcompat asks", log) for log in logs)


@dataclass(frozen=True)
class Type:
    base: str  # "float", "uint", ...; anything else as the compiler spells it
    width: int = 1

    @property
    def is_integer(self) -> bool:
        return re.fullmatch(r"u?(char|short|int|long)|bool", self.base) is not None

    @property
    def is_number(self) -> bool:
        return self.is_integer or self.base in ("half", "float", "double")


def named_type(name: str) -> Type:
    name = " ".join(_QUALIFIER.sub("", name).split())
    name = _SHORT_NAMES.get(name, name.replace("unsigned ", "u"))
    vector = re.fullmatch(r"(u?(?:char|short|int|long)|half|float|double)(\d+)", name)
    return Type(vector[1], int(vector[2])) if vector else Type(name)


def types(
    draft: Draft, syntax: Syntax, questions: Sequence[tuple[range, Sequence[Sequence[Token]]]]
) -> list[list[Type | None]]:
    """The types of expressions, each group as seen at one value in the program."""
    edits = syntax.edits()
    marks: list[list[Token]] = []
    for host, expressions in questions:
        at = syntax.tokens[host.start]
        probe = written("(", at)
        marks.append([])
        for expression in expressions:
            # Calling a value is an error that names its type.
            call = written(")()),", at)
            probe += [*written("sizeof((", at), *(t.respelled(t.text) for t in expression), *call]
            marks[-1].append(call[1])
        edits.wrap(host, probe, written(")", at))
    found: dict[Token | None, Type] = {}
    if draft.compiler and questions:
        output = draft.render(edits.result())
        for log in draft.compiler(output.text, draft.words).logs:
            for diagnostic in read_log(log, output):
                if told := _TYPE.search(diagnostic.message):
                    base = named_type(told[4] or told[2] or told[1])
                    found[diagnostic.token] = Type(base.base, int(told[3] or base.width))
    return [[found.get(mark) for mark in group] for group in marks]
