/* The driver's answers to queries, as Info messages. All that is returned lives in the arena. */
#ifndef RPCD_WORKER_INFO_H
#define RPCD_WORKER_INFO_H

#include "common/arena.h"
#include "rpcd/worker/opencl.h"
#include "wire/protocol.h"

/* What is asked about. */
struct subject {
    enum {
        ABOUT_PLATFORM,
        ABOUT_DEVICE,
        ABOUT_PROGRAM,
        ABOUT_BUILD, /* program and device */
        ABOUT_KERNEL,
        ABOUT_WORK_GROUP, /* kernel and device */
        ABOUT_PARAMETER   /* kernel and index */
    } kind;
    cl_platform_id platform;
    cl_device_id device;
    cl_program program;
    cl_kernel kernel;
    cl_uint index;
};

/* These leave zeros, or return "", where the driver has no answer. */
bool info_get(const struct subject *subject, cl_uint name, void *value, size_t size);
char *info_text(struct arena *arena, const struct subject *subject, cl_uint name);

/* Every answer about a platform, a device, a work-group or a parameter. */
Wire__Info **info_collect(struct arena *arena, const struct subject *subject, size_t *count);

#endif
