"""Every pass, adjustment and detector that a workaround can name. Each is registered only here."""

from __future__ import annotations

from functools import partial

from ._adjustments import build_options, extensions, names, negations, pointers, pragmas
from ._adjustments.limit_macros import limit_macros
from ._adjustments.supplying import supplied
from ._analysis import (
    assembly,
    blocks,
    errors,
    fences,
    globals_,
    images,
    long_long,
    nulls,
    overloads,
    zeros,
)
from ._analysis import pointers as pointer_faults
from ._analysis.barriers import barrier_in_helper
from ._analysis.global_fences import global_fence
from ._analysis.local_widths import local_at_two_widths
from ._analysis.struct_arguments import shared_struct_argument
from ._engine.draft import Decision
from ._engine.pipeline import Adjustment, Condition, Detector, Pass, Pipeline, Stage, Transform
from ._engine.rendering import expand_macros
from ._features.atomics import deciding as atomics
from ._features.atomics.calls import wide_atomic
from ._features.atomics.emulate_64_bit_atomics import emulate_64_bit_atomics
from ._features.atomics.floats import float_atomic_arithmetic
from ._features.built_ins import deciding as built_ins
from ._features.built_ins.replace_built_ins import replace_built_ins
from ._features.dot_products import deciding as dot_products
from ._features.dot_products.emulate_dot_product import emulate_dot_product
from ._features.fitting import deciding as fitting
from ._features.fitting.defer_kernels import defer_kernels
from ._features.fitting.fit_groups import fit_groups
from ._features.fitting.isolate_kernel import isolate_kernel
from ._features.fitting.spill_constant_memory import spill_constant_memory
from ._features.fitting.spill_local_memory import spill_local_memory
from ._features.loop_turns import deciding as loop_turns
from ._features.loop_turns.check_loop_turns import check_loop_turns
from ._features.loop_turns.repeat_loop_bodies import repeat_loop_bodies
from ._features.reals import deciding as reals
from ._features.reals.demote_double import demote_double
from ._features.samplers import deciding as samplers
from ._features.samplers.nearest_samplers import nearest_samplers
from ._features.sub_groups import deciding as sub_groups
from ._features.sub_groups.emulate_sub_groups import emulate_sub_groups
from ._features.sub_groups.start_every_work_item import start_every_work_item
from ._features.warps import deciding as warps
from ._features.warps.gather_at_barriers import gather_at_barriers
from ._features.warps.keep_in_step import keep_in_step
from ._features.warps.lift_barriers import lift_barriers
from ._passes.address_first_fields import address_first_fields
from ._passes.choose_by_table import choose_by_table
from ._passes.compare_unsigned import compare_unsigned
from ._passes.complete_labels import complete_labels
from ._passes.complete_samplers import complete_samplers
from ._passes.constant_fence_flags import constant_fence_flags
from ._passes.constant_globals import constant_globals
from ._passes.copy_local_fields import copy_local_fields
from ._passes.copy_struct_arguments import copy_struct_arguments
from ._passes.declare_functions import declare_functions
from ._passes.drop_access_qualifiers import drop_access_qualifiers
from ._passes.drop_const_members import drop_const_members
from ._passes.drop_empty_arrays import drop_empty_arrays
from ._passes.drop_empty_assembly import drop_empty_assembly
from ._passes.drop_forced_inlining import drop_forced_inlining
from ._passes.drop_idle_sub_group_sizes import drop_idle_sub_group_sizes
from ._passes.drop_kernel_inline import drop_kernel_inline
from ._passes.drop_pragmas import drop_pragmas
from ._passes.drop_unused_functions import drop_unused_functions
from ._passes.fence_struct_copies import fence_struct_copies
from ._passes.fill_byte_arrays import fill_byte_arrays
from ._passes.fill_packed_structs import fill_packed_structs
from ._passes.flatten_chains import flatten_chains
from ._passes.hide_choices import hide_choices
from ._passes.hide_merges import hide_merges
from ._passes.hide_negations import hide_negations
from ._passes.hide_null_reads import hide_null_reads
from ._passes.hide_private_casts import hide_private_casts
from ._passes.hide_zeros import hide_zeros
from ._passes.hinted_do_as_for import hinted_do_as_for
from ._passes.hoist_locals import hoist_locals
from ._passes.index_from_fields import index_from_fields, indexed_fields, may_take_addresses
from ._passes.inline_group_calls import inline_group_calls
from ._passes.inline_image_helpers import inline_image_helpers
from ._passes.inline_odd_calls import inline_odd_calls
from ._passes.keep_kernel_names import keep_kernel_names
from ._passes.keep_loop_results import keep_loop_results
from ._passes.keep_parity_loops_scalar import keep_parity_loops_scalar, may_mask, parity_loops
from ._passes.keep_private_memory import keep_private_memory
from ._passes.keep_rounding import keep_rounding
from ._passes.move_null_pointers import move_null_pointers
from ._passes.narrow_constants import narrow_constants
from ._passes.narrow_long_long import narrow_long_long
from ._passes.offsets_from_null import offsets_from_null
from ._passes.own_names import own_names
from ._passes.pad_three_vectors import pad_three_vectors
from ._passes.pass_scratch import SCRATCH, pass_scratch
from ._passes.plain_calls import plain_calls
from ._passes.plain_size_arguments import plain_size_arguments
from ._passes.pointer_parameters import pointer_parameters
from ._passes.replace_sync_built_ins import replace_sync_built_ins
from ._passes.resolve_overloads import resolve_overloads
from ._passes.round_longs_once import round_longs_once
from ._passes.single_entry_loops import single_entry_loops
from ._passes.specialise_pointers import specialise_pointers
from ._passes.spell_opaque_arguments import spell_opaque_arguments
from ._passes.split_accesses import split_accesses, split_local_accesses
from ._passes.static_inline import static_inline
from ._passes.static_sampler_helpers import static_sampler_helpers
from ._passes.store_before_as import store_before_as
from ._passes.type_space_casts import type_space_casts
from ._passes.whole_masks import whole_masks
from ._passes.widen_atomics import widen_atomics
from ._passes.zero_unset_offers import zero_unset_offers


