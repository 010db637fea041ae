/* The core's ways in: in front of an OpenCL library through the stub, as an ICD where there is no
 * other driver, and for the doctor. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "common/error.h"
#include "common/macros.h"
#include "common/settings.h"
#include "preload/opencl/core/core.h"
#include "preload/opencl/core/setup.h"

EXPORT core_layer_entry eoffload_init_layer;
EXPORT settings_check_entry eoffload_check_settings;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static const cl_icd_dispatch *icd;

/* Our threads call the loader, so it must stay even after the program's dlclose. */
static void pin_loader(const void *entry)
{
    Dl_info loader;
    if (dladdr(entry, &loader))
        dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* A loader that has taken us as an ICD, or a second copy of the loader, gets no layer. */
const cl_icd_dispatch *eoffload_init_layer(cl_uint entry_count, const cl_icd_dispatch *target)
{
    cl_icd_dispatch local = {0};
    memcpy(&local, target, MIN(sizeof local, entry_count * sizeof(void *)));
    pthread_mutex_lock(&lock);
    const cl_icd_dispatch *table = started ? NULL : setup_start(&local);
    started = true;
    pthread_mutex_unlock(&lock);
    if (table)
        pin_loader(local.clUnloadCompiler);
    return table;
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    pthread_mutex_lock(&lock);
    if (!started)
        icd = setup_start(NULL);
    started = true;
    pthread_mutex_unlock(&lock);
    return icd ? icd->clGetPlatformIDs(room, platforms, count) : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room,
                                void *value, size_t *size)
{
    return icd ? icd->clGetPlatformInfo(platform, name, room, value, size) : CL_INVALID_PLATFORM;
}

EXPORT void *clGetExtensionFunctionAddress(const char *name)
{
    if (name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return get_platforms;
    return name && strcmp(name, "clGetPlatformInfo") == 0 ? get_platform_info : NULL;
}

int eoffload_check_settings(const char *program, struct error *error)
{
    return setup_check(program, error);
}
