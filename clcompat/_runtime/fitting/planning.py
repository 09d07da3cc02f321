"""Works out from a refused launch which limits it is beyond, and so which variant it needs."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import pyopencl

from ..._analysis.fit import Fit, Shape
from ..._pyopencl.kernel_arguments import Argument, Local
from ..._pyopencl.launch_arguments import Sizes, local_memory_of
from ..._pyopencl.patching import original
from .. import hidden_arguments, launch_errors
from . import shapes

_INFO = pyopencl.kernel_work_group_info
_RESERVE = 256  # bytes of local memory that a driver or our own code may take
_STEP = 1024  # to which the room for variables is rounded, so that few variants are built


class Needs:
    """A launch, with the limits of its device."""

    def __init__(
        self,
        kernel: Any,
        device: Any,
        total: Sizes,
        group: Sizes | None,
        arguments: dict[int, Argument],
    ) -> None:
        self._kernel, self._device, self._total, self._arguments = kernel, device, total, arguments
        self._given = None if group is None else shapes.padded(group)
        required = tuple(kernel.get_work_group_info(_INFO.COMPILE_WORK_GROUP_SIZE, device))
        self._required = required if any(required) else None
        self._locals = {
            index: given.size for index, given in arguments.items() if isinstance(given, Local)
        }

    def first_fit(self, code: int, takes_uneven_groups: bool) -> Fit | None:
        """The variant for a launch that failed with this code, or None if no limit caused it."""
        group, kernel = self._given or self._required, self._kernel
        if self._required not in (None, group) or (self._is_uneven and not takes_uneven_groups):
            return None
        fit, hidden = Fit(kernel.function_name), hidden_arguments.of(kernel)
        is_of_group = code in launch_errors.OF_THE_GROUP
        if hidden_arguments.LACKS_LOCAL in hidden or (
            not is_of_group and self._lacks_local(kernel)
        ):
            fit = self._with_local_memory(fit)
        if hidden_arguments.LACKS_CONSTANT in hidden or (
            not is_of_group and self._lacks_constant()
        ):
            fit = self._with_constant_memory(fit)
        if group and (
            self._real(self._device.max_work_group_size) != group
            or (is_of_group and self._is_uneven)
        ):
            return self._with_groups(fit)
        if fit.workarounds:
            return fit
        if group and (is_of_group or code == pyopencl.status_code.OUT_OF_RESOURCES):
            return self._with_smaller_groups(self._with_groups(fit), kernel, is_sure=is_of_group)
        return None

    def next_fit(self, fit: Fit, code: int, variant: Any) -> Fit | None:
        """What to try once a variant has been refused too. It is None if nothing is left."""
        is_of_group = code in launch_errors.OF_THE_GROUP
        if not is_of_group and self._lacks_local(variant):
            if fit.local_room is None:
                return self._with_local_memory(fit)
            if fit.local_room or len(fit.local_arguments) < len(self._locals):
                return self.without_local_memory(fit)
        if not is_of_group and fit.constant_room is None and self._lacks_constant():
            return self._with_constant_memory(fit)
        if not fit.asked and self._is_uneven:
            return self._with_groups(fit)
        return self._with_smaller_groups(self._with_groups(fit), variant, is_sure=is_of_group)

    def after_failed_build(self, fit: Fit) -> Fit | None:
        """What to try if a variant does not build, as it may for the memory of our own code."""
        if fit.asked and fit.local_room != 0:
            return self.without_local_memory(fit)
        return fit._replace(constant_room=0) if fit.constant_room else None

    def without_local_memory(self, fit: Fit) -> Fit:
        return self._with_groups(fit)._replace(
            local_room=0, local_arguments=tuple(sorted(self._locals))
        )

    @property
    def _asked(self) -> Shape:
        given = self._given or self._required
        return given or shapes.chosen_group(self._kernel, self._device, self._total)

    @property
    def _is_uneven(self) -> bool:
        return any(whole % size for whole, size in zip(self._total, self._asked, strict=False))

    def _real(self, most: int) -> Shape:
        return shapes.real_group(self._asked, most, self._device.max_work_item_sizes)

    def _with_groups(self, fit: Fit) -> Fit:
        if fit.asked:
            return fit
        real = self._real(self._device.max_work_group_size)
        size = self._sub_group_size(real)
        return fit._replace(
            asked=self._asked, real=real, is_uneven=self._is_uneven, sub_group_size=size
        )

    def _with_smaller_groups(self, fit: Fit, kernel: Any, *, is_sure: bool) -> Fit | None:
        """Unless the driver has blamed the group, the kernel's reported limit must do so."""
        size = math.prod(fit.real)
        reported = kernel.get_work_group_info(_INFO.WORK_GROUP_SIZE, self._device)
        if size == 1 or (reported >= size and not is_sure):
            return None
        return fit._replace(real=self._real(max(reported, 1) if reported < size else size // 2))

    def _sub_group_size(self, real: Shape) -> int:
        """The size of the driver's own sub-groups, or 0."""
        with suppress(pyopencl.Error, AttributeError):  # it has none
            query = pyopencl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE
            ask = original("pyopencl._cl:Kernel.get_sub_group_info")
            return int(ask(self._kernel, self._device, query, list(real)))
        return 0

    def _lacks_local(self, kernel: Any) -> bool:
        passed = sum(self._locals.values()) if kernel is self._kernel else 0
        return any(launch_errors.of_local_memory(kernel, self._device, passed))

    def _lacks_constant(self) -> bool:
        return launch_errors.may_lack_constant_memory(self._kernel, self._device, self._arguments)

    def _with_local_memory(self, fit: Fit) -> Fit:
        """Keep the kernel's variables if they fit, and then the smallest of its arguments."""
        room = self._device.local_mem_size - _RESERVE
        declared = local_memory_of(self._kernel, self._device) - sum(self._locals.values())
        spilled = []
        for index in sorted(self._locals, key=self._locals.__getitem__):
            if self._locals[index] + max(declared, 0) <= room:
                room -= self._locals[index]
            else:
                spilled.append(index)
        room = max(room, 0) // _STEP * _STEP
        return self._with_groups(fit)._replace(
            local_room=room, local_arguments=tuple(sorted(spilled))
        )

    def _with_constant_memory(self, fit: Fit) -> Fit:
        return fit._replace(constant_room=max(self._device.max_constant_buffer_size - _STEP, 0))