def _with_library(name: str, transform: Transform) -> Pass[Decision]:
    """A pass that needs nothing but the library of its workaround."""
    decide = partial(supplied, transform=transform)
    return Pass(name, transform, decide=decide, takes_library=True)


# In the order in which they run.
PASSES: tuple[Pass[Decision], ...] = (
    Pass("drop-unused-functions", drop_unused_functions),
    Pass("drop-pragmas", drop_pragmas, decide=pragmas.decide),
    Pass("complete-labels", complete_labels),
    Pass("declare-functions", declare_functions),
    Pass("isolate-kernel", isolate_kernel),
    Pass("drop-access-qualifiers", drop_access_qualifiers),
    Pass("plain-size-arguments", plain_size_arguments),
    # Its rule acts with those that supply doubles, since it leaves them nothing to emulate.
    Pass("demote-double", demote_double, stage=Stage.SUPPLIES),
    Pass("narrow-constants", narrow_constants),
    Pass("choose-by-table", choose_by_table),
    Pass("widen-atomics", widen_atomics),
    Pass("resolve-overloads", resolve_overloads),
    Pass("drop-const-members", drop_const_members),
    Pass("drop-empty-arrays", drop_empty_arrays),
    Pass("drop-empty-assembly", drop_empty_assembly),
    Pass("drop-idle-sub-group-sizes", drop_idle_sub_group_sizes),
    Pass("complete-samplers", complete_samplers),
    Pass("nearest-samplers", nearest_samplers, decide=samplers.decide),
    Pass("plain-calls", plain_calls),
    Pass("replace-built-ins", replace_built_ins, decide=built_ins.decide),
    Pass("own-names", own_names, decide=names.decide_own_names),
    Pass("narrow-long-long", narrow_long_long),
    Pass("zero-unset-offers", zero_unset_offers),
    Pass("constant-fence-flags", constant_fence_flags),
    Pass("offsets-from-null", offsets_from_null),
    Pass("hoist-locals", hoist_locals),
    Pass("constant-globals", constant_globals),
    Pass("specialise-pointers", specialise_pointers),
    Pass("copy-local-fields", copy_local_fields),
    _with_library("replace-sync-built-ins", replace_sync_built_ins),
    Pass("type-space-casts", type_space_casts),
    Pass(
        "emulate-dot-product", emulate_dot_product, decide=dot_products.decide, takes_library=True
    ),
    Pass(
        "emulate-64-bit-atomics", emulate_64_bit_atomics, decide=atomics.decide, takes_library=True
    ),
    Pass("hide-zeros", hide_zeros),
    Pass("lift-barriers", lift_barriers, decide=warps.decide_lifting, takes_library=True),
    Pass("keep-in-step", keep_in_step, decide=warps.decide_lock_step, takes_library=True),
    Pass(
        "gather-at-barriers", gather_at_barriers, decide=warps.decide_barriers, takes_library=True
    ),
    Pass("start-every-work-item", start_every_work_item),
    Pass("emulate-sub-groups", emulate_sub_groups, decide=sub_groups.decide, takes_library=True),
    Pass("pass-scratch", pass_scratch, provides=SCRATCH.name),
    Pass("drop-kernel-inline", drop_kernel_inline),
    Pass("pointer-parameters", pointer_parameters),
    Pass("spell-opaque-arguments", spell_opaque_arguments),
    Pass("static-inline", static_inline),
    Pass("static-sampler-helpers", static_sampler_helpers),
    Pass("defer-kernels", defer_kernels),
    Pass("spill-constant-memory", spill_constant_memory, needs_preludes=True),
    Pass("spill-local-memory", spill_local_memory, needs_preludes=True),
    Pass("repeat-loop-bodies", repeat_loop_bodies),
    Pass("fit-groups", fit_groups, needs_preludes=True),
    # Our routines have joined the unit by now, and so get the cures that follow.
    Pass("replace-built-ins", replace_built_ins, decide=built_ins.decide, cures_routines=True),
    Pass("copy-struct-arguments", copy_struct_arguments, cures_routines=True),
    Pass("fence-struct-copies", fence_struct_copies, cures_routines=True),
    Pass("fill-byte-arrays", fill_byte_arrays, cures_routines=True),
    Pass("fill-packed-structs", fill_packed_structs, cures_routines=True),
    Pass("store-before-as", store_before_as, cures_routines=True),
    Pass("keep-rounding", keep_rounding, cures_routines=True),
    Pass("hide-choices", hide_choices, cures_routines=True),
    Pass("hide-merges", hide_merges, cures_routines=True),
    Pass("whole-masks", whole_masks, cures_routines=True),
    Pass("compare-unsigned", compare_unsigned, cures_routines=True),
    Pass("pad-three-vectors", pad_three_vectors, cures_routines=True),
    Pass("specialise-pointers", specialise_pointers, cures_routines=True),
    _with_library("round-longs-once", round_longs_once),
    Pass("hide-negations", hide_negations, decide=negations.decide, takes_library=True),
    Pass("hide-null-reads", hide_null_reads),
    _with_library("move-null-pointers", move_null_pointers),
    _with_library("split-local-accesses", split_local_accesses),
    _with_library("split-accesses", split_accesses),
    Pass("address-first-fields", address_first_fields, cures_routines=True),
    Pass("index-from-fields", index_from_fields, cures_routines=True),
    Pass("hide-private-casts", hide_private_casts, cures_routines=True),
    Pass("drop-forced-inlining", drop_forced_inlining, cures_routines=True),
    Pass("inline-group-calls", inline_group_calls),
    Pass("keep-private-memory", keep_private_memory),
    Pass("inline-image-helpers", inline_image_helpers),
    Pass("inline-odd-calls", inline_odd_calls, cures_routines=True),
    Pass("flatten-chains", flatten_chains),
    Pass("keep-parity-loops-scalar", keep_parity_loops_scalar),
    Pass("hinted-do-as-for", hinted_do_as_for),
    Pass("single-entry-loops", single_entry_loops),
    Pass("keep-loop-results", keep_loop_results),
    # It follows every pass that writes a loop, and its rule acts after theirs.
    Pass("check-loop-turns", check_loop_turns, decide=loop_turns.decide, stage=Stage.REFUSALS),
    Pass("keep-kernel-names", keep_kernel_names, decide=names.decide_kernel_names),
)

