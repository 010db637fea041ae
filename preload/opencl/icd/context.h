/* Contexts. */
#ifndef PRELOAD_OPENCL_ICD_CONTEXT_H
#define PRELOAD_OPENCL_ICD_CONTEXT_H

#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/icd/device.h"

struct offer;

typedef void context_notify(const char *text, const void *details, size_t size, void *data);

struct _cl_context {
    struct handle handle;
    struct offer *offer;
    context_notify *notify; /* may be NULL */
    void *notify_data;
    struct device_list devices;
    cl_context_properties properties[5];
    size_t property_count;

    /* Under the lock. */
    struct list waiting; /* jobs; see waiting.h */
    size_t observable;   /* unfinished jobs whose end the program can tell */
    cl_int failure;      /* the first that clFinish has not reported */

    struct context engine;
};

/* No server will do any more of its work. */
static inline bool icd_context_is_lost(cl_context context)
{
    return context->engine.devices.is_lost || context->handle.forks != engine.forks;
}

/* What creating an object in `any` fails with, if it must. */
static inline cl_int icd_context_check(cl_context any)
{
    if (!handle_is(any, HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    return icd_context_is_lost(any) ? ERROR_SERVER_LOST : CL_SUCCESS;
}

#endif
