"""The rewrites and detectors that a workaround can name: the one place where each is registered.

The engine finds the function of each by its name.
"""

from __future__ import annotations

# Functions from a draft to a draft, in _engine/adjustments, by module.
ADJUSTMENTS = {
    "build_options": (
        "language-version",
        "options-to-source",
        "keep-quotes",
        "inline-includes",
        "header-digest",
        "join-options",
    ),
    "comparisons": ("compare-unsigned",),
    "extensions": ("driver-macros", "extension-macros"),
    "emulation": ("emulate-double", "emulate-half"),
    "built_ins": ("emulate-dot-product", "emulate-64-bit-atomics"),
    "sub_groups": ("emulate-sub-groups",),
    "program": (
        "expand-macros",
        "own-macros",
        "drop-pragmas",
        "own-names",
        "keep-kernel-names",
        "avoid-generic-pointers",
        "replace-built-ins",
    ),
}

# Functions from a unit to a unit, each in its own module of _engine/passes, in the order in which
# they run. An adjustment of the same name decides what the pass is given.
PASSES = (
    "drop-pragmas",
    "complete-labels",
    "declare-functions",
    "drop-access-qualifiers",
    "plain-size-arguments",
    "demote-double",
    "resolve-overloads",
    "drop-const-members",
    "drop-empty-arrays",
    "drop-empty-assembly",
    "copy-struct-arguments",
    "fence-struct-copies",
    "complete-samplers",
    "plain-calls",
    "replace-built-ins",
    "own-names",
    "narrow-long-long",
    "zero-unset-offers",
    "fill-byte-arrays",
    "fill-packed-structs",
    "store-before-as",
    "whole-masks",
    "compare-unsigned",
    "address-first-fields",
    "offsets-from-null",
    "hoist-locals",
    "constant-globals",
    "pad-three-vectors",
    "specialise-pointers",
    "type-space-casts",
    "emulate-dot-product",
    "emulate-64-bit-atomics",
    "emulate-sub-groups",
    "pass-scratch",
    "drop-kernel-inline",
    "drop-forced-inlining",
    "inline-odd-calls",
    "pointer-parameters",
    "static-inline",
    "static-sampler-helpers",
    "keep-kernel-names",
)

# Without one of these, a program that a rule chose would be wrong. So if it cannot be read, it is
# refused, where for the others it goes to the driver as it is.
VITAL = (
    "avoid-generic-pointers",
    "demote-double",
    "emulate-double",
    "emulate-half",
    "narrow-long-long",
    "own-names",
    "pass-scratch",
    "specialise-pointers",
)

WITH_LIBRARY = (*ADJUSTMENTS["emulation"], *ADJUSTMENTS["built_ins"], *ADJUSTMENTS["sub_groups"])

REWRITES = {*PASSES, *(name for names in ADJUSTMENTS.values() for name in names)}

# Functions in _engine/analysis/detectors.py. The first needs no tree.
DETECTORS = (
    "separate-unit",
    "doubles",
    "double-values",
    "halves",
    "half-types",
    "half-built-ins",
    "mutable-globals",
    "global-pointers",
    "global-variables",
    "built-in-call",
    "float-atomic-arithmetic",
    "hidden-built-in",
    "redefined-built-in",
    "address-in-integer",
    "local-address-in-integer",
    "local-address-as-generic",
    "changing-pointer",
    "overload-by-space",
    "generic-call",
    "assembly",
    "gpu-assembly",
    "shared-struct-argument",
    "uneven-fence",
    "wide-division",
    "wide-conversion",
)