ADJUSTMENTS: tuple[Adjustment[Decision], ...] = (
    Adjustment("language-version", build_options.language_version, stage=Stage.OPTIONS),
    Adjustment("options-to-source", build_options.options_to_source, stage=Stage.OPTIONS),
    Adjustment("keep-quotes", build_options.keep_quotes, stage=Stage.OPTIONS),
    Adjustment("inline-includes", build_options.inline_includes, stage=Stage.OPTIONS),
    Adjustment("header-digest", build_options.header_digest, stage=Stage.OPTIONS),
    Adjustment("join-options", build_options.join_options, stage=Stage.OPTIONS),
    Adjustment("driver-macros", extensions.driver_macros, stage=Stage.PRELUDES),
    Adjustment("extension-macros", extensions.extension_macros, stage=Stage.PRELUDES),
    Adjustment("limit-macros", limit_macros, stage=Stage.PRELUDES),
    Adjustment("expand-macros", expand_macros),
    Adjustment("own-macros", names.own_macros),
    Adjustment("avoid-generic-pointers", pointers.avoid_generic_pointers),
    Adjustment("nearest-samplers-for-floats", samplers.decide_for_float_coordinates),
    Adjustment("nearest-samplers-for-integers", samplers.decide_for_integer_coordinates),
    Adjustment("emulate-double", reals.emulate_double, takes_library=True),
    Adjustment("float-literals", reals.float_literals),
    Adjustment("emulate-half", reals.emulate_half, takes_library=True),
    # These act last, since a variant's passes must see all the code that others bring.
    Adjustment("fit-to-groups", fitting.decide_groups, stage=Stage.VARIANTS),
    Adjustment("fit-to-local-memory", fitting.decide_local_memory, stage=Stage.VARIANTS),
    Adjustment("defer-large-kernels", fitting.decide_large_kernels, stage=Stage.VARIANTS),
    Adjustment("fit-to-constant-memory", fitting.decide_constant_memory, stage=Stage.VARIANTS),
)

