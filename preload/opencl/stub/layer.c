/*
 * libeoffload.so is preloaded into every process below the user's command, so it needs only libc
 * and does almost nothing until an OpenCL loader takes it as a layer. A layer, unlike interposed
 * symbols, also sees programs that dlopen the loader.
 */
#include "common/macros.h"
#include "preload/opencl/core/core.h"
#include "preload/opencl/stub/announce.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>

#define LAYER_NAME "eoffload"

/* Newer than some of the headers that we build with. */
EXPORT cl_int clInitLayerWithProperties(cl_uint entry_count, const cl_icd_dispatch *target,
                                        cl_uint *layer_entry_count, const cl_icd_dispatch **layer,
                                        const cl_properties *properties);

static char core_path[PATH_MAX];

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    char path[PATH_MAX];
    Dl_info self;
    if (dladdr(core_path, &self) && realpath(self.dli_fname, path)) {
        int folder = (int)(strrchr(path, '/') - path);
        if (snprintf(core_path, sizeof core_path, "%.*s/" CORE_FILE, folder, path) < PATH_MAX)
            announce(path, core_path);
    }
    errno = saved_errno;
}

EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name == CL_LAYER_API_VERSION)
        return info_answer(&version, sizeof version, room, value, size);
    return name == CL_LAYER_NAME ? info_answer(LAYER_NAME, sizeof LAYER_NAME, room, value, size)
                                 : CL_INVALID_VALUE;
}

static cl_int init_layer(cl_uint entry_count, const cl_icd_dispatch *target,
                         cl_uint *layer_entry_count, const cl_icd_dispatch **layer)
{
    if (!target || !layer_entry_count || !layer)
        return CL_INVALID_VALUE;
    void *core = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
    core_layer_entry *entry = core ? dlsym(core, CORE_LAYER_ENTRY) : NULL;
    if (!entry)
        dprintf(STDERR_FILENO, "eoffload: %s; nothing is offloaded\n", dlerror());
    const cl_icd_dispatch *table = entry ? entry(entry_count, target) : NULL;
    *layer = table ? table : target;
    *layer_entry_count = MIN(entry_count, (cl_uint)(sizeof *table / sizeof(void *)));
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint entry_count, const cl_icd_dispatch *target,
                          cl_uint *layer_entry_count, const cl_icd_dispatch **layer)
{
    return init_layer(entry_count, target, layer_entry_count, layer);
}

cl_int clInitLayerWithProperties(cl_uint entry_count, const cl_icd_dispatch *target,
                                 cl_uint *layer_entry_count, const cl_icd_dispatch **layer,
                                 UNUSED const cl_properties *properties)
{
    return init_layer(entry_count, target, layer_entry_count, layer);
}
