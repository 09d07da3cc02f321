"""Rewrites of the build options."""

from __future__ import annotations

import hashlib
import re
import secrets
from dataclasses import replace

from ..._catalogue.profile import languages, offers
from ..._catalogue.rule import first_match
from ..draft import Draft, Job
from ..options import Option


def _set_language(draft: Draft, version: str) -> bool:
    wanted = Option(f"-cl-std=CL{version}")
    old = [item for item in draft.options if item.flag.lower().startswith("-cl-std=")]
    if set(old) == {wanted}:  # of two, PoCL takes the first and other drivers the last
        return False
    draft.options = [item for item in draft.options if item not in old]
    draft.options.insert(sum(not item.host for item in draft.options), wanted)
    return True


def _nearest(asked: str, accepted: set[str]) -> str:
    """The next version up, which has the most of what was asked for, or else the newest."""
    return min((version for version in accepted if version >= asked), default=max(accepted))


def language_version(draft: Draft, job: Job) -> bool:
    """Spell -cl-std as drivers want it, with a version that every device accepts."""
    if not draft.std:
        return False
    each = []
    for profile in draft.profiles:
        accepted = set(languages(profile)) or {draft.std}
        for quirk in job.workaround.action.quirks:
            if first_match(quirk.when, profile):
                accepted = (accepted | set(quirk.accepts)) - set(quirk.rejects)
        each.append(accepted)
    common = set.intersection(*each)
    if job.diagnostics:  # the driver lists this version, and rejects it
        common = {version for version in common if version != draft.std}
    elif draft.std not in common:
        common &= set(languages(draft.profiles[0]))
    return bool(common) and _set_language(draft, _nearest(draft.std, common))


def change_language(draft: Draft, wanted: str) -> bool:
    """Move to the language that a workaround asks for, unless the user chose one that is listed."""
    listed = set.intersection(*(set(languages(profile)) for profile in draft.profiles))
    if wanted == "listed":
        unlisted = draft.std and listed and draft.std not in listed
        return bool(unlisted) and _set_language(draft, _nearest(draft.std, listed))
    if draft.asked_std or draft.std >= "2.0":
        return False
    if wanted == "1.2":
        return "1.2" in listed and _set_language(draft, wanted)
    if "3.0" in listed and (wanted == "core" or all(offers(p, wanted) for p in draft.profiles)):
        return _set_language(draft, "3.0")
    return "2.0" in listed and _set_language(draft, "2.0")


def lower_language(draft: Draft) -> bool:
    return _set_language(draft, "1.2")


def _triggering(draft: Draft, job: Job) -> list[Option]:
    patterns = job.workaround.trigger.options
    return [
        option
        for option in draft.options
        if any(pattern.fullmatch(str(option)) for pattern in patterns)
        or (option.flag == "-D" and job.workaround.trigger.defines.among([option.macro]))
    ]


def options_to_source(draft: Draft, job: Job) -> bool:
    """Say in the source what -D, -U, -include or -W options say, where nothing can split it."""
    chosen = _triggering(draft, job)
    macros = {option.macro for option in chosen} - {""}
    chosen = [item for item in draft.options if item in chosen or item.macro in macros]
    draft.options = [item for item in draft.options if item not in chosen]
    draft.moved += [item for item in chosen if item.flag in ("-D", "-U", "-include")]
    pragmas = ""
    for option in chosen:
        if found := re.fullmatch(r"-W(no-error=|error=|no-)([\w+#-]+)", option.flag):
            level = {"no-error=": "warning", "error=": "error", "no-": "ignored"}[found[1]]
            pragmas += f'#pragma clang diagnostic {level} "-W{found[2]}"\n'
    if pragmas:
        draft.generated[job.workaround.id] = pragmas
    return bool(chosen)


def inline_includes(draft: Draft, job: Job) -> bool:
    """Write headers into the source, so that the driver needs no folder that it cannot take."""
    folders = [option for option in _triggering(draft, job) if option.flag == "-I"]
    draft.options = [option for option in draft.options if option not in folders]
    draft.moved += folders
    if draft.inline or draft.tokens is not None or not draft.headers.files:
        return any(not option.host for option in folders)
    draft.inline = True
    if draft.headers.incomplete or draft.headers.recursive:
        draft.tokens = draft.expanded()
    return True


def header_digest(draft: Draft, job: Job) -> bool:
    """Make the options, which a driver's cache does look at, change when a header does."""
    if draft.inline or job.workaround.id in draft.performed or not draft.headers.files:
        return False
    contents = ascii([file.text for file in draft.headers.files]).encode()
    unknown = draft.headers.incomplete and draft.try_expanded() is None
    digest = secrets.token_hex(8) if unknown else hashlib.sha256(contents).hexdigest()[:16]
    draft.options.append(Option("-D", f"CLCOMPAT_HEADERS_{digest}", joined=True))
    return True


def join_options(draft: Draft, job: Job) -> bool:
    apart = [option for option in _triggering(draft, job) if not option.joined]
    draft.options = [replace(it, joined=True) if it in apart else it for it in draft.options]
    return bool(apart)
