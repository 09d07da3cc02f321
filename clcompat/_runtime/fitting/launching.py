"""Finds the variant for a launch that was refused, and sends later ones straight to it."""

from __future__ import annotations

import logging
import threading
import warnings
from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from typing import Any

import pyopencl

from ..._analysis.fit import Fit
from ..._pyopencl import checks, kernel_arguments, launches
from ..._pyopencl.errors import has_code, opencl_error
from ..._pyopencl.kernel_arguments import Argument, Local
from ..._pyopencl.launch_arguments import Launch, Sizes, local_memory_of
from ..._pyopencl.table import ARGUMENTS
from .. import hosts, launch_errors, records
from ..contexts import state
from ..interface import EmulationWarning
from ..notes import users_stack_level
from ..records import LastBuild
from . import variants
from .launcher import Launcher
from .planning import Needs
from .shapes import chosen_group
from .variants import CannotFit as CannotFit
from .variants import DoesNotBuild

logger = logging.getLogger("clcompat")

_ATTRIBUTE = "_clcompat_variants"  # on a kernel whose launches we look at first
_DEVICE = "_clcompat_device_address"  # on a queue
_MOST_SHAPES = 1024  # that are remembered for a program
_SLOW = (
    "The launch of {kernel} is beyond the limits of {device}, so clcompat runs a variant of it "
    "({workarounds}). The results are the same, but it may be slower. To hide this: "
    "warnings.filterwarnings('ignore', category=clcompat.EmulationWarning)"
)
_Sizes = tuple[Sizes, Sizes | None, Sizes | None]


class Variants:
    """Those of one program's kernels."""

    def __init__(self, last: LastBuild) -> None:
        self.last = last
        self.by_shape: dict[Hashable, Launcher | None] = {}  # None: any local size will do
        self.built: dict[tuple[int, Fit], Launcher | CannotFit] = {}  # by the device's address too
        self.lock = threading.RLock()


def watch(kernel: Any) -> Variants | None:
    """Look at the kernel's launches before the driver does. Returns None unless it is ours."""
    record = records.of_kernel(kernel)
    if not record or not record.last:
        return None
    with state.lock:
        _subscribe()
        found = record.attached(Variants) or Variants(record.last)
        record.attach(found)
    setattr(kernel, _ATTRIBUTE, (found, kernel.function_name))
    return found


@cache
def _subscribe() -> None:
    launches.on_launch(_launch, lambda _, kernel: hasattr(kernel, _ATTRIBUTE), innermost=True)


def _shape_of(launch: Launch, sizes: _Sizes, arguments: dict[int, Argument]) -> Hashable:
    """All that decides which variant a launch needs. The driver is slow to answer any query."""
    queue = launch.queue
    if not hasattr(queue, _DEVICE):
        setattr(queue, _DEVICE, queue.device.int_ptr)
    local = tuple([pair for pair in arguments.items() if type(pair[1]) is Local])
    _, name = getattr(launch.kernel, _ATTRIBUTE)
    return name, getattr(queue, _DEVICE), _groups_of(sizes[0], sizes[1]), local


@lru_cache(maxsize=256)
def _groups_of(total: Sizes, group: Sizes | None) -> Hashable:
    if group is None:
        return None, total
    return group, any(whole % size for whole, size in zip(total, group, strict=True))


def _valid_sizes(launch: Launch) -> _Sizes | None:
    """The launch's sizes as tuples, unless no device would take them."""
    _, _, total, group, offset, _, g_times_l, _ = launch
    try:
        given = [None if sizes is None else tuple(sizes) for sizes in (total, group, offset)]
        return _checked(*given, g_times_l)
    except (TypeError, ValueError):
        return None


@lru_cache(maxsize=256)
def _checked(total: Any, group: Any, offset: Any, g_times_l: bool) -> _Sizes | None:
    total, group, offset = Launch(None, None, total, group, offset, None, g_times_l, False).sizes()
    if not 1 <= len(total) <= 3 or min([*total, *(group or ())]) < 1:
        return None
    if group is not None and len(group) != len(total):
        return None
    return tuple(total), group and tuple(group), offset


def _launch(launch: Launch, proceed: Callable[[], Any]) -> Any:
    if not (sizes := _valid_sizes(launch)):
        return proceed()
    known, _ = getattr(launch.kernel, _ATTRIBUTE)
    arguments = kernel_arguments.of(launch.kernel)
    shape = _shape_of(launch, sizes, arguments)
    if shape in known.by_shape:
        try:
            return _run(known.by_shape[shape], launch, sizes, arguments)
        except CannotFit:
            known.by_shape.pop(
                shape, None
            )  # the driver's refusal leads to it again, with its error
    device = launch.queue.device
    if hosts.of(device).overruns_local_memory and _would_overrun(known.last, launch.kernel, device):
        raise opencl_error("", pyopencl.status_code.OUT_OF_RESOURCES, "clEnqueueNDRangeKernel")
    return proceed()


def _would_overrun(last: LastBuild, kernel: Any, device: Any) -> bool:
    catalogue = last.settings.catalogue
    is_guarded = catalogue.known.get("local-memory") in catalogue.active
    return is_guarded and local_memory_of(kernel, device) > device.local_mem_size


