"""The devices of a comparison, each with the process that drives it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import ParamSpec, TypeVar

from ..._system.workers import DriverFault, Worker
from ..devices.targets import Target
from . import replays
from .recording.archive import Build
from .replay.building import Built, Variant
from .replay.signatures import Signature

P = ParamSpec("P")
R = TypeVar("R")

AS_RECORDED = Variant()
_TICK_SECONDS = 0.1  # on Windows, Ctrl-C does not end a wait


class Device:
    """A target with its process."""

    def __init__(self, target: Target, seconds: float) -> None:
        self.target, self.label = target, target.label
        self.worker = Worker(seconds, target.icd)
        self.is_compiler = target.is_compiler
        self.is_simulator = target.profile.driver == "oclgrind"
        self._built: dict[tuple[str, Variant], Built] = {}
        self._signatures: dict[tuple[str, str], Signature | None] = {}
        self._is_abandoned = False

    def call(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        if self._is_abandoned:
            raise CancelledError
        return self.worker.call(function, *args, **kwargs)

    def abandon(self) -> None:
        """End the call that another thread is waiting for, and refuse any further one."""
        self._is_abandoned = True
        self.worker.stop()

    def build(self, build: Build, variant: Variant = AS_RECORDED) -> Built:
        if (key := (build.key, variant)) not in self._built:
            try:
                built = self.call(replays.build, self.target.address, build, variant)
            except DriverFault as fault:
                built = Built(str(fault))
            self._built[key] = built
        return self._built[key]

    def signature(self, build: Build, kernel: str) -> Signature | None:
        if (key := (build.key, kernel)) not in self._signatures:
            self._signatures[key] = None
            with suppress(DriverFault):
                address = self.target.address
                self._signatures[key] = self.call(replays.signature, address, build, kernel)
        return self._signatures[key]


def at_once(devices: Iterable[Device], step: Callable[[Device], R]) -> dict[Device, R]:
    """The step's result for each device. An interruption ends the steps and their processes."""
    listed, futures = list(devices), {}
    with ThreadPoolExecutor(len(listed) or 1) as pool:
        try:
            for device in listed:
                futures[device] = pool.submit(step, device)
            while wait(futures.values(), _TICK_SECONDS).not_done:
                pass
        except BaseException:
            for device in listed:
                device.abandon()
            while wait(futures.values(), _TICK_SECONDS).not_done:
                for device in listed:  # a step may have been starting its process
                    device.abandon()
            raise
    return {device: future.result() for device, future in futures.items()}
