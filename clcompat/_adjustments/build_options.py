"""Adjustments of the build options."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from .._devices.profile import languages
from .._devices.rule import first_match
from .._engine import reading
from .._engine.draft import Draft, Job, Options, Step
from .._engine.languages import nearest, with_language
from .._language import options
from .._language.includes import INCLUDES
from .._language.options import Option
from .._system.hashing import sha256


def _changed(draft: Draft, job: Job, new: Options) -> Draft:
    return draft if new == draft.options else draft.then(Step(job.id, options=new))


def language_version(draft: Draft, job: Job) -> Draft:
    """Spell -cl-std as drivers want it, with a version that every device accepts."""
    if not draft.std:
        return draft
    by_device = []
    for profile in draft.given.profiles:
        accepted = set(languages(profile)) or {draft.std}
        for quirk in job.workaround.action.quirks:
            if first_match(quirk.when, profile):
                accepted = (accepted | set(quirk.accepts)) - set(quirk.rejects)
        by_device.append(accepted)
    common = set.intersection(*by_device)
    if job.diagnostics:  # the driver lists this version, and rejects it
        common = {version for version in common if version != draft.std}
    elif draft.std not in common:
        common &= set(languages(draft.given.profiles[0]))
    if not common:
        return draft
    return _changed(draft, job, with_language(draft, nearest(draft.std, common)))


def _triggering(draft: Draft, job: Job) -> list[Option]:
    """The options that the workaround's trigger matches."""
    patterns = job.workaround.trigger.options
    return [
        option
        for option in draft.options
        if patterns.fullmatch(str(option))
        or (option.flag == "-D" and job.workaround.trigger.defines.among([option.macro]))
    ]


def _without(draft: Draft, chosen: list[Option]) -> Options:
    dropped = set(chosen)
    return tuple(option for option in draft.options if option not in dropped)


def options_to_source(draft: Draft, job: Job) -> Draft:
    """Say in the source what -D, -U, -include or -W options say, where nothing can split it."""
    triggering = set(_triggering(draft, job))
    macros = {option.macro for option in triggering} - {""}
    chosen = [item for item in draft.options if item in triggering or item.macro in macros]
    if not chosen:
        return draft
    pragmas = ""
    for option in chosen:
        if found := re.fullmatch(r"-W(no-error=|error=|no-)([\w+#-]+)", option.flag):
            level = {"no-error=": "warning", "error=": "error", "no-": "ignored"}[found[1]]
            pragmas += f'#pragma clang diagnostic {level} "-W{found[2]}"\n'
    moved = tuple(item for item in chosen if item.flag in ("-D", "-U", *options.FILES))
    draft = draft.then(
        Step(job.id, options=_without(draft, chosen), moved=moved, generated=pragmas)
    )
    flags = {option.flag for option in moved}
    if "-imacros" in flags or ("-include" in flags and _needs_expansion(draft)):
        return draft.then(Step(job.id, form="expanded"))
    return draft


def keep_quotes(draft: Draft, job: Job) -> Draft:
    """Make a string of each -DX="y" that the errors show to be meant as one."""
    wants_file = any("FILENAME" in diagnostic.message for diagnostic in job.diagnostics)

    def is_string(text: str) -> bool:
        is_file = wants_file and re.search(r"\.[a-z]\w*$", text) and not re.match(r"\d*\.f$", text)
        return bool(is_file or job.names.intersection(re.findall(r"\w+", text)))

    chosen = [
        option
        for option in draft.options
        if option.was_quoted and is_string(option.value.partition("=")[2])
    ]
    if not chosen:
        return draft
    moved = tuple(option.with_quotes for option in chosen)
    return draft.then(Step(job.id, options=_without(draft, chosen), moved=moved))


def _needs_expansion(draft: Draft) -> bool:
    """Whether only the preprocessor can tell which headers to write in."""
    reading.usage(draft)
    headers = reading.headers(draft)
    needed = headers.incomplete or headers.recursive or headers.is_queried
    return needed and reading.try_expanded(draft) is not None


def inlined(draft: Draft, step_id: str) -> Draft:
    """The draft with its headers written into the source."""
    return draft.then(Step(step_id, form="expanded" if _needs_expansion(draft) else "inlined"))


def inline_includes(draft: Draft, job: Job) -> Draft:
    """Write headers into the source, so that the driver needs no folder that it cannot take."""
    folders = [option for option in _triggering(draft, job) if option.flag in options.FOLDERS]
    is_done = draft.has_form("inlined") or draft.has_form("expanded") or draft.has_passes
    reading.usage(draft)
    has_work = not is_done and (reading.headers(draft).files or reading.headers(draft).is_queried)
    if not has_work and not folders:
        return draft
    forced = [option for option in draft.options if option.flag in options.FILES and has_work]
    moved = draft.then(
        Step(job.id, options=_without(draft, folders + forced), moved=(*folders, *forced))
    )
    if any(option.flag == "-imacros" for option in forced):
        return moved.then(Step(job.id, form="expanded"))
    return inlined(moved, job.id) if has_work else moved


def header_digest(draft: Draft, job: Job) -> Draft:
    """Make the options, which a driver's cache does look at, change when a header does."""
    if draft.has_form("inlined") or job.id in draft.performed:
        return draft
    read = reading.files_read(draft)
    headers = reading.headers(draft)
    directives = (each.name for file in reading.roots(draft).all for each in file.directives)
    if not headers.is_queried and not any(name in INCLUDES for name in directives):
        return draft
    if read is not None and not headers.files and not headers.is_queried and not any(read.values()):
        return draft
    contents = [file.text for file in headers.files]
    contents += [
        digest for path, digest in (read or {}).items() if digest and path not in headers.seen
    ]
    if headers.is_queried:  # two headers may be alike, so it matters which of them is there
        contents += headers.seen.values()
    digest = sha256(ascii(contents).encode())[:16]
    macro = f"CLCOMPAT_HEADERS_{os.urandom(8).hex() if read is None else digest}"
    return _changed(draft, job, (*draft.options, Option("-D", macro, joined=True)))


def join_options(draft: Draft, job: Job) -> Draft:
    """Write each option and its value as one word."""
    apart = set(_triggering(draft, job))
    joined = tuple(
        replace(option, joined=True) if option in apart else option for option in draft.options
    )
    return _changed(draft, job, joined)


def with_argument_names(draft: Draft, job: Job) -> Draft:
    """The draft with the option by which the runtime can tell a hidden argument."""
    option = "-cl-kernel-arg-info"
    if option in draft.words:
        return draft
    return draft.then(Step(job.id, options=draft.with_options(options.parse(option))))
