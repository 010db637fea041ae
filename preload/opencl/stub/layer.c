/*
 * libeoffload.so is preloaded into every process below the user's command, so it needs only libc
 * and does almost nothing until the first OpenCL call. A layer is the better way in, where the
 * loader has layers: it sees every call, however the program got hold of the function.
 */
#include "preload/opencl/stub/layer.h"

#include "common/macros.h"
#include "preload/opencl/stub/announce.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>

#define LAYER_NAME "eoffload"

/* Newer than some of the headers that we build with. */
EXPORT cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                        cl_uint *num_entries_ret,
                                        const cl_icd_dispatch **layer_dispatch_ret,
                                        const cl_properties *properties);

static char core_path[PATH_MAX];
static _Atomic bool started;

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

EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name == CL_LAYER_API_VERSION)
        return info_answer(&version, sizeof version, param_value_size, param_value,
                           param_value_size_ret);
    return param_name == CL_LAYER_NAME
               ? info_answer(LAYER_NAME, sizeof LAYER_NAME, param_value_size, param_value,
                             param_value_size_ret)
               : CL_INVALID_VALUE;
}

const cl_icd_dispatch *layer_start(cl_uint entry_count, const cl_icd_dispatch *target)
{
    started = true;
    /* Another library's constructor may call OpenCL before ours has run. */
    if (!core_path[0])
        start();
    void *core = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
    core_layer_entry *entry = core ? dlsym(core, CORE_LAYER_ENTRY) : NULL;
    if (!entry)
        dprintf(STDERR_FILENO, "eoffload: %s; nothing is offloaded\n", dlerror());
    return entry ? entry(entry_count, target) : NULL;
}

bool layer_is_started(void)
{
    return started;
}

static cl_int init_layer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                         cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret)
        return CL_INVALID_VALUE;
    const cl_icd_dispatch *table = layer_start(num_entries, target_dispatch);
    *layer_dispatch_ret = table ? table : target_dispatch;
    *num_entries_ret = MIN(num_entries, (cl_uint)(sizeof *table / sizeof(void *)));
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    return init_layer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                 cl_uint *num_entries_ret,
                                 const cl_icd_dispatch **layer_dispatch_ret,
                                 UNUSED const cl_properties *properties)
{
    return init_layer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}
