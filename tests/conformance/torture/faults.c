/* Fails one of the core's allocations, or of its calls to the local driver. See ld's --wrap. */
#include "tests/conformance/torture/faults.h"

#include "preload/opencl/engine/context.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/stub/entry_macros.h"

#include <errno.h>

EXPORT struct faults torture_faults;
static cl_icd_dispatch driver;

static bool strikes(enum fault_kind kind)
{
    return atomic_fetch_sub(&torture_faults.countdown[kind], 1) == 1;
}

static void *no_memory(void)
{
    errno = ENOMEM;
    return NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(strdup);
WRAPPED(context_init);
WRAPPED(context_finish);
WRAPPED(layer_install);

void *__wrap_malloc(size_t size)
{
    return strikes(FAULT_ALLOCATION) ? no_memory() : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return strikes(FAULT_ALLOCATION) ? no_memory() : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    return strikes(FAULT_ALLOCATION) ? no_memory() : __real_realloc(block, size);
}

char *__wrap_strdup(const char *text)
{
    return strikes(FAULT_ALLOCATION) ? no_memory() : __real_strdup(text);
}

void __wrap_context_init(struct context *context, struct local *local, device_set devices)
{
    torture_faults.contexts++;
    __real_context_init(context, local, devices);
}

void __wrap_context_finish(struct context *context)
{
    __real_context_finish(context);
    torture_faults.contexts--;
}

static void *fail_to_create(cl_int *status)
{
    if (status)
        *status = CL_OUT_OF_RESOURCES;
    return NULL;
}

#define FAIL_STATUS return CL_OUT_OF_RESOURCES
#define FAIL_OBJECT return fail_to_create(p1)
#define FAIL_POINTER return NULL
#define FAIL_NOTHING return

#define X(kind, result, name, ...)                                    \
    static result moody_##name(EACH(PARAMETER, name, ##__VA_ARGS__))  \
    {                                                                 \
        if (strikes(FAULT_DRIVER))                                    \
            FAIL_##kind;                                              \
        GIVE_##kind driver.name(EACH(ARGUMENT, name, ##__VA_ARGS__)); \
    }
#include "preload/opencl/stub/entry_list.h"
#undef X

/* Nobody can mend a count of references that has failed to change. */
void __wrap_layer_install(const cl_icd_dispatch *local, cl_icd_dispatch *table)
{
    cl_icd_dispatch moody = driver = *local;
#define X(kind, result, name, ...) \
    moody.name = strncmp(#name, "clRe", 4) == 0 ? driver.name : moody_##name;
#include "preload/opencl/stub/entry_list.h" /* NOLINT(readability-duplicate-include) */
#undef X
    __real_layer_install(&moody, table);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
