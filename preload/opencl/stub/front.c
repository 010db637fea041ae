#include "preload/opencl/stub/front.h"

#include "preload/opencl/stub/entries.h"
#include "preload/opencl/stub/layer.h"
#include "preload/opencl/stub/library.h"
#include "preload/opencl/stub/rebind.h"

#include <dlfcn.h>
#include <pthread.h>

static struct {
    pthread_mutex_t lock;
    bool starting;
    cl_icd_dispatch library;
    cl_icd_dispatch offloading;
    const cl_icd_dispatch *_Atomic chosen;
} front = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static cl_int find_no_platform(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    (void)room, (void)platforms;
    if (count)
        *count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}

static void fill_from_library(void)
{
    for (const struct entry *entry = entries; entry->name; entry++) {
        void *found = library_function(entry->name);
        *entries_slot(&front.library, entry) = found ? found : entry->absent;
    }
}

/* For a program with weak references to OpenCL, which we have made look satisfied. */
static const cl_icd_dispatch *table_without_library(void)
{
    static cl_icd_dispatch table;
    if (!table.clGetPlatformIDs) {
        for (const struct entry *entry = entries; entry->name; entry++)
            *entries_slot(&table, entry) = entry->absent;
        table.clGetPlatformIDs = find_no_platform;
    }
    return &table;
}

static const cl_icd_dispatch *start(void)
{
    fill_from_library();
    rebind_own_calls();
    /* A loader takes its drivers and layers at its first call. */
    front.library.clGetPlatformIDs(0, NULL, &(cl_uint){0});
    rebind_own_calls();
    const cl_icd_dispatch *core =
        layer_is_started() ? NULL
                           : layer_start(sizeof front.library / sizeof(void *), &front.library);
    dlerror();
    if (!core)
        return &front.library;
    for (const struct entry *entry = entries; entry->name; entry++) {
        void *taken = *entries_slot(core, entry);
        *entries_slot(&front.offloading, entry) =
            taken ? taken : *entries_slot(&front.library, entry);
    }
    return &front.offloading;
}

const cl_icd_dispatch *front_table(void)
{
    const cl_icd_dispatch *table = front.chosen;
    if (table)
        return table;
    pthread_mutex_lock(&front.lock);
    if (front.chosen) {
        table = front.chosen;
    } else if (front.starting) {
        table = &front.library; /* a driver that calls OpenCL as it starts */
    } else if (!library_find()) {
        table = table_without_library();
    } else {
        front.starting = true;
        table = start();
        front.chosen = table;
    }
    pthread_mutex_unlock(&front.lock);
    return table;
}
