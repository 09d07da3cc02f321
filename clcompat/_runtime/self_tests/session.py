"""The self-tests of one build: stored outcomes, and trials for those that are missing."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..._config.settings import Settings
from ..._devices.profile import DeviceProfile, describe, undisguised
from ..._engine.trials import SILENT, Outcome, Trial
from ..._language.files import read_header
from ..._system import store
from ..._system.hashing import fingerprint
from ..._system.interpreter import has_python
from ..._toml.table import read_table
from . import storage

if TYPE_CHECKING:
    from .child import Child

logger = logging.getLogger("clcompat")

_BATCH = 96  # overloads in one program
_SILENT_SECONDS = 2
_WAITING = (
    "clcompat: testing which workarounds {device} needs for this program. "
    "That is done once for each device and driver."
)
_ASSUMED = Outcome("wrong", "assumed while its own trial is under way")

_out_of_reach: set[str] = set()  # the locks of devices that no child of this process can use


@cache
def _say_once(text: str) -> None:
    logger.info("%s", text)


class Session:
    """It starts a child only for a trial that no process has run. Close it after the build."""

    def __init__(
        self,
        settings: Settings,
        *,
        searches_binaries: bool = False,
        runs_unsafe: bool = False,
        icd: Path | None = None,
    ) -> None:
        self.searches_binaries = searches_binaries
        self.is_complete = True  # no trial was left out for want of a child
        self._settings = settings
        self._runs_unsafe = runs_unsafe
        self._icd = icd  # of the one driver that the child is to see
        self._consulted: set[str] = set()
        self._known: dict[DeviceProfile, dict[Trial, Outcome]] = {}
        self._child: tuple[DeviceProfile, Child] | None = None
        self._held = ExitStack()  # the child, and the lock on its device
        self._notice: threading.Timer | None = None

    def close(self) -> None:
        self._held.close()
        self._child = None

    @property
    def consulted(self) -> dict[str, str]:
        """The file of each outcome that was asked for, with its hash. Some may be missing."""
        return {path: fingerprint(read_header(path)) for path in self._consulted}

    def stored(self, profile: DeviceProfile, trial: Trial) -> Outcome | None:
        profile = undisguised(profile)
        known = self._known.setdefault(profile, {})
        if trial not in known:
            if (found := storage.read(self._path(profile, trial))) is None:
                return None
            known[trial] = found
        return known[trial]

    def outcomes(self, profile: DeviceProfile, trials: Sequence[Trial]) -> list[Outcome]:
        profile = undisguised(profile)  # the faults are those of the real driver
        self._consulted.update(self._path(profile, trial) for trial in trials)
        if self._missing(profile, trials):
            self._test(profile, trials)
        return [self.stored(profile, trial) or SILENT for trial in trials]

    def _path(self, profile: DeviceProfile, trial: Trial) -> str:
        return storage.path_of(self._settings.catalogue, profile, trial)

    def _missing(self, profile: DeviceProfile, trials: Sequence[Trial]) -> list[Trial]:
        """Those of the trials that have no outcome yet, and that we may run."""
        unknown = (trial for trial in trials if not self.stored(profile, trial))
        return [trial for trial in unknown if self._may_run(profile, trial)]

    def _may_run(self, profile: DeviceProfile, trial: Trial) -> bool:
        if self._runs_unsafe or trial.overload:
            return True
        reproducer = read_table(self._settings.catalogue.known[trial.id].reproducer)
        if profile.device_type == "CPU" and reproducer.get("safe_on_cpu", bool, False):
            return True
        return not reproducer.get("unsafe", bool, False)

    def _test(self, profile: DeviceProfile, trials: Sequence[Trial]) -> None:
        from ..._system.workers import untimed
        from .child import Unavailable

        if not has_python():
            _say_once("No self-tests, so the rules decide: there is no Python to start.")
            self.is_complete = bool(getattr(sys, "frozen", False))  # its builds have their own keys
            return
        lock = storage.lock_of(self._settings.catalogue, profile)
        if lock in _out_of_reach:
            self.is_complete = False
            return
        self._announce(profile)
        try:
            with untimed():  # each trial has a limit of its own
                child = self._child_for(profile, lock)
                # Another process may have run them while this one waited for the lock.
                self._settle(child, profile, self._missing(profile, trials), {})
        except Unavailable as reason:
            _out_of_reach.add(lock)
            self.is_complete = False
            _say_once(f"No self-tests on {describe(profile)}, so the rules decide: {reason}")
            self.close()

    def _announce(self, profile: DeviceProfile) -> None:
        """Have a long wait say on a terminal what it is for."""
        if self._notice is None and sys.stderr is not None and sys.stderr.isatty():
            text = _WAITING.format(device=describe(profile))
            self._notice = threading.Timer(_SILENT_SECONDS, print, [text], {"file": sys.stderr})
            self._notice.start()

    def _child_for(self, profile: DeviceProfile, lock: str) -> Child:
        """A child for this device. Only one lock is held at a time, so that none can deadlock."""
        from ..._system import locks
        from .child import Child

        if not self._child or self._child[0] != profile:
            if self._child:
                self.close()
            if self._notice:
                self._held.callback(self._notice.cancel)
            with suppress(OSError):
                store.make_folder(store.verdicts_folder())
            self._held.enter_context(locks.held(lock))
            child = self._held.enter_context(closing(Child(self._settings, profile, self._icd)))
            self._child = profile, child
        return self._child[1]

    def _settle(
        self,
        child: Child,
        profile: DeviceProfile,
        trials: Sequence[Trial],
        assumed: Mapping[Trial, Outcome],
    ) -> None:
        """Run the trials, and store their outcomes."""
        alike: dict[tuple[str, bool, bool], list[Trial]] = {}
        for trial in trials:
            alike.setdefault((trial.id, trial.is_on, bool(trial.overload)), []).append(trial)
        for group in alike.values():
            for start in range(0, len(group), _BATCH):
                if batch := self._missing(profile, group[start : start + _BATCH]):
                    self._settle_batch(child, profile, batch, assumed)

    def _settle_batch(
        self,
        child: Child,
        profile: DeviceProfile,
        batch: Sequence[Trial],
        assumed: Mapping[Trial, Outcome],
    ) -> None:
        """A trial may go wrong by another fault. That is then tested, and cured in a rerun."""
        while True:
            outcomes, suspects = child.run(batch, {**self._known[profile], **assumed})
            if outcomes and not any(outcome.kind == "wrong" for outcome in outcomes):
                break
            # Two reproducers may each show the other's fault.
            self._settle(child, profile, suspects, {**assumed, **self._assuming(batch)})
            found = (self.stored(profile, suspect) for suspect in suspects)
            if not any(outcome and outcome.kind == "wrong" for outcome in found):
                break
        if outcomes is None:
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                self._settle_batch(child, profile, half, assumed)
            return
        for trial, outcome in zip(batch, outcomes, strict=True):
            self._known[profile][trial] = outcome
            storage.write(self._path(profile, trial), outcome)

    def _assuming(self, batch: Sequence[Trial]) -> dict[Trial, Outcome]:
        """Outcomes under which the batch's workaround acts, unless all that it does is refuse."""
        if batch[0].overload:
            return {Trial("", False, trial.overload): _ASSUMED for trial in batch}
        refuses = self._settings.catalogue.known[batch[0].id].action.refuse
        return {Trial(batch[0].id): SILENT if refuses else _ASSUMED}
