/* The one platform that the program sees, and the devices that it shows. Nothing here needs the
 * lock. */
#ifndef PRELOAD_OPENCL_ICD_PLATFORM_H
#define PRELOAD_OPENCL_ICD_PLATFORM_H

#include <stdatomic.h>

#include "preload/opencl/engine/engine.h"
#include "preload/opencl/icd/device.h"

/* A server's devices. They have no release, so these are kept for ever. */
struct offer {
    Wire__Welcome *welcome;
    const char *address;
    struct _cl_device_id devices[MOST_DEVICES];
    cl_uint device_count;
    atomic_bool is_lost;             /* a context on it has been lost for good */
    _Atomic uint64_t memory_bytes;   /* in use, against the server's limit */
    _Atomic uint64_t released_bytes; /* which the server may still hold */
    struct offer *previous;
};

static inline bool offer_is_lost(const struct offer *offer)
{
    return offer->is_lost || offer->devices[0].handle.forks != engine.forks;
}

/* The loader keeps this, so it stays the same when one server takes the place of another. */
cl_platform_id platform_handle(void);

/* The devices that are shown now, or NULL. `platform` may be NULL. May wait for a server. */
struct offer *platform_offer(cl_platform_id platform);

void platform_after_fork(void);

#endif
