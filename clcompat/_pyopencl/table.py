"""Every name of pyopencl's that we patch, or that is private, with the feature that needs it.

No other module may touch one that is not here. A feature works only while all its rows hold.
"""

from __future__ import annotations

# The features. Each completes the sentence "clcompat cannot ...".
BUILDS = "apply its workarounds"
KERNELS = "describe a kernel whose types or sub-groups it emulates"
LAUNCHES = "see launches, and say why one failed"
HIDING = "give a kernel a hidden argument"
WAITS = "report a kernel that has run out of loop turns"
INSTALL = "reach the contexts that pyopencl makes"
SCOPES = "keep one scope's kernels from another's"
ADVERTISING = "advertise an extension"
ARRAYS = "keep the doubles of an array on a device that has none"
FIXTURES = "give workarounds to the contexts of ctx_factory"
ARGUMENTS = "follow a kernel's arguments, which it needs to fit a launch to the device"
WATCHING = "follow a program's buffers"
RECORDING = "record a program"
SANITIZING = "check the types of a program's arguments"
CONFINING = "show a program one device alone"
IMITATING = "make a device like another"
IMAGES = "read back an image"


class Row:
    """One name, and what must be true of it."""

    def __init__(
        self,
        feature: str,
        path: str,
        kind: type = object,
        takes: tuple[str, ...] = (),
        uses: tuple[str, ...] = (),
        may_be_absent: bool = False,
    ) -> None:
        self.feature = feature
        self.path = path  # a module, a colon, and a dotted name in it
        self.kind = kind  # what it must be an instance of
        self.takes = takes  # a function's parameters that we rely on
        self.uses = uses  # private names in a function's code, which we read or set too
        self.may_be_absent = may_be_absent  # some builds of pyopencl lack it, or it is ours to add


