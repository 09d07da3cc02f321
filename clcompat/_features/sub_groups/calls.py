"""The sub-group functions that a program calls, and the sub-groups that each kernel gets."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from functools import cached_property

from ..._analysis.calls import CallGraph, built_in_name, callees_of
from ..._analysis.evaluation import is_evaluated
from ..._analysis.jumps import Labels
from ..._analysis.uniformity import Uniformity
from ..._analysis.uses import values_of
from ..._language import builtins, tree, types
from ..._language.errors import Unsound
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from .kinds import SubGroups

BALLOT = 128
ANYONE = "clcompat_anyone"  # whether any work-item that must keep in step is still in a loop
TAKES_CONSTANTS = re.compile(r"sub_group_(?:barrier|clustered_.*)")

# Those of Adreno 600 and later, for which programs with the attribute are written.
_WAVES = {'"half"': 64, '"full"': 128}
_EXTENSIONS = {
    r"get_\w+_(?:id|size|groups)|sub_group_(?:barrier|all|any|broadcast|(?:reduce|scan)_.*)": (
        "cl_khr_subgroups"
    ),
    r"sub_group_(?:elect|non_uniform_a.*)": "cl_khr_subgroup_non_uniform_vote",
    r".*(?:ballot.*|_mask|non_uniform_broadcast|broadcast_first)": "cl_khr_subgroup_ballot",
    r"sub_group_non_uniform_.*": "cl_khr_subgroup_non_uniform_arithmetic",
    r"sub_group_shuffle(?:_xor)?": "cl_khr_subgroup_shuffle",
    r"sub_group_shuffle_.*": "cl_khr_subgroup_shuffle_relative",
    r".*_rotate": "cl_khr_subgroup_rotate",
    r"sub_group_clustered_.*": "cl_khr_subgroup_clustered_reduce",
    r"intel_.*_uc\d*": "cl_intel_subgroups_char",
    r"intel_.*_ul\d*": "cl_intel_subgroups_long",
    r"intel_sub_group_(?:shuffle.*|block_[a-z]+\d*)": "cl_intel_subgroups",
    r"intel_.*": "cl_intel_subgroups_short",
}
_ALONE = re.compile(r"get_.*|.*_ballot_.*|.*inverse_ballot|.*_block_.*")
_NARROW_WRITE = re.compile(r".*_block_write_u[cs]\d*")
_BY_ALL = re.compile(r"(?:intel_)?sub_group_(?:barrier|all|any|broadcast|(?:reduce|scan|block)_.*)")
_SAME_IN_GROUP = re.compile(r"get_(?:max_sub_group_size|\w+_sub_groups)")
_SAME_IN_SUB_GROUP = re.compile(
    r"get_sub_group_(?:id|size)"
    r"|(?:intel_)?sub_group_(?:non_uniform_)?(?:all.*|any|broadcast.*|reduce_.*|ballot)"
)


def extension_of(name: str) -> str:
    """The extension of a function that we can supply, or else ""."""
    if "sub_group" not in name or "pipe" in name or name not in builtins.names():
        return ""
    return next(
        (extension for names, extension in _EXTENSIONS.items() if re.fullmatch(names, name)), ""
    )


def exchanges(call: tree.Call) -> bool:
    """Whether our routine for it needs the other work-items."""
    name = built_in_name(call)
    if _NARROW_WRITE.fullmatch(name):
        return bool(call.arguments) and isinstance(call.arguments[0].type, types.Opaque)
    return not _ALONE.fullmatch(name)


def is_for_all(call: tree.Call) -> bool:
    """Whether the specification demands that the whole sub-group makes the call."""
    return _BY_ALL.fullmatch(built_in_name(call)) is not None


def attributes_of(function: Symbol, name: str) -> list[tree.Attribute]:
    return [
        item
        for declaration, declarator in function.declarations
        for part in (*declaration.specifiers.parts, *declarator.attributes)
        if isinstance(part, tree.Attributes)
        for item in part.items
        if item.name == name
    ]


class SubGroupCalls:
    """The calls of sub-group functions in a unit, and the sub-groups of its kernels.

    `kind` says what a sub-group is unless a kernel requires a size: "warp", "warp-in-memory",
    "row", "group", or "own" for the driver's. With `names`, the other functions are left to the
    driver.
    """

    def __init__(self, unit: Unit, kind: str, names: Collection[str] = ()) -> None:
        self.unit, self.kind, self.graph = unit, kind, CallGraph(unit)
        self.owners = {
            call: function
            for function, calls in self.graph.calls.items()
            for call in calls
            if (name := built_in_name(call)) == ANYONE
            or (extension_of(name) and (not names or name in names))
        }
        self.kernels = self.graph.entries(False)
        self.users = set(self.graph.reaching(self.owners.values()))

    @property
    def uses_memory(self) -> bool:
        return self.kind not in ("warp", "own")

    def _numbers(self, kernel: Symbol, name: str) -> list[int]:
        for attribute in attributes_of(kernel, name):
            folder = self.unit.context.folder
            found = [
                (isinstance(argument, tree.Expression) and folder.integer(argument)) or 0
                for argument in attribute.arguments
            ]
            if not found or min(found) < 1:
                raise Unsound(self.unit.token(attribute), f"{name} takes positive constants.")
            return found
        return []

    def required_size(self, kernel: Symbol) -> int:
        for attribute in attributes_of(kernel, "qcom_reqd_sub_group_size"):
            for token in self.unit.tokens_of(attribute):
                if token.text in _WAVES:
                    return _WAVES[token.text]
            raise Unsound(self.unit.token(attribute), f'{attribute.name} takes "half" or "full".')
        return next(iter(self._numbers(kernel, "intel_reqd_sub_group_size")), 0)

    def group_shape(self, kernel: Symbol) -> list[int]:
        """The work-group size that the kernel requires. Empty if it requires none."""
        return self._numbers(kernel, "reqd_work_group_size")

    def calls_of(self, kernel: Symbol) -> list[tree.Call]:
        reached = set(self.graph.reached_from([kernel]))
        return [call for call, owner in self.owners.items() if owner in reached]

    def uses_masks(self, kernel: Symbol) -> bool:
        return any(re.search("ballot|_mask", built_in_name(call)) for call in self.calls_of(kernel))

    @property
    def counts_only_ballots(self) -> bool:
        """Whether each mask whose bits are counted comes straight from sub_group_ballot."""

        def is_ballot(mask: tree.Expression) -> bool:
            values = [mask]
            if isinstance(name := tree.bare(mask), tree.Name) and name.symbol:
                values = values_of(self.unit, name.symbol) or values
            return all(
                isinstance(expression, tree.Call)
                and built_in_name(expression) == "sub_group_ballot"
                for expression in map(tree.bare, values)
            )

        counts = [call for call in self.owners if built_in_name(call).endswith("_bit_count")]
        return all(is_ballot(mask) for call in counts for mask in call.arguments)

    @property
    def given_variables(self) -> set[str]:
        """The functions that get a cluster's size, flags or a scope that is not a constant."""
        found = set()
        for call in self.owners:
            if TAKES_CONSTANTS.fullmatch(name := built_in_name(call)):
                arguments = call.arguments if name == "sub_group_barrier" else call.arguments[-1:]
                if not all(map(self._is_constant, arguments)):
                    found.add(name)
        return found

    def _is_constant(self, argument: tree.Expression) -> bool:
        """Whether it has a known value, or is made of the driver's constants."""
        return self.unit.context.folder.integer(argument) is not None or not any(
            isinstance(node, tree.Call)
            or (isinstance(node, tree.Name) and node.symbol and node.symbol.is_declared)
            for node in tree.walk(argument)
        )

    @cached_property
    def sub_groups(self) -> dict[Symbol, SubGroups]:
        return {kernel: self._sub_groups(kernel) for kernel in self.kernels}

    def _sub_groups(self, kernel: Symbol) -> SubGroups:
        if self.kind != "own" and (size := self.required_size(kernel)):
            return SubGroups("fixed", size)
        if self.kind in ("row", "group") and self.uses_masks(kernel):
            return SubGroups(self.kind, BALLOT)
        return self.default

    @property
    def default(self) -> SubGroups:
        return SubGroups.by_default(self.kind)

    @cached_property
    def in_lockstep(self) -> set[Symbol]:
        """The functions in which several sub-groups may share the work-group's barriers."""
        if not self.uses_memory:
            return set()
        return set(
            self.graph.reached_from(kernel for kernel in self.kernels if not self._is_whole(kernel))
        )

    def _is_whole(self, kernel: Symbol) -> bool:
        shape, sub_groups = self.group_shape(kernel), self.sub_groups[kernel]
        return sub_groups == SubGroups("group") or (
            bool(shape) and sub_groups.width(shape) >= math.prod(shape)
        )

    @cached_property
    def convergent_calls(self) -> dict[tree.Call, Symbol]:
        """The calls that all must make together, ours and those that lead to ours."""
        found = {
            call: owner
            for call, owner in self.owners.items()
            if exchanges(call) and is_evaluated(self.unit, call)
        }
        reaching = set(self.graph.reaching(found.values()))
        for function, calls in self.graph.calls.items():
            found |= {call: function for call in calls if reaching.intersection(callees_of(call))}
        return found

    @property
    def are_few(self) -> bool:
        """Whether no loop repeats a call that exchanges values."""
        labels = Labels(self.unit)
        loops = [(loop.start, loop.end) for loop in self.unit.every(tree.Loop)]
        loops += [(label.start, goto.end) for goto, label in labels.of_goto.items()]
        return not any(
            start <= call.start < end for start, end in loops for call in self.convergent_calls
        )

    @cached_property
    def uniformity(self) -> Uniformity:
        def is_shared(function: Symbol, name: str) -> bool:
            if _SAME_IN_SUB_GROUP.fullmatch(name):
                return function not in self.in_lockstep
            return _SAME_IN_GROUP.fullmatch(name) is not None

        return Uniformity(self.graph, dict.fromkeys(self.convergent_calls.values()), is_shared)

    @cached_property
    def divergent(self) -> list[tree.Call]:
        """The calls of built-ins that exchange values, and that some work-items may not make."""
        found = self.uniformity.divergent
        return [call for call in self.convergent_calls if call in found and call in self.owners]
