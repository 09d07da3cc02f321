/* The least that a loader takes for a driver: one platform with one device, both called NAME.
   ON_LOAD runs as the library is loaded, and ON_PLATFORMS and ON_DEVICES as it is asked for those. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef ON_LOAD
#define ON_LOAD
#endif
#ifndef ON_PLATFORMS
#define ON_PLATFORMS
#endif
#ifndef ON_DEVICES
#define ON_DEVICES
#endif

enum { DEVICE_NOT_FOUND = -1, INVALID_VALUE = -30, GPU = 4 };

static void *dispatch[256];
static void **platform = dispatch, **device = dispatch;

static int answer(const char *text, size_t size, void *value, size_t *needed) {
    if (value && size <= strlen(text)) return INVALID_VALUE;
    if (value) strcpy(value, text);
    if (needed) *needed = strlen(text) + 1;
    return 0;
}

static int get_info(void *handle, unsigned query, size_t size, void *value, size_t *needed) {
    switch (query) {
    case 0x0901: return answer("OpenCL 1.2 test", size, value, needed);
    case 0x0904: return answer("cl_khr_icd", size, value, needed);
    case 0x0902: case 0x0903: case 0x0920: case 0x102B: return answer(NAME, size, value, needed);
    default: return INVALID_VALUE;
    }
}

static int get_platforms(unsigned most, void **found, unsigned *count) {
    if (count) *count = 0;
    ON_PLATFORMS;
    if (found) *found = &platform;
    if (count) *count = 1;
    return 0;
}

static int get_devices(void *handle, unsigned long kind, unsigned most, void **found, unsigned *count) {
    if (count) *count = 0;
    ON_DEVICES;
    if (!(kind & GPU)) return DEVICE_NOT_FOUND;
    if (found) *found = &device;
    if (count) *count = 1;
    return 0;
}

static void *no_context(void *properties, unsigned long kind, void *notify, void *data, int *status) {
    *status = DEVICE_NOT_FOUND;
    return NULL;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return get_platforms;
    return strcmp(name, "clGetPlatformInfo") ? NULL : get_info;
}

__attribute__((constructor)) static void start(void) {
    dispatch[1] = dispatch[3] = get_info;
    dispatch[2] = get_devices;
    dispatch[5] = no_context;
    ON_LOAD;
}
