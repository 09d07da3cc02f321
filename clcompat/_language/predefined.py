"""The types and constants that every driver's header defines."""

from __future__ import annotations

import math
from functools import cache
from typing import Literal

from . import arithmetic, types
from .dialect import Dialect
from .symbols import Symbol
from .types import Atomic, Enumeration, Opaque, Pointer, Qualifiers, Record, Type

IMAGES = [
    "image1d_t",
    "image1d_array_t",
    "image1d_buffer_t",
    "image2d_t",
    "image2d_array_t",
    "image3d_t",
    "image2d_depth_t",
    "image2d_array_depth_t",
    "image2d_msaa_t",
    "image2d_array_msaa_t",
    "image2d_msaa_depth_t",
    "image2d_array_msaa_depth_t",
]
SIZES = {"size_t": "size", "uintptr_t": "size", "ptrdiff_t": "difference", "intptr_t": "difference"}
ORDER, SCOPE = Enumeration("memory_order", types.UINT), Enumeration("memory_scope", types.UINT)

_VECTORS = {
    f"{element}{n}": types.vector(element, n) for element in types.ELEMENTS for n in types.WIDTHS
}
_OPAQUE = ("sampler_t", "event_t", "queue_t", "clk_event_t", "reserve_id_t", *IMAGES)
_TYPES: dict[str, Type] = {
    **_VECTORS,
    **{scalar.name: scalar for scalar in (types.BOOL, *types.ELEMENTS)},
    **{name: Opaque(name) for name in ("void", *_OPAQUE)},
    **{
        f"atomic_{element}": Atomic(element)
        for element in types.ELEMENTS
        if element.bits >= 32 or element is types.HALF
    },
    **{"_Bool": types.BOOL, "_Float16": types.HALF, "__fp16": types.HALF},
    **{"atomic_flag": Atomic(types.INT), "memory_order": ORDER, "memory_scope": SCOPE},
    **{"cl_mem_fence_flags": types.UINT, "kernel_enqueue_flags_t": types.INT},
    **{"clk_profiling_info": types.INT, "ndrange_t": Record("struct", "ndrange_t")},
    **{"__int128_t": types.LONG_LONG, "__uint128_t": types.ULONG_LONG},
}
_OF_SIZES = {
    spelling: role
    for name, role in SIZES.items()
    for spelling in (name, f"atomic_{name}", f"__{name[:-2].upper()}_TYPE__")
}
MEANINGS: dict[str, Literal["type", "vector"]] = {
    name: "vector" if name in _VECTORS else "type" for name in [*_TYPES, *_OF_SIZES]
}

REALS = {
    **{"E": math.e, "LOG2E": 1.4426950408889634, "LOG10E": 0.4342944819032518},
    **{"LN2": 0.6931471805599453, "LN10": 2.302585092994046},
    **{"PI": math.pi, "PI_2": math.pi / 2, "PI_4": math.pi / 4},
    **{"1_PI": 0.3183098861837907, "2_PI": 0.6366197723675814, "2_SQRTPI": 1.1283791670955126},
    **{"SQRT2": math.sqrt(2), "SQRT1_2": math.sqrt(0.5)},
}
# Their values are the driver's to choose.
_FLAGS = [
    "CLK_LOCAL_MEM_FENCE",
    "CLK_GLOBAL_MEM_FENCE",
    "CLK_IMAGE_MEM_FENCE",
    "CLK_ADDRESS_NONE",
    "CLK_ADDRESS_CLAMP_TO_EDGE",
    "CLK_ADDRESS_CLAMP",
    "CLK_ADDRESS_REPEAT",
    "CLK_ADDRESS_MIRRORED_REPEAT",
    "CLK_NORMALIZED_COORDS_FALSE",
    "CLK_NORMALIZED_COORDS_TRUE",
    "CLK_FILTER_NEAREST",
    "CLK_FILTER_LINEAR",
    "CLK_SNORM_INT8",
    "CLK_SNORM_INT16",
    "CLK_UNORM_INT8",
    "CLK_UNORM_INT16",
    "CLK_UNORM_INT24",
    "CLK_UNORM_SHORT_565",
    "CLK_UNORM_SHORT_555",
    "CLK_UNORM_INT_101010",
    "CLK_SIGNED_INT8",
    "CLK_SIGNED_INT16",
    "CLK_SIGNED_INT32",
    "CLK_UNSIGNED_INT8",
    "CLK_UNSIGNED_INT16",
    "CLK_UNSIGNED_INT32",
    "CLK_HALF_FLOAT",
    "CLK_FLOAT",
    "CLK_R",
    "CLK_A",
    "CLK_RG",
    "CLK_RA",
    "CLK_RGB",
    "CLK_RGBA",
    "CLK_BGRA",
    "CLK_ARGB",
    "CLK_ABGR",
    "CLK_INTENSITY",
    "CLK_LUMINANCE",
    "CLK_Rx",
    "CLK_RGx",
    "CLK_RGBx",
    "CLK_DEPTH",
    "CLK_DEPTH_STENCIL",
    "CLK_sRGB",
    "CLK_sRGBx",
    "CLK_sRGBA",
    "CLK_sBGRA",
    "CLK_SUCCESS",
    "CLK_ENQUEUE_FAILURE",
    "CLK_INVALID_QUEUE",
    "CLK_INVALID_NDRANGE",
    "CLK_INVALID_EVENT_WAIT_LIST",
    "CLK_DEVICE_QUEUE_FULL",
    "CLK_INVALID_ARG_SIZE",
    "CLK_EVENT_ALLOCATION_FAILURE",
    "CLK_OUT_OF_RESOURCES",
    "CLK_ENQUEUE_FLAGS_NO_WAIT",
    "CLK_ENQUEUE_FLAGS_WAIT_KERNEL",
    "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP",
    "CLK_PROFILING_COMMAND_EXEC_TIME",
    "CLK_NULL_QUEUE",
    "CL_COMPLETE",
    "CL_RUNNING",
    "CL_SUBMITTED",
    "CL_QUEUED",
    "FP_ILOGB0",
    "FP_ILOGBNAN",
    "ATOMIC_FLAG_INIT",
    "__OPENCL_VERSION__",
    "__OPENCL_C_VERSION__",
    "__ENDIAN_LITTLE__",
    "__IMAGE_SUPPORT__",
    "__FAST_RELAXED_MATH__",
    "memory_order_relaxed",
    "memory_order_acquire",
    "memory_order_release",
    "memory_order_acq_rel",
    "memory_order_seq_cst",
    "memory_scope_work_item",
    "memory_scope_sub_group",
    "memory_scope_work_group",
    "memory_scope_device",
    "memory_scope_all_svm_devices",
    "memory_scope_all_devices",
]