TABLE = (
    Row(
        BUILDS,
        "pyopencl:Program.__init__",
        takes=("arg1", "arg2", "arg3"),
        uses=("_prg", "_context", "_source", "_build_duration_info"),
    ),
    Row(BUILDS, "pyopencl:Program.build", takes=("options", "devices", "cache_dir")),
    Row(BUILDS, "pyopencl:Program.compile", takes=("options", "devices", "headers")),
    Row(BUILDS, "pyopencl:Program._get_prg"),
    Row(BUILDS, "pyopencl:Program.get_info"),
    Row(BUILDS, "pyopencl:Program.get_build_info"),
    Row(BUILDS, "pyopencl:Program.source", property),
    Row(BUILDS, "pyopencl:link_program", takes=("context", "programs", "options", "devices")),
    Row(BUILDS, "pyopencl:compiler_output"),
    Row(BUILDS, "pyopencl:_DEFAULT_BUILD_OPTIONS"),
    Row(BUILDS, "pyopencl:_DEFAULT_INCLUDE_OPTIONS"),
    Row(BUILDS, "pyopencl:_PLAT_BUILD_OPTIONS", dict),
    Row(BUILDS, "pyopencl:_PYOPENCL_NO_CACHE"),
    Row(BUILDS, "pyopencl._cl:_ErrorRecord", type),
    Row(BUILDS, "pyopencl._cl:_Program", type),
    Row(BUILDS, "pyopencl._cl:_Program._build"),
    Row(BUILDS, "pyopencl._cl:_Program.compile"),
    Row(BUILDS, "pyopencl._cl:_Program.from_int_ptr"),
    Row(BUILDS, "pyopencl._cl:Error.__notes__", may_be_absent=True),
    Row(KERNELS, "pyopencl._cl:Kernel.get_arg_info", may_be_absent=True),
    Row(KERNELS, "pyopencl._cl:Kernel.get_sub_group_info", may_be_absent=True),  # not on macOS
    Row(
        KERNELS,
        "pyopencl._cl:kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE",
        may_be_absent=True,
    ),
    Row(
        KERNELS,
        "pyopencl._cl:kernel_sub_group_info.SUB_GROUP_COUNT_FOR_NDRANGE",
        may_be_absent=True,
    ),
    Row(
        KERNELS,
        "pyopencl._cl:kernel_sub_group_info.LOCAL_SIZE_FOR_SUB_GROUP_COUNT",
        may_be_absent=True,
    ),
    Row(KERNELS, "pyopencl._cl:kernel_sub_group_info.MAX_NUM_SUB_GROUPS", may_be_absent=True),
    Row(KERNELS, "pyopencl._cl:kernel_sub_group_info.COMPILE_NUM_SUB_GROUPS", may_be_absent=True),
    Row(LAUNCHES, "pyopencl._cl:enqueue_nd_range_kernel"),
    Row(LAUNCHES, "pyopencl._cl:Image.__init__", takes=("context", "flags", "format")),
    Row(LAUNCHES, "pyopencl._cl:Buffer.get_sub_region"),
    Row(LAUNCHES, "pyopencl._cl:Buffer.__getitem__"),
    Row(LAUNCHES, "pyopencl:Program.__getattr__"),
    Row(LAUNCHES, "pyopencl:warn"),
    Row(LAUNCHES, "pyopencl._monkeypatch:warn", may_be_absent=True),  # earlier releases lack it
    Row(LAUNCHES, "pyopencl._cl:Kernel.get_work_group_info", uses=("_wg_info_cache",)),
    Row(HIDING, "pyopencl._cl:Kernel.num_args", property),
    Row(HIDING, "pyopencl._cl:Kernel.get_info"),
    Row(HIDING, "pyopencl._cl:Kernel.get_arg_info"),
    Row(HIDING, "pyopencl._cl:Kernel.set_arg"),
    Row(HIDING, "pyopencl._cl:Kernel._set_enqueue_and_set_args", may_be_absent=True),
    Row(HIDING, "pyopencl.invoker:generate_enqueue_and_set_args", takes=("arg_types",)),
    Row(WAITS, "pyopencl._cl:Event.command_execution_status", property),
    Row(WAITS, "pyopencl._cl:Event.get_info"),
    Row(WAITS, "pyopencl._cl:Event.wait"),
    Row(WAITS, "pyopencl._cl:wait_for_events"),
    Row(WAITS, "pyopencl._cl:CommandQueue.finish"),
    Row(WAITS, "pyopencl._cl:_enqueue_read_buffer"),
    Row(WAITS, "pyopencl._cl:_enqueue_read_buffer_rect"),
    Row(WAITS, "pyopencl._cl:_enqueue_read_image"),
    Row(WAITS, "pyopencl._cl:_enqueue_write_buffer"),
    Row(WAITS, "pyopencl._cl:_enqueue_write_buffer_rect"),
    Row(WAITS, "pyopencl._cl:_enqueue_write_image"),
    Row(WAITS, "pyopencl._cl:enqueue_map_buffer"),
    Row(WAITS, "pyopencl._cl:enqueue_map_image"),
    Row(WAITS, "pyopencl._cl:MemoryMap.release", may_be_absent=True),
    Row(WAITS, "pyopencl._cl:_enqueue_svm_memcpy", may_be_absent=True),
    Row(WAITS, "pyopencl._cl:_enqueue_svm_map", may_be_absent=True),
    Row(INSTALL, "pyopencl:Context", type),
    Row(SCOPES, "pyopencl.tools:_first_arg_dependent_caches", list),
    Row(
        SCOPES,
        "pyopencl.tools:first_arg_dependent_memoize",
        uses=("_pyopencl_first_arg_dep_memoize_dic",),
    ),
    Row(SCOPES, "pyopencl.tools:context_dependent_memoize"),
    Row(SCOPES, "pyopencl.tools:first_arg_dependent_memoize_nested"),
    Row(SCOPES, "pyopencl.tools:KernelTemplateBase.build", uses=("build_cache",)),
    # These build a kernel when it is first called. We wrap __init__ and each memoised method.
    Row(SCOPES, "pyopencl.elementwise:ElementwiseKernel", type),
    Row(SCOPES, "pyopencl.clrandom:Random123GeneratorBase", type),
    Row(SCOPES, "pyopencl.algorithm:ListOfListsBuilder", type),
    Row(SCOPES, "pyopencl.algorithm:KeyValueSorter", type),
    Row(SCOPES, "pyopencl.bitonic_sort:BitonicSort", type),
    Row(ADVERTISING, "pyopencl._cl:Device.get_info"),
    Row(ADVERTISING, "pyopencl._cl:Device.extensions", property),
    Row(ADVERTISING, "pyopencl._cl:Device.extensions_with_version", may_be_absent=True),
    Row(ADVERTISING, "pyopencl._cl:Device.opencl_c_features", may_be_absent=True),
    Row(ADVERTISING, "pyopencl._cl:Device.double_fp_config", property),
    Row(ADVERTISING, "pyopencl._cl:Device.preferred_vector_width_double", property),
    Row(ADVERTISING, "pyopencl._cl:Device.native_vector_width_double", property),
    Row(ADVERTISING, "pyopencl._cl:Device.half_fp_config", may_be_absent=True),
    Row(ADVERTISING, "pyopencl._cl:Device.preferred_vector_width_half", property),
    Row(ADVERTISING, "pyopencl._cl:Device.native_vector_width_half", property),
    Row(ADVERTISING, "pyopencl._cl:Device._clcompat_plain", may_be_absent=True),
    Row(ADVERTISING, "pyopencl.characterize:has_double_support", uses=("_memoize_dic",)),
    Row(ARRAYS, "pyopencl.array:_get_common_dtype", takes=("obj1", "obj2", "queue")),
    Row(ARRAYS, "pyopencl.array:_get_truedivide_dtype", takes=("obj1", "obj2", "queue")),
    Row(ARRAYS, "pyopencl.array:_get_broadcasted_binary_op_result", takes=("dtype_getter",)),
    Row(ARRAYS, "pyopencl.clmath:_get_common_dtype", may_be_absent=True),
    Row(ARRAYS, "pyopencl.reduction:_get_reduction_source", takes=("ctx",)),
    Row(ARRAYS, "pyopencl.reduction:get_dot_kernel", takes=("ctx", "dtype_out")),
    Row(ARRAYS, "pyopencl.reduction:get_subset_dot_kernel", takes=("ctx", "dtype_out")),
    Row(FIXTURES, "pyopencl.tools:get_pyopencl_fixture_arg_values"),
    Row(FIXTURES, "pyopencl.tools:pytest_generate_tests_for_pyopencl", may_be_absent=True),
    Row(ARGUMENTS, "pyopencl._cl:Kernel.set_arg"),
    Row(ARGUMENTS, "pyopencl._cl:Kernel._set_arg_multi"),
    Row(ARGUMENTS, "pyopencl._cl:Kernel._set_arg_buf_multi"),
    Row(ARGUMENTS, "pyopencl._cl:Kernel._set_arg_buf_pack_multi"),
    Row(ARGUMENTS, "pyopencl._cl:Kernel.clone", may_be_absent=True),
    Row(ARGUMENTS, "pyopencl._cl:MemoryObject.release"),
    Row(ARGUMENTS, "pyopencl._cl:MemoryObjectHolder.int_ptr", property),
    Row(WATCHING, "pyopencl:Buffer", type),
    Row(WATCHING, "pyopencl._cl:MemoryObjectHolder.int_ptr", property),
    Row(WATCHING, "pyopencl._cl:MemoryObjectHolder.associated_memobject", property),
    Row(WATCHING, "pyopencl._cl:ImageDescriptor.buffer", property),
    Row(WATCHING, "pyopencl._cl:Buffer.get_sub_region"),
    Row(WATCHING, "pyopencl._cl:Buffer.__getitem__"),
    Row(WATCHING, "pyopencl._cl:MemoryPool.allocate"),
    Row(WATCHING, "pyopencl._cl:MemoryPool.__call__"),
    Row(WATCHING, "pyopencl._cl:AllocatorBase.__call__"),
    Row(WATCHING, "pyopencl._cl:_enqueue_read_buffer"),
    Row(WATCHING, "pyopencl._cl:_enqueue_write_buffer"),
    Row(WATCHING, "pyopencl._cl:_enqueue_write_buffer_rect"),
    Row(WATCHING, "pyopencl._cl:_enqueue_fill_buffer"),
    Row(WATCHING, "pyopencl._cl:_enqueue_copy_buffer"),
    Row(WATCHING, "pyopencl._cl:_enqueue_copy_buffer_rect"),
    Row(WATCHING, "pyopencl._cl:_enqueue_copy_image_to_buffer"),
    Row(WATCHING, "pyopencl._cl:_enqueue_write_image"),
    Row(WATCHING, "pyopencl._cl:_enqueue_copy_image"),
    Row(WATCHING, "pyopencl._cl:_enqueue_copy_buffer_to_image"),
    Row(WATCHING, "pyopencl._cl:enqueue_map_buffer"),
    Row(WATCHING, "pyopencl._cl:enqueue_map_image"),
    Row(WATCHING, "pyopencl._cl:enqueue_fill_image"),
    Row(WATCHING, "pyopencl._cl:enqueue_copy_buffer_p2p_amd", may_be_absent=True),
    Row(RECORDING, "pyopencl:UserEvent", type),
    Row(RECORDING, "pyopencl:get_supported_image_formats"),
    Row(RECORDING, "pyopencl._cl:Device.get_info"),
    Row(RECORDING, "pyopencl._cl:Device.extensions", property),
    Row(RECORDING, "pyopencl._cl:Device.double_fp_config", property),
    Row(RECORDING, "pyopencl._cl:Device.max_work_group_size", property),
    Row(RECORDING, "pyopencl._cl:Device.max_work_item_sizes", property),
    Row(RECORDING, "pyopencl._cl:Device.local_mem_size", property),
    Row(RECORDING, "pyopencl._cl:Device.max_mem_alloc_size", property),
    Row(RECORDING, "pyopencl._cl:Device.global_mem_size", property),
    Row(RECORDING, "pyopencl._cl:Device.max_constant_buffer_size", property),
    Row(RECORDING, "pyopencl._cl:Device.image_support", property),
    Row(SANITIZING, "pyopencl:enqueue_copy", takes=("queue", "dest", "src")),
    Row(SANITIZING, "pyopencl.array:Array.base_data", may_be_absent=True),
    Row(CONFINING, "pyopencl:get_platforms"),
    Row(CONFINING, "pyopencl:choose_devices", takes=("interactive", "answers")),
    Row(CONFINING, "pyopencl._cl:Platform.get_devices"),
    Row(IMITATING, "pyopencl._cl:Device.get_info"),
    Row(IMITATING, "pyopencl._cl:Device.max_work_group_size", property),
    Row(IMITATING, "pyopencl._cl:Device.max_work_item_sizes", property),
    Row(IMITATING, "pyopencl._cl:Device.local_mem_size", property),
    Row(IMITATING, "pyopencl._cl:Device.max_constant_buffer_size", property),
    Row(IMITATING, "pyopencl._cl:Device.max_constant_args", property),
    Row(IMITATING, "pyopencl._cl:Device.image_support", property),
    Row(IMITATING, "pyopencl._cl:Device.non_uniform_work_group_support", may_be_absent=True),
    Row(IMITATING, "pyopencl._cl:Device.max_num_sub_groups", may_be_absent=True),
    Row(
        IMITATING, "pyopencl._cl:Device.sub_group_independent_forward_progress", may_be_absent=True
    ),
    Row(IMITATING, "pyopencl._cl:Device.max_read_image_args", may_be_absent=True),
    Row(IMITATING, "pyopencl._cl:Device.max_write_image_args", may_be_absent=True),
    Row(IMITATING, "pyopencl._cl:Device.image2d_max_width", may_be_absent=True),
    Row(IMITATING, "pyopencl._cl:Device.image2d_max_height", may_be_absent=True),
    Row(IMITATING, "pyopencl._cl:Device.image3d_max_width", may_be_absent=True),
    Row(IMITATING, "pyopencl._cl:Device.image3d_max_height", may_be_absent=True),
    Row(IMITATING, "pyopencl._cl:Device.image3d_max_depth", may_be_absent=True),
    Row(IMITATING, "pyopencl._cl:Device.max_samplers", may_be_absent=True),
    Row(IMITATING, "pyopencl:get_supported_image_formats"),
    Row(IMAGES, "pyopencl._cl:_enqueue_read_image"),
)
