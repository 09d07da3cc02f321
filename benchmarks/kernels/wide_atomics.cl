#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

// Each work-item adds STEP to one of `mask + 1` numbers. A program has one of these kernels.
#define STEP 0x1ffffffffUL
#define PLACE (numbers + ((uint)get_global_id(0) * 2654435761u >> 8 & mask))
#define KERNEL __kernel void k(__global ulong *numbers, __global ulong *out, uint mask)

#if defined(UNUSED)
KERNEL { atom_add(PLACE, STEP); }

#elif defined(USED)
KERNEL { out[get_global_id(0)] = atom_add(PLACE, STEP); }

#elif defined(MAXIMUM)
KERNEL { atom_max(PLACE, get_global_id(0) * STEP); }

#elif defined(DOUBLES)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
KERNEL {
    ulong old, seen = *PLACE;
    do {
        old = seen;
        seen = atom_cmpxchg(PLACE, old, as_ulong(as_double(old) + STEP));
    } while (seen != old);
}

#elif defined(LOCAL)
KERNEL {
    __local ulong own[16];
    if (get_local_id(0) < 16) own[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = atom_add(own + get_local_id(0) % 16, STEP);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 16) numbers[get_global_id(0)] = own[get_local_id(0)];
}
#endif
