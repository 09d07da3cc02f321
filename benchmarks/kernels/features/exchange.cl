// One exchange between neighbours in a group of 256. By hand, each of 64 work-items does four.
#ifdef BY_HAND
for (uint t = get_local_id(0); t < 256; t += 64) next[t] = now[t] * 3 + now[(t + NUMBER) % 256];
barrier(CLK_LOCAL_MEM_FENCE);
for (uint t = get_local_id(0); t < 256; t += 64) now[t] = next[t];
#else
next[get_local_id(0)] = now[get_local_id(0)] * 3 + now[(get_local_id(0) + NUMBER) % 256];
barrier(CLK_LOCAL_MEM_FENCE);
now[get_local_id(0)] = next[get_local_id(0)];
#endif
barrier(CLK_LOCAL_MEM_FENCE);