DETECTORS = (
    Condition("separate-unit", lambda target: target.separate),
    reals.DOUBLES,
    reals.DOUBLE_VALUES,
    reals.HALVES,
    reals.HALF_TYPES,
    reals.HALF_BUILT_INS,
    pointers.MUTABLE_GLOBALS,
    Detector("global-pointers", globals_.global_pointers),
    Detector("global-pointer-tables", globals_.global_pointer_tables),
    Detector("global-variables", globals_.global_variables),
    Detector("built-in-call", overloads.built_in_call, overloads.mentions_a_name),
    Detector("hidden-built-in", overloads.hidden_built_in),
    Detector("redefined-built-in", overloads.redefined_built_in),
    Detector("overload-by-space", overloads.overload_by_space),
    Detector("generic-call", overloads.generic_call),
    Detector("float-atomic-arithmetic", float_atomic_arithmetic),
    Detector("wide-atomic", wide_atomic),
    Detector("address-in-integer", pointer_faults.address_in_integer),
    Detector("local-address-in-integer", pointer_faults.local_address_in_integer),
    Detector("local-address-as-generic", pointer_faults.local_address_as_generic),
    Detector("local-at-two-widths", local_at_two_widths),
    Detector("changing-pointer", pointer_faults.changing_pointer),
    Detector("null-as-bits", nulls.null_as_bits),
    Detector("null-test", nulls.null_test),
    Detector("uneven-sync", fences.uneven_sync),
    Detector("indexed-field", indexed_fields, may_take_addresses),
    Detector("parity-loop", parity_loops, may_mask),
    Detector("zero-dividend", zeros.zero_dividend),
    Detector("wide-shift", long_long.wide_shift),
    Detector("format-of-written-image", images.format_of_written_image),
    Detector("unusual-sync", fences.unusual_sync),
    Detector("generic-argument", pointer_faults.generic_argument),
    Detector("block", blocks.block),
    Detector("assembly", assembly.assembly),
    Detector("gpu-assembly", assembly.gpu_assembly),
    Detector("shared-struct-argument", shared_struct_argument),
    Detector("uneven-fence", fences.uneven_fence),
    Detector("global-fence", global_fence),
    Detector("barrier-in-helper", barrier_in_helper),
    Detector("wide-division", long_long.wide_division),
    Detector("wide-conversion", long_long.wide_conversion),
    Detector("undeclared-call", errors.undeclared_call),
    Detector("variable-outside-constant", errors.variable_outside_constant),
    Detector("float-beside-double", errors.float_beside_double),
    Detector("nested-local", errors.nested_local),
)

PIPELINE = Pipeline(PASSES, ADJUSTMENTS, DETECTORS)
