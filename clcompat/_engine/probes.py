"""Questions put to the real compiler, as programs that fail with the answer in their errors."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from .plan import Compiler

_ANSWER = re.compile(r"clcompat answer (\d+) \[(.*)\]!")


class Disagreement(Exception):
    """The devices' compilers give different answers, so that no one expansion suits them all."""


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
        raise Disagreement
    return {question: answered[0].get(question) for question in questions} if answered else {}


def _answers(log: str) -> list[tuple[str, str]]:
    return _ANSWER.findall("\n".join(line for line in log.splitlines() if "#pragma" not in line))


def promotes_warnings(compiler: Compiler, options: Sequence[str]) -> bool:
    # It fails either way, since a driver may answer a build that succeeds from its cache.
    logs = compiler("#warning clcompat asks\n#error\n", options).logs
    return any(re.search(r"error: (.*: )?clcompat asks", log) for log in logs)
