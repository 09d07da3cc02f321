// A kernel for one group of 256. The benchmark puts copies of exchange.cl into it.
__kernel void exchange(__global uint *out) {
    __local uint now[256], next[256];
    for (uint t = get_local_id(0); t < 256; t += get_local_size(0)) now[t] = t;
    barrier(CLK_LOCAL_MEM_FENCE);
EXCHANGES
    for (uint t = get_local_id(0); t < 256; t += get_local_size(0)) out[t] = now[t];
}
