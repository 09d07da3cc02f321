"""A program with its preludes as one unit, for what must rewrite both."""

from __future__ import annotations

from functools import partial

from .._devices.profile import widened
from .._language import options
from .._language.preprocess import Roots, preprocess
from .._language.source import SourceFile
from .._language.unit import Unit
from . import prelude, reading
from .draft import Draft
from .sourcemap import Output


def preludes(draft: Draft) -> str:
    """The text of the preludes, as it is on a device that has the types which we emulate."""

    def write() -> str:
        supplied = {name for step in draft.emulations.values() for name in step.supplies}
        profiles = [widened(profile, supplied) for profile in draft.given.roomy_profiles]
        output = Output(reading.headers(draft))
        prelude.write(draft, output, profiles=profiles)
        return output.text

    return draft.given.memo.get(("widened preludes", draft), write)


def with_preludes(draft: Draft, unit: Unit) -> Unit:
    """The preludes and then the unit, in which their macros are expanded. Raises Unreadable."""
    given = [option for option in draft.options if option.flag in ("-D", "-U")]
    written = (*prelude.moved_for_preludes(draft), *given)
    defined = dict.fromkeys(option.macro for option in written if option.flag == "-D")
    text = preludes(draft) + "".join(f"#undef {name}\n" for name in defined)

    def join() -> Unit:
        file = SourceFile("<clcompat preludes>", text, ours=True)
        roots = Roots(options.as_source(given, "-D", "-U"), SourceFile("", ""), [file], unit.tokens)
        ask = partial(reading.facts, draft, after_preludes=False)
        return Unit(preprocess(roots, reading.headers(draft), ask), unit.dialect)

    return draft.given.memo.get(("with preludes", unit, text, draft.words), join)
