"""The self-tests of a device: running them all ahead of any build, and reading their verdicts."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing

from ..._catalogue.replacements import read_replacements
from ..._catalogue.workaround import Workaround
from ..._config.settings import project_settings
from ..._devices.profile import DeviceProfile
from ..._engine import verdicts
from ..._engine.trials import Trial
from ..._language import builtins
from ..._language.dialect import Dialect
from ..._runtime.self_tests.session import Session
from ..devices.targets import Target
from . import reproducer

_WITHDRAWN = "is withdrawn, because its self-test shows that it does harm here"
_REFUSED = "does not help here, so a program that needs it is refused"


def run_ahead(target: Target, workarounds: Iterable[Workaround]) -> None:
    """Store every outcome that a build could ask for, also of reproducers that are unsafe."""
    profile = target.profile
    with closing(Session(project_settings(), runs_unsafe=True, icd=target.icd)) as session:
        for workaround in (each for each in workarounds if is_self_tested(profile, each)):
            action = workaround.action
            offs = _trials_off(workaround, profile)
            has_code = action.prelude or action.library or action.rewrite
            may_act = workaround.diagnostics or _has_rule(workaround, profile)
            ons = [
                Trial(workaround.id, True, off.overload)
                for off, outcome in zip(offs, session.outcomes(profile, offs), strict=True)
                if outcome.kind == "wrong"
                or (off.overload and outcome.is_failed_build)
                or (has_code and may_act)
            ]
            session.outcomes(profile, [] if action.refuse else ons)


def stored_verdicts(profile: DeviceProfile) -> dict[str, str]:
    """What the self-tests so far have found, for each workaround whose rule they overrule."""
    settings = project_settings()
    session, found = Session(settings), {}
    tested = _self_tested(profile)
    for workaround in (each for each in settings.catalogue.active if each.id in tested):
        for trial in _trials_off(workaround, profile):
            off = session.stored(profile, trial)
            on = session.stored(profile, Trial(workaround.id, True, trial.overload))
            if on and on.kind == "wrong":
                is_harmful = off and off.kind == "right"
                found[workaround.id] = _WITHDRAWN if is_harmful else _REFUSED
            elif off and off.kind == "wrong" and (on or workaround.action.refuse):
                found.setdefault(workaround.id, f"acts, because {verdicts.FAILED_HERE}")
    return found


def fault_in_other_form(profile: DeviceProfile, workaround: Workaround) -> str:
    """What went wrong in a reproducer's [self_test] form, where no rule expects it, or ""."""
    if not is_self_tested(profile, workaround) or _has_rule(workaround, profile):
        return ""
    if "self_test" not in reproducer.read(workaround.reproducer):
        return ""
    off = Session(project_settings()).stored(profile, Trial(workaround.id))
    return off.detail if off and off.kind == "wrong" else ""


def is_self_tested(profile: DeviceProfile, workaround: Workaround) -> bool:
    """Whether a build on this device would go by the workaround's self-test."""
    return workaround.id in _self_tested(profile)


def _self_tested(profile: DeviceProfile) -> set[str]:
    settings = project_settings()
    if not settings.allows_self_tests():
        return set()
    catalogue = settings.catalogue
    sources = verdicts.sources(catalogue, catalogue.recognised([profile]), True)
    return {name for name in sources if any(each.measured is None for each in sources[name])}


def _has_rule(workaround: Workaround, profile: DeviceProfile) -> bool:
    """Whether its rule matches under some language version."""
    catalogue = project_settings().catalogue
    profiles = catalogue.recognised([profile])
    return any(catalogue.rule_for(workaround, profiles, std) for std in ("", "2.0", "3.0"))


def _trials_off(workaround: Workaround, profile: DeviceProfile) -> list[Trial]:
    """That of its reproducer, and one for each overload that it has code for."""
    trials = [Trial(workaround.id)]
    if not workaround.action.replacements:
        return trials
    code = read_replacements(workaround.action.replacements)
    dialect = Dialect(
        later=True, halves=True, address_bits=32 if profile.address_bits == 32 else 64
    )
    signatures = {
        builtins.signature(overload)
        for name in workaround.trigger.names.among(builtins.names())
        for overload in builtins.overloads(name, dialect)
    }
    covered = (each for each in sorted(signatures) if any(part.covers(each) for part in code))
    return trials + [Trial("", False, signature) for signature in covered]
