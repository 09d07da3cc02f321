"""Making a recording's builds and launches again on the other devices."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase

from ..._devices.profile import offers
from .. import offline
from ..devices.progress import Progress
from ..devices.targets import Target, choose_each
from ..run import programs
from ..watching.callers import shortened
from . import causes, findings, rounding, sanitizing, saving, variation
from .bench import Bench, Options
from .devices import Device, at_once
from .findings import Cause, Comparison, Finding
from .recording.archive import Archive, Build
from .recording.contents import Memory
from .replay import filling
from .replay.differences import Mismatch
from .replays import Inputs, Result
from .variation import Variation

# How a failed build speaks of a feature, beside the name of its extension.
_FEATURES = {"cl_khr_fp64": r"double|fp64", "cl_khr_fp16": r"\bhalf|fp16"}
_GRACE_SECONDS = 5  # for the program to end by itself after a signal


class _Comparer:
    def __init__(self, archive: Archive, devices: Sequence[Device], options: Options) -> None:
        self._archive, self._options = archive, options
        self._first, *self._others = devices
        self._asked = archive.questions()
        self._earlier: dict[object, Finding] = {}
        self._astray: set[str] = set()  # kernels that may write outside their memory
        self._stalled: set[tuple[Device, str, str]] = set()
        self.outcome = Comparison([device.target for device in devices], archive.limits.launches)
        for (reason, kernel), count in archive.left_out().items():
            self.outcome.left_out[reason, "", kernel] = count

    def _lacks_what_was_asked_for(self, device: Device, error: str) -> bool:
        """Whether a build lacks a feature that the program asks for, and so would adapt to."""
        ours, theirs = self._first.target.profile, device.target.profile
        patterns = []
        if "extensions" in self._asked:
            for extension in ours.extensions or ():
                if offers(theirs, extension) is False:
                    patterns.append(_FEATURES.get(extension, re.escape(extension)))
        if "images" in self._asked and theirs.image_support is False:
            patterns.append("image|sampler")
        return any(re.search(pattern, error) for pattern in patterns)

    def build(self, build: Build, *, is_launched: bool) -> None:
        sites, left_out = [shortened(site) for site in build.sites], self.outcome.left_out
        place = sites[0] if sites else "unknown"
        able = [
            device
            for device in self._others
            if build.link_options is None or not device.is_compiler
        ]
        left_out.update(
            ("linked", device.label, place) for device in self._others if device not in able
        )
        errors = {}
        # The first device will repeat the launches, so it gets ready meanwhile.
        builds = at_once(
            [self._first, *able] if is_launched else able, lambda one: one.build(build)
        )
        builds.pop(self._first, None)
        for device, built in builds.items():
            if self._lacks_what_was_asked_for(device, built.error):
                left_out["feature", device.label, place] += 1
            elif built.error:
                errors[device.label] = built.error
        self.outcome.builds += 1
        tried = {device.label for device in able if device.is_compiler}
        self.outcome.compiled += any(("feature", label, place) not in left_out for label in tried)
        if errors:
            finding = Finding("does-not-build", sites, list(errors), errors=errors)
            self.outcome.findings.append(finding)
            if folder := self._options.folder:
                saving.save_build(folder, finding, build, able)

    def _would_adapt(self, bench: Bench, device: Device, result: Result) -> bool:
        """Whether the program asks for each limit that the launch exceeds, and so adapts to it."""
        limits = {reason.limit for reason in bench.limits(device, result)}
        if not limits or "" in limits:
            return False
        is_asked_for = bench.build.by_pyopencl or limits <= self._asked
        return is_asked_for and not bench.agree(bench.recorded, result)

    def _replay(self, bench: Bench) -> dict[Device, Result]:
        build, kernel = bench.build, bench.launch.kernel
        reasons, devices = {}, [device for device in self._others if not device.is_compiler]
        for device in devices:
            if device.build(build).error:
                reasons[device] = "not-built"
            elif (device, build.key, kernel) in self._stalled:
                reasons[device] = "slow"
        results = at_once([device for device in devices if device not in reasons], bench.run)
        for device, result in results.items():
            if self._would_adapt(bench, device, result):
                reasons[device] = "limit"
            elif result.fault == "hangs":
                self._stalled.add((device, build.key, kernel))
                if device.is_simulator:
                    reasons[device] = "slow"
        self.outcome.left_out.update((why, device.label, kernel) for device, why in reasons.items())
        return {device: result for device, result in results.items() if device not in reasons}

    def launch(self, bench: Bench) -> None:
        """Make one launch on the other devices, and note what comes of it."""
        results, kernel = self._replay(bench), bench.launch.kernel
        memories = {device: result.memory for device, result in results.items() if not result.fault}
        suspects, remarks = _suspects(bench, memories)
        if suspects and bench.signature.has_state:
            self.outcome.left_out["state", "", kernel] += 1
            return
        if results:
            self.outcome.compared[kernel] += 1
        self._remark(remarks)
        results = {self._first: bench.recorded, **results}
        mismatches, known, varied = self._unexcused(bench, suspects, results)
        odd = [device for device, result in results.items() if result.fault or device in mismatches]
        if odd:
            first_varies = varied is not None and varied.device is self._first
            self._at_odds(bench, results, odd, mismatches, known, first_varies=first_varies)
        elif varied:
            self._varies(bench, varied)
        elif bench.launch.unwritten and memories:
            device = next(iter(memories))
            self._with_other_bytes(bench, device, memories[device])
        elif bench.launch.unwritten and self._can_repeat(bench, self._first):
            self._with_other_bytes(bench, self._first, bench.recorded.memory)

    def _can_repeat(self, bench: Bench, device: Device) -> bool:
        return (device, bench.build.key, bench.launch.kernel) not in self._stalled

    def _unexcused(
        self,
        bench: Bench,
        suspects: Mapping[Device, Sequence[Mismatch]],
        results: Mapping[Device, Result],
    ) -> tuple[Mapping[Device, Sequence[Mismatch]], list[Cause], Variation | None]:
        """The mismatches that stand, what is known of their cause, and any variation to report."""
        varied = self._variation(bench, self._first, bench.recorded)
        if varied and not varied.is_rounding:
            return suspects, [], varied  # an experiment could excuse a difference by chance
        suspects = {
            device: rest
            for device, each in suspects.items()
            if (rest := variation.unexplained(each, varied))
        }
        mismatches, known = self._beyond_rounding(bench, suspects, results)
        reported = None
        for device in suspects:
            # One lucky run may have excused it, or the order of its atomics may yet do so.
            if device in mismatches and not bench.shows_atomic_order:
                continue
            varied = self._variation(bench, device, results[device])
            if varied and not varied.is_rounding:
                reported = reported or varied
            if rest := variation.unexplained(mismatches.pop(device, []), varied):
                mismatches[device] = rest
        return mismatches, known, reported

    def _variation(self, bench: Bench, device: Device, usual: Result) -> Variation | None:
        """How the launch varies on one device. If that is only rounding, it gets its remark."""
        if usual.fault or not self._can_repeat(bench, device):
            return None
        try:
            varied = variation.look_for(bench, device, usual)
        except variation.Unrepeatable as error:
            self._stalled.add((device, bench.build.key, bench.launch.kernel))
            what = f"{bench.launch.kernel} was not checked for variation on {device.label}"
            self._remark([f"{what}: {error}"])
            return None
        if varied and varied.is_rounding:
            self._remark([variation.remark(bench, varied)])
        return varied

    def _varies(self, bench: Bench, varied: Variation) -> None:
        device, label, mismatches = varied.device, "another run", varied.mismatches
        if finding := self._new(bench, "varies", [device]):
            if varied.other.fault:
                finding.errors = {f"{device.label} in {label}": varied.other.message}
            memories = {device.label: varied.usual.memory, label: varied.other.memory}
            finding.arguments = list(findings.arguments({label: mismatches}, memories))
            finding.causes = [*causes.of_atomics(bench), *sanitizing.on_oclgrind(bench)]
            if folder := self._options.folder:
                saving.save_launch(folder, finding, bench, [device], mismatches, bench.before)
        self._restart_if_astray(bench, finding, [device])

    def _restart_if_astray(
        self, bench: Bench, finding: Finding | None, devices: Iterable[Device]
    ) -> None:
        """A bad write must not spoil the launches that follow."""
        if finding and {"invalid-access", "unchecked"} & {cause.id for cause in finding.causes}:
            self._astray.add(bench.launch.kernel)
        if bench.launch.kernel in self._astray:
            for device in devices:
                device.worker.stop()

    def _beyond_rounding(
        self,
        bench: Bench,
        suspects: Mapping[Device, Sequence[Mismatch]],
        results: Mapping[Device, Result],
    ) -> tuple[dict[Device, list[Mismatch]], list[Cause]]:
        """The mismatches that rounding does not explain, and what it tells of their cause."""
        mismatches, at_thresholds, remarks = rounding.sift(bench, suspects)
        fused = []
        for device in rounding.by_contraction(bench, {odd: results[odd] for odd in mismatches}):
            # The pragma may also keep a driver from vectorising a race.
            if bench.are_slight(mismatches[device]) and not sanitizing.loses_updates(bench):
                del mismatches[device]
                how = "only by how a * b + c is rounded"
                remarks.append(f"{bench.launch.kernel} differs on {device.label} {how}")
            else:
                fused.append(device.label)
        self._remark(remarks)
        known = []
        if mismatches and at_thresholds:
            text = f"on {bench.first.label} they change as much when the input's last digits do"
            known.append(Cause("threshold", text))
        if fused:
            cure = "#pragma OPENCL FP_CONTRACT OFF on both sides"
            known.append(Cause("contraction", f"on {', '.join(fused)}, it agrees with {cure}"))
        return mismatches, known

    def _remark(self, texts: Iterable[str]) -> None:
        self.outcome.remarks[:] = dict.fromkeys([*self.outcome.remarks, *texts])

    def _new(self, bench: Bench, kind: str, devices: Sequence[Device]) -> Finding | None:
        """Add a finding and return it, unless an earlier launch from that line stands for it."""
        launch, labels = bench.launch, [device.label for device in devices]
        key = launch.build, launch.kernel, kind, *launch.sites, *labels
        if key in self._earlier:
            self._earlier[key].later_launches.append(launch.number)
            return None
        sites = [shortened(site) for site in launch.sites]
        self._earlier[key] = finding = Finding(kind, sites, labels, launch.kernel, launch.number)
        self.outcome.findings.append(finding)
        return finding

    def _at_odds(
        self,
        bench: Bench,
        results: Mapping[Device, Result],
        odd: list[Device],
        mismatches: Mapping[Device, Sequence[Mismatch]],
        known: Sequence[Cause],
        *,
        first_varies: bool,
    ) -> None:
        faults = {device.label: results[device] for device in odd if results[device].fault}
        kind = "differs" if mismatches else next(iter(faults.values())).fault
        if finding := self._new(bench, kind, odd):
            finding.errors = {label: result.message for label, result in faults.items()}
            memories = {
                device.label: result.memory
                for device, result in results.items()
                if not result.fault
            }
            labelled = {device.label: each for device, each in mismatches.items()}
            finding.arguments = list(findings.arguments(labelled, memories))
            narrowed = causes.narrow(bench, results, odd, first_varies=first_varies)
            finding.causes = [*known, *narrowed]
            if folder := self._options.folder:
                checks = [mismatch for each in mismatches.values() for mismatch in each]
                saving.save_launch(folder, finding, bench, list(results), checks, bench.before)
        self._restart_if_astray(bench, finding, results)

    def _with_other_bytes(self, bench: Bench, device: Device, usual: Memory) -> None:
        """Launch again with other bytes where nothing had written, as another driver may have."""
        unwritten = bench.launch.unwritten
        filled = bench.run(device, inputs=Inputs(filled=True))
        found = filling.undone(filled.memory or usual, usual, bench.before, unwritten)
        each = bench.mismatches(usual, found)
        mismatches = [mismatch for mismatch in each if not bench.may_be_order_of_sums([mismatch])]
        if not (mismatches or filled.fault) or bench.signature.has_state:
            return
        if not causes.follows_the_filling(bench, device, Result(usual), filled):
            self._varies(bench, Variation(device, Result(usual), filled, mismatches))
            return
        remarks = [_past_the_end(bench, mismatch) for mismatch in mismatches]
        if not filled.fault and all(remarks):
            self._remark(remarks)
        elif finding := self._new(bench, "unwritten", [device]):
            label = "with other bytes"
            if filled.fault:
                finding.errors = {f"{device.label} {label}": filled.message}
            memories = {device.label: usual, label: filled.memory}
            finding.arguments = list(findings.arguments({label: mismatches}, memories))
            names = [part.name for part in bench.parts if part.memory in unwritten]
            text = f"it changes with the bytes in {' or '.join(names)}, which nothing had written"
            finding.causes = [Cause("unwritten", text), *sanitizing.on_oclgrind(bench)]
            if folder := self._options.folder:
                contents = filling.filled(bench.before, unwritten)
                saving.save_launch(folder, finding, bench, [device], mismatches, contents)


def _suspects(
    bench: Bench, memories: Mapping[Device, Memory]
) -> tuple[dict[Device, list[Mismatch]], list[str]]:
    """Where each result differs from the recorded one, and remarks on what is tolerated."""
    suspects: dict[Device, list[Mismatch]] = {}
    remarks: list[str] = []
    if bench.recorded.fault:
        return suspects, remarks
    for device, memory in memories.items():
        for mismatch in bench.differences(bench.recorded.memory, memory):
            if reason := mismatch.tolerated:
                remarks.append(rounding.remark(bench, device, mismatch, "values", reason))
            else:
                suspects.setdefault(device, []).append(mismatch)
    return suspects, remarks


def _past_the_end(bench: Bench, mismatch: Mismatch) -> str:
    """A remark if the values all lie after what the host wrote to their buffer, and else ""."""
    part = mismatch.part
    end = bench.launch.unwritten.get(part.memory, 0)
    if not 0 < end <= part.offset + mismatch.first.offset:
        return ""
    return (
        f"{bench.launch.kernel} uses {part.name} past the {end - part.offset:,} bytes that the "
        "host wrote, which does no harm if the rest is padding"
    )


def choose_devices(found: Sequence[Target], wanted: Sequence[str]) -> list[Target]:
    """The device to record on, and then the others. One name chooses only the first."""
    quick_first = sorted(found, key=lambda target: target.profile.driver == "oclgrind")
    chosen: list[Target] = []
    for target in choose_each(quick_first, wanted if len(wanted) > 1 else [*wanted, "all"]):
        # A driver that is registered twice would only be compared with itself.
        if target.id in wanted or all(target.profile != other.profile for other in chosen):
            chosen.append(target)
    return chosen


def record(command: Sequence[str], archive: Archive, first: Target, quiet: bool) -> programs.Ran:
    """Run the program on the first device, and record it into the archive."""
    environment = programs.recording(str(archive.path))
    programs.confine(environment, first.address, first.icd)
    return programs.execute(command, environment, None, quiet, _GRACE_SECONDS)


def compare(
    archive: Archive, first: Target, others: Sequence[Target], options: Options
) -> Comparison:
    """Make each build and launch of a recording again on the other devices."""
    builds, launches = archive.builds(), archive.launches()
    with ExitStack() as stack:
        progress = stack.enter_context(closing(Progress(len(builds) + len(launches))))
        devices = [Device(target, options.seconds) for target in (first, *others)]
        for device in devices:
            stack.enter_context(device.worker)
        comparer = _Comparer(archive, devices, options)
        for build in builds:
            progress.begin(f"the source built at {shortened(next(iter(build.sites), 'startup'))}")
            own = [launch for launch in launches if launch.build == build.key]
            comparer.build(build, is_launched=bool(own))
            for launch in own:
                progress.begin(f"launch {launch.number} of {launch.kernel}")
                comparer.launch(Bench(archive, build, launch, devices[0], options))
    outcome = comparer.outcome
    # What went wrong first in the program comes first.
    times = {(launch.kernel, launch.number): launch.time for launch in reversed(launches)}
    outcome.findings.sort(key=lambda found: times.get((found.kernel or "", found.launch or 0), 0))
    kernels = {launch.kernel for launch in launches} | {name for _, _, name in outcome.left_out}
    for pattern, _ in options.ignored:
        if not any(fnmatchcase(name, pattern) for name in kernels):
            outcome.remarks.append(f"--ignore {pattern} matches no kernel that was launched")
    if any(target.is_compiler for target in others):
        outcome.remarks.append(offline.NOT_RUN)
    return outcome
