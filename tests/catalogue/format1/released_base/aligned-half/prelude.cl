// One half is aligned alike in both forms.
//@ vloada_half
#undef vloada_half
#define vloada_half(offset, p) vload_half(offset, p)

//@ vstorea_half
#undef vstorea_half
#define vstorea_half(data, offset, p) vstore_half(data, offset, p)

//@ vstorea_half_rte
#undef vstorea_half_rte
#define vstorea_half_rte(data, offset, p) vstore_half_rte(data, offset, p)

//@ vstorea_half_rtz
#undef vstorea_half_rtz
#define vstorea_half_rtz(data, offset, p) vstore_half_rtz(data, offset, p)

//@ vstorea_half_rtp
#undef vstorea_half_rtp
#define vstorea_half_rtp(data, offset, p) vstore_half_rtp(data, offset, p)

//@ vstorea_half_rtn
#undef vstorea_half_rtn
#define vstorea_half_rtn(data, offset, p) vstore_half_rtn(data, offset, p)