def type_named(name: str, dialect: Dialect) -> Type | None:
    if name not in _OF_SIZES:
        return _TYPES.get(name)
    integer = dialect.size if _OF_SIZES[name] == "size" else dialect.difference
    return Atomic(integer) if name.startswith("atomic") else integer


def symbol(name: str, dialect: Dialect) -> Symbol | None:
    """The driver's type or constant of this name. Each is new, since it collects mentions."""
    if found := type_named(name, dialect):
        return Symbol(name, "typedef", found)
    if name not in (constants := _constants(dialect)):
        return None
    return Symbol(name, "macro", constants[name][0], number=constants[name][1])


@cache
def _constants(dialect: Dialect) -> dict[str, tuple[Type, int | float | None]]:
    integers = {
        **dict.fromkeys(_FLAGS),
        **{f"CL_VERSION_{n // 100}_{n // 10 % 10}": n for n in (100, 110, 120, 200, 300)},
        **{"CHAR_BIT": 8, "MAX_WORK_DIM": 3, "FLT_RADIX": 2, "DBL_RADIX": 2, "HALF_RADIX": 2},
    }
    found: dict[str, tuple[Type, int | float | None]] = {
        **{name: (types.INT, number) for name, number in integers.items()},
        **{"true": (types.BOOL, 1), "false": (types.BOOL, 0)},
        "NULL": (Pointer(types.VOID, Qualifiers()), 0),
        "CLK_NULL_EVENT": (Opaque("clk_event_t"), None),
        "CLK_NULL_RESERVE_ID": (Opaque("reserve_id_t"), None),
        **{name: (types.FLOAT, math.inf) for name in ("INFINITY", "HUGE_VALF")},
        **{"NAN": (types.FLOAT, math.nan), "HUGE_VAL": (types.DOUBLE, math.inf)},
    }
    for name, bits in {"CHAR": 8, "SCHAR": 8, "SHRT": 16, "INT": 32, "LONG": 64}.items():
        signed = arithmetic.promoted(types.SIGNED[bits])
        found[f"{name}_MIN"] = signed, -(1 << bits - 1)
        found[f"{name}_MAX"] = signed, (1 << bits - 1) - 1
        found[f"U{name}_MAX"] = arithmetic.promoted(types.UNSIGNED[bits]), (1 << bits) - 1
    for prefix, suffix, real, digits, top in (
        ("HALF", "_H", types.HALF, 11, 16),
        ("FLT", "_F", types.FLOAT, 24, 128),
        ("DBL", "", dialect.real, 53, 1024),
    ):
        numbers = {f"M_{name}{suffix}": value for name, value in REALS.items()}
        numbers[f"{prefix}_MAX"] = math.ldexp(1 - 2.0**-digits, top)
        numbers[f"{prefix}_MIN"] = 2.0 ** (2 - top)
        numbers[f"{prefix}_EPSILON"] = 2.0 ** (1 - digits)
        if prefix != "HALF":  # clang's own names for them
            limits = [f"{prefix}_{name}" for name in ("MAX", "MIN", "EPSILON")]
            numbers |= {f"__{name}__": numbers[name] for name in limits}
        written = types.DOUBLE if prefix == "DBL" else real
        found |= {
            name: (real, arithmetic.rounded(number, written)) for name, number in numbers.items()
        }
        counts = {"MANT_DIG": digits, "MAX_EXP": top, "MIN_EXP": 3 - top}
        for name, exponent in (("DIG", digits - 1), ("MAX_10_EXP", top), ("MIN_10_EXP", 2 - top)):
            counts[name] = int(exponent * math.log10(2))
        found |= {f"{prefix}_{name}": (types.INT, number) for name, number in counts.items()}
    return found | {"MAXFLOAT": found["FLT_MAX"]}
