//@ get_global_linear_id
CLCOMPAT_FUNCTION size_t clcompat_get_global_linear_id(void) {
    size_t clcompat_x = get_global_id(0) - get_global_offset(0);
    size_t clcompat_y = get_global_id(1) - get_global_offset(1);
    size_t clcompat_z = get_global_id(2) - get_global_offset(2);
    return (clcompat_z * get_global_size(1) + clcompat_y) * get_global_size(0) + clcompat_x;
}
#undef get_global_linear_id
#define get_global_linear_id(REST...) clcompat_get_global_linear_id(REST)

//@ get_local_linear_id
CLCOMPAT_FUNCTION size_t clcompat_get_local_linear_id(void) { return CLCOMPAT_LOCAL_ID; }
#undef get_local_linear_id
#define get_local_linear_id(REST...) clcompat_get_local_linear_id(REST)

//@ get_enqueued_local_size
// A language without this function has only groups of the enqueued size.
CLCOMPAT_FUNCTION size_t clcompat_get_enqueued_local_size(uint clcompat_dimension) {
    return get_local_size(clcompat_dimension);
}
#undef get_enqueued_local_size
#define get_enqueued_local_size(REST...) clcompat_get_enqueued_local_size(REST)
