/* The entry points that the stub exports, for programs whose OpenCL library has no layers. */
#ifndef PRELOAD_OPENCL_STUB_ENTRIES_H
#define PRELOAD_OPENCL_STUB_ENTRIES_H

#include "preload/opencl/api/opencl.h"

struct entry {
    const char *name;
    size_t offset; /* in a cl_icd_dispatch */
    void *ours;
    void *absent; /* fails as a library that lacks the function would */
};

/* Ends with a NULL name. */
extern const struct entry entries[];

/* Returns NULL if there is none. */
const struct entry *entries_find(const char *name);

static inline void **entries_slot(const cl_icd_dispatch *table, const struct entry *entry)
{
    return (void **)(void *)((char *)table + entry->offset);
}

#endif
