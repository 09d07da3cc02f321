"""A program on its way to the compiler: what workarounds read and change."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from .._catalogue.catalogue import Catalogue
from .._catalogue.workaround import Names, Workaround
from . import device_macros, options, prelude, probes
from .diagnostics import Diagnostic
from .includes import Headers, looks_bounded
from .macros import Malformed, TooLarge
from .options import Option
from .plan import Compiler, Plan, Request
from .preprocess import Facts, preprocess
from .source import SourceFile
from .sourcemap import Output
from .tokens import Token
from .usage import Usage


class Unsound(Exception):
    """A form that a rewrite cannot handle without risking the program's meaning."""

    def __init__(self, at: Token, reason: str) -> None:
        super().__init__(f"{at.place}: {reason}")


@dataclass(frozen=True)
class Job:
    """One call on a workaround, by its rule or by the diagnostics of a failed build."""

    workaround: Workaround
    why: str
    names: frozenset[str] = frozenset()
    diagnostics: Sequence[Diagnostic] = ()


@dataclass
class Insert:
    """A workaround's prelude, and the names that select its sections."""

    file: SourceFile
    names: set[str] = field(default_factory=set)


class Draft:
    def __init__(
        self,
        request: Request,
        catalogue: Catalogue,
        compiler: Compiler | None = None,
        *,
        cautious: bool = False,
    ) -> None:
        self.request = request
        self.profiles = request.profiles
        self.catalogue = catalogue
        self.compiler = compiler
        self.cautious = cautious  # take no step that could itself break the build
        self.ventured = False  # such a step was taken
        self.main = SourceFile(request.name, request.source)
        self.options = options.parse(request.options) + options.parse(request.host_options, True)
        self.asked = list(self.options)
        self.asked_std = options.language(self.options)
        self.moved: list[Option] = []  # options that reach the compiler as source
        self.generated: dict[str, str] = {}  # by workaround id
        self.inserts: dict[str, Insert] = {}
        self.project: list[SourceFile] = []  # the project's preludes, which count as the user's
        self.inline = False  # write headers in place of their #include lines
        self.tokens: list[Token] | None = None  # the expanded program, once it has been rewritten
        self.performed: set[str] = set()
        self.reasons: dict[str, str] = {}
        self.remarks: dict[str, None] = {}  # why a repair was not made
        self.warnings: list[str] = []
        self.guards: set[str] = set()
        self.headers = Headers([], request.headers)
        self._expansion: tuple[object, list[Token] | None] = (None, None)

    @property
    def std(self) -> str:
        return options.language(self.options)

    def record(self, job: Job, detail: str = "") -> None:
        why = "; ".join(filter(None, [job.why, detail]))
        self.reasons.setdefault(job.workaround.id, f"{job.workaround.symptom} ({why})")

    def add_options(self, given: Sequence[str]) -> None:
        own = [option for option in self.options if not option.host]
        self.options = own + options.parse(given) + [item for item in self.options if item.host]
        self.forget_reading()

    def forget_reading(self) -> None:
        for name in ("_roots", "usage"):
            vars(self).pop(name, None)

    def _option_file(self, chosen: Sequence[Option], flags: Collection[str]) -> SourceFile:
        # The blank line ends a value whose last character is a backslash.
        lines = [f"{option.directive}\n\n" for option in chosen if option.flag in flags]
        return SourceFile("<options>", "".join(lines))

    @cached_property
    def _roots(self) -> list[SourceFile]:
        given = self.moved + self.options
        self.headers.folders = [item.value for item in given if item.flag in ("-I", "-isystem")]
        macros = self._option_file(given, ("-D", "-U"))
        return [macros, *self.project, self._option_file(given, ("-include",)), self.main]

    @cached_property
    def usage(self) -> Usage:
        files = self.headers.reachable(self._roots)
        headers = self.headers
        headers.recursive = bool(headers.files) and not looks_bounded(self._roots, headers)
        if (headers.incomplete or headers.recursive) and self.try_expanded() is not None:
            files = headers.reachable([*self._roots, *headers.files])
        return Usage(list(dict.fromkeys(files)))

    def uses(self, names: Names) -> set[str]:
        """Those of the names that the program mentions, or makes by token pasting."""
        found = names.among(self.usage.words)
        if self.usage.may_paste(names.literal - found):
            found |= names.among({token.text for token in self.try_expanded() or ()})
        return found

    def expanded(self) -> list[Token] | None:
        """The program after preprocessing, or None if it does not preprocess."""
        if self.tokens is not None:
            return self.tokens
        state = (self.std, tuple(self.generated.values()), tuple(self.inserts), self._roots)
        if self._expansion[0] != state:
            self._expansion = state, None
            with suppress(Malformed):
                self._expansion = state, preprocess(self._roots, self.headers, self._facts)
        return self._expansion[1]

    def try_expanded(self) -> list[Token] | None:
        try:
            return self.expanded()
        except TooLarge:
            return None

    def _facts(self, questions: Collection[str]) -> Facts:
        guesses = device_macros.guessed(self.profiles, self.std)
        output = Output(self.headers)
        self._write_preludes(output, " ".join(questions))
        answers = self.compiler and probes.facts(self.compiler, output.text, self.words, questions)
        return answers or {name: guesses.get(name) for name in questions}

    @property
    def words(self) -> tuple[str, ...]:
        return options.words(self.options)

    def _write_preludes(self, output: Output, user_text: str = "") -> None:
        support = prelude.source_file(self.catalogue.polyfill_support) if self.inserts else None
        chosen = [self.inserts[name] for name in self.catalogue.known if name in self.inserts]
        parts = [(it.file, *span) for it in chosen for span in prelude.sections(it.file, it.names)]
        text = "".join(file.text[start:end] for file, start, end in parts)
        if support and "CLCOMPAT_FUNCTION" in text:
            parts.insert(0, (support, 0, len(support.text)))
            text += support.text
        text += user_text if "driver-macros" in self.generated else ""
        macros = prelude.definitions(self.profiles, text)
        # PoCL and others define their own macros after those of the command line.
        undefine = "".join(f"#undef {item.macro}\n" for item in self.moved if item.flag == "-D")
        heads = [
            SourceFile("<clcompat options>", undefine, ours=True),
            self._option_file(self.moved, ("-D", "-U")),
            SourceFile("<clcompat device>", macros, ours=True),
            *(SourceFile(f"<clcompat {k}>", text, ours=True) for k, text in self.generated.items()),
        ]
        for file in heads:
            if file.text:
                output.add(file)
        # A polyfill for each type must not be given one twice by -Ddouble=float.
        given = [it.macro for it in self.moved + self.options if it.flag == "-D" and parts]
        retyped = [name for name in dict.fromkeys(given) if name in ("double", "half", "long")]
        for name in retyped:
            hide = f'#pragma push_macro("{name}")\n#undef {name}\n'
            output.add(SourceFile("<clcompat options>", hide, ours=True))
        for file, start, end in parts:
            if "include" in file.text[start:end]:
                output.add_with_includes(file, span=(start, end))
            else:
                output.add(file, start, end)
        for name in retyped:
            output.add(
                SourceFile("<clcompat options>", f'#pragma pop_macro("{name}")\n', ours=True)
            )

    def render(self, tokens: list[Token] | None = None) -> Output:
        tokens = self.tokens if tokens is None else tokens
        output = Output(self.headers)
        self._write_preludes(output)
        forced = self._option_file(self.moved, ("-include",))
        if tokens is not None:
            names = [item.macro for item in self.moved + self.options if item.flag == "-D"]
            if names:  # they are expanded already
                undefine = "".join(f"#undef {name}\n" for name in names)
                output.add(SourceFile("<clcompat options>", undefine, ours=True))
            output.add_tokens(tokens)
        elif output.text or self.project or self.inline or forced.text:
            for file in [*self.project, *([forced] if forced.text else [])]:
                output.add_with_includes(file)
            (output.add_with_includes if self.inline else output.add)(self.main)
        else:
            ignores = self.profiles[0]._driver.ignores_line_directives
            output.add_as_given(self.main, self.request.source, ignores_line_directives=ignores)
        return output

    def plan(self, output: Output) -> Plan:
        own = options.words([option for option in self.options if not option.host])
        return Plan(output.text, own, dict(self.reasons))
