/* The devices that this server offers, all of one platform. */
#ifndef RPCD_WORKER_DEVICES_H
#define RPCD_WORKER_DEVICES_H

#include "common/error.h"
#include "rpcd/worker/opencl.h"

#define MOST_DEVICES 32

struct devices {
    cl_platform_id platform;
    cl_device_id ids[MOST_DEVICES];
    cl_uint count;
};

/*
 * Loads the drivers and picks by `which`: "" for the first GPU or else the first device; "all" for
 * all of that one's platform; "gpu", "cpu" or "accelerator" for the first such; a number, counted
 * from 0 across platforms; or part of a device's or platform's name. Returns 0 or -ENODEV.
 */
int devices_open(struct devices *devices, const char *which, struct error *error);

/* Their names, for people. */
void devices_describe(const struct devices *devices, char *text, size_t size);

#endif
