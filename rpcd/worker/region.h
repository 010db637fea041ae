/* A client's Place and Extent, checked against the memory that they lie in. */
#ifndef RPCD_WORKER_REGION_H
#define RPCD_WORKER_REGION_H

#include "rpcd/worker/memory.h"

struct region {
    struct memory *memory; /* that holds it: for a sub-buffer or a buffer image, its buffer */
    size_t origin[3];
    size_t extent[3];
    size_t row_pitch; /* of a buffer; never 0 */
    size_t slice_pitch;
    size_t size;   /* in bytes, tightly packed */
    size_t offset; /* of a buffer's first byte */
    bool is_range; /* a buffer's bytes from `offset`, without gaps */
    bool is_whole; /* all of the storage */
};

/* Either message may be NULL, which fails. */
cl_int region_resolve(struct session *session, const Wire__Place *place, const Wire__Extent *extent,
                      struct region *region);

#endif
