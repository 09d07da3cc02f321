"""The source and options that the compiler gets for a draft."""

from __future__ import annotations

from collections.abc import Sequence

from .._language import options
from .._language.source import SourceFile
from .._language.tokens import Token
from .._language.unit import Unit
from . import parsing, prelude, reading
from .draft import Draft, Job, Step
from .plan import Plan
from .sourcemap import Output


def tokens(draft: Draft) -> Sequence[Token] | None:
    """The program's tokens, or None while it can keep its own macros and conditionals."""
    if draft.has_passes:
        return parsing.rewritten(draft).tokens
    return reading.expanded(draft) if draft.has_form("expanded") else None


def expand_macros(draft: Draft, job: Job) -> Draft:
    """Have the compiler get the program preprocessed. Raises Unreadable or TooLarge."""
    if tokens(draft) is not None:
        return draft
    reading.expanded(draft)
    return draft.then(Step(job.id, form="expanded"))


def render(draft: Draft, instead: Unit | None = None) -> Output:
    """The whole text for the compiler. `instead` stands for the program after the passes."""
    output = Output(reading.headers(draft))
    program = instead.tokens if instead else tokens(draft)
    if program is None:
        _write_as_written(draft, output)
        return output
    emulated = parsing.lowered(draft, instead)
    if emulated:
        program = [*emulated.routines.tokens, *emulated.tokens]
    if not (draft.holds_preludes or (emulated and emulated.holds_preludes)):
        prelude.write(draft, output)
    _undefine(draft, output, program)
    output.add_tokens(program)
    return output


def _write_as_written(draft: Draft, output: Output) -> None:
    """Write the user's own text after the preludes, and byte for byte if there are none."""
    given = draft.given
    prelude.write(draft, output, expanded=False)
    before = list(given.project)
    forced = options.as_source(draft.moved, "-include")
    if forced.text:
        before.append(forced)
    for file in before:
        output.add_with_includes(file)
    if draft.has_form("inlined"):
        output.add_with_includes(given.main)
    elif output.text:
        output.add(given.main)
    else:
        ignores = given.profiles[0]._ignores_line_directives
        output.add_as_given(given.main, given.request.source, ignores_line_directives=ignores)


def deferred_refusals(draft: Draft) -> list[str]:
    """Why the program is refused if the compiler finds no error of the user's in it."""
    emulated = parsing.lowered(draft)
    return draft.deferred_refusals + (emulated.refusals if emulated else [])


def _undefine(draft: Draft, output: Output, program: Sequence[Token]) -> None:
    """Undefine the macros of the options, which must not be expanded a second time."""
    given = (*prelude.moved_for_preludes(draft), *draft.options)
    names = dict.fromkeys(option.macro for option in given if option.flag == "-D")
    # Our preludes may need the driver's macro of such a name.
    needed = prelude.words(prelude.parts(draft)) - {option.macro for option in draft.options}
    used = {token.text for token in program} if needed.intersection(names) else set()
    text = "".join(f"#undef {name}\n" for name in names if name in used or name not in needed)
    if text:
        output.add(SourceFile("<clcompat options>", text, ours=True))


def compiler_options(draft: Draft) -> Sequence[options.Option]:
    """The options, less those such as -include whose headers an expanded program holds already."""
    if tokens(draft) is None:
        return draft.options
    return [option for option in draft.options if option.flag not in options.FILES]


def words(draft: Draft) -> tuple[str, ...]:
    """The options as the compiler takes them."""
    return options.words(compiler_options(draft))


def plan(draft: Draft, output: Output) -> Plan:
    own = [option for option in compiler_options(draft) if not option.host]
    return Plan(output.text, options.words(own), dict(draft.reasons))