def _run(
    launcher: Launcher | None, launch: Launch, sizes: _Sizes, arguments: dict[int, Argument]
) -> Any:
    if launcher:
        return launcher.launch(launch, sizes, arguments)
    total, _, offset = sizes
    group = chosen_group(launch.kernel, launch.queue.device, total)[: len(total)]
    return launches.enqueue_unwatched(
        Launch(launch.queue, launch.kernel, total, group, offset, launch.wait_for, False, False)
    )


def after_refusal(launch: Launch, error: pyopencl.Error) -> Any:
    """The event of a fitted launch, or None if no limit was the cause. Raises CannotFit."""
    if not has_code(error) or error.code not in launch_errors.OF_LIMITS:
        return None
    if not (sizes := _valid_sizes(launch)) or not (known := watch(launch.kernel)):
        return None
    arguments = kernel_arguments.of(launch.kernel)
    shape = _shape_of(launch, sizes, arguments)
    needs = Needs(launch.kernel, launch.queue.device, sizes[0], sizes[1], arguments)
    fit = needs.first_fit(error.code, known.last.recipe.takes_uneven_groups)
    if not fit:
        return None
    if known.last.recipe.sees_groups or not all(known.last.sources):
        launcher, event = _try_variants(known, needs, fit, launch, sizes, arguments)
    else:
        variants.check_is_allowed(known.last, launch.queue.device, launch.queue.context, fit)
        launcher, event = None, _run(None, launch, sizes, arguments)
        _note(known.last, fit, "it cannot tell its group, and gets another")
    with known.lock:
        if len(known.by_shape) >= _MOST_SHAPES:
            known.by_shape.clear()
        known.by_shape[shape] = launcher
    return event


def _try_variants(
    known: Variants,
    needs: Needs,
    fit: Fit,
    launch: Launch,
    sizes: _Sizes,
    arguments: dict[int, Argument],
) -> tuple[Launcher, Any]:
    """Launch the first variant that the driver takes. Each refusal tells what more is needed."""
    if obstacle := checks.obstacle(ARGUMENTS):
        raise CannotFit(obstacle)
    device = launch.queue.device
    while True:
        try:
            launcher = _launcher(known, launch, fit)
        except DoesNotBuild:
            if not (following := needs.after_failed_build(fit)):
                raise
            fit = following
            continue
        try:
            if hosts.of(device).overruns_local_memory:
                launcher.check_local_memory(device, arguments)
            _warn(launcher, device)
            event = launcher.launch(launch, sizes, arguments)
        except pyopencl.Error as error:
            if not has_code(error) or error.code not in launch_errors.OF_LIMITS:
                raise
            if not (following := needs.next_fit(fit, error.code, launcher.kernel)):
                raise CannotFit("the driver refuses its variant too.") from None
            fit = following
            continue
        _note(known.last, fit, _describe(launcher))
        return launcher, event


def _launcher(known: Variants, launch: Launch, fit: Fit) -> Launcher:
    device = launch.queue.device
    with known.lock:
        if (device.int_ptr, fit) not in known.built:
            try:
                program = variants.build(known.last, device, launch.queue.context, fit)
                known.built[device.int_ptr, fit] = Launcher(
                    program, fit, device, launch.kernel.num_args
                )
            except pyopencl.Error as error:
                known.built[device.int_ptr, fit] = CannotFit(f"its variant fails too: {error}")
            except CannotFit as reason:
                known.built[device.int_ptr, fit] = type(reason)(*reason.args)  # without its frames
        found = known.built[device.int_ptr, fit]
    if isinstance(found, CannotFit):
        raise type(found)(*found.args)
    return found


def _describe(launcher: Launcher) -> str:
    fit, launching = launcher.fit, launcher.launching
    parts = []
    if fit.asked != fit.real or fit.is_uneven:
        parts.append(
            f"groups of {fit.asked} run {'folded ' * launching.is_folded}as groups of {fit.real}"
        )
    if launching.spills_local_memory:
        parts.append("local memory is spilled to a buffer")
    if launching.spills_constants:
        parts.append("constant memory is spilled to buffers")
    return ", ".join(parts) or "it is built by itself"


def _note(last: LastBuild, fit: Fit, detail: str) -> None:
    """Add the workarounds of a fitted launch to those that explain() gives for the program."""
    if state.observer:
        state.observer.note_fit(fit.kernel, fit.workarounds, detail)
    reasons = dict(last.recipe.reasons)
    for name in fit.workarounds:
        if name not in reasons:
            reasons[name] = (
                f"{last.settings.catalogue.known[name].symptom} ({fit.kernel}: {detail})"
            )
            logger.info("%s: %s", name, reasons[name])
    last.recipe = last.recipe._replace(reasons=reasons)


def _warn(launcher: Launcher, device: Any) -> None:
    if not launcher.is_slow or state.warned_of_fitting:
        return
    fit = launcher.fit
    text = _SLOW.format(
        kernel=fit.kernel, device=device.name.strip(), workarounds=", ".join(fit.workarounds)
    )
    warnings.warn(text, EmulationWarning, stacklevel=users_stack_level())
    state.warned_of_fitting = True
